"""Reading every file under a path into items: structures, sequences, confidence and problems."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import PurePosixPath

from foldgauge_ingest.confidence.b_factors import checked_meanings, own_statements, word_on
from foldgauge_ingest.confidence.predictors import (
    PredictorFiles,
    is_confidence_file,
    read_confidence_file,
)
from foldgauge_ingest.confidence.statements import NOTHING_STATED, Statement
from foldgauge_ingest.files.sources import Entry
from foldgauge_ingest.structures.chains import FileChains
from foldgauge_ingest.structures.parsing import read_structure
from foldgauge_ingest.targets.pairing import MIN_IDENTITY
from foldgauge_ingest.targets.ranges import checked_range
from foldgauge_schemas.errors import InputError

_FASTA = re.compile(r"\.(fasta|fas|fa|faa|fsa|seq)(\.txt)?(\.gz)?$|^sequence\.txt$", re.I)
_PROFILE = re.compile(r"\.(pssm|aln|a3m|afa)(\.gz)?$", re.I)
_SIDE_FILE = re.compile(
    r"\.(json|csv|tsv|parquet|pkl|npz|npy|pt|png|jpg|svg|pdf|log|md|ya?ml|sto|hhr|m8|bibtex|qa|"
    r"xlsx|py|sh|lock|duckdb|draft|wal)(\.gz|\.zst)?$|\.done\.txt$|^(readme|licen[cs]e|log)(\.txt)?$|"
    r"^(thumbs\.db|desktop\.ini)$",
    re.I,
)
MODEL_SUFFIXES = re.compile(r"(\.(pdb|ent|cif|mmcif|gz|bz2|xz|zst))+$", re.I)


@dataclass(frozen=True)
class Choices:
    """What the user says of their models; None for what they leave open.

    `b_factors` holds words such as "plddt" and "robetta*=error".
    """

    chain: str | None = None
    min_identity: float | None = None
    b_factors: str | Sequence[str] | None = None
    range: str | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "b_factors", checked_meanings(self.b_factors) or None)
        object.__setattr__(self, "range", checked_range(self.range))

    def of_file(self, item: "Item") -> "Choices":
        """Return these choices, with only the word on B-factors that applies to a file."""
        if not self.b_factors:
            return self
        return replace(self, b_factors=word_on(self.b_factors, item.path, item.stem))

    @property
    def b_factor_word(self) -> str | None:
        """The one word that `of_file` leaves."""
        return self.b_factors[-1] if self.b_factors else None

    @property
    def identity_limit(self) -> float:
        return MIN_IDENTITY if self.min_identity is None else self.min_identity

    def over(self, earlier: "Choices") -> "Choices":
        """Return these choices, with the `earlier` ones for what they leave open."""
        return replace(earlier, **{k: v for k, v in vars(self).items() if v is not None})


@dataclass(frozen=True)
class Item:
    """One structure or text in a file, or the reason why the file gave none.

    Attributes
    ----------
    parts : tuple of str
        As in `Entry`. Items are equal whichever path led to them.
    model_number : int or None
        Counts the MODELs of a file that has several.
    structure, atoms_key : str or None
        A hash of the file's content, and one of the structure's atoms alone.
    statements : tuple of Statement
        What a confidence file says of models, or what is said of this model.
    also_as : tuple of str
        The names of the predictor's other files of this model.
    label : str or None
        The name that the user gave it, in place of the file's.
    """

    path: str
    parts: tuple[str, ...] = field(default=(), compare=False)
    model_number: int | None = field(default=None, compare=False)
    structure: str | None = None
    text: str | None = None
    problem: str | None = None
    spoils_archive: bool = field(default=False, compare=False)
    atoms_key: str | None = field(default=None, compare=False)
    statements: tuple[Statement, ...] = field(default=(), hash=False)
    also_as: tuple[str, ...] = ()
    choices: Choices = Choices()
    label: str | None = None

    @cached_property
    def role(self) -> str:
        """What the file's name says it is: fasta, profile, confidence, side or structure."""
        name = self.parts[-1]
        if {"msas", "templates"} & set(self.parts[1:-1]):
            return "side"
        if _SIDE_FILE.search(name):
            return "confidence" if is_confidence_file(name) else "side"
        return (
            "fasta" if _FASTA.search(name) else "profile" if _PROFILE.search(name) else "structure"
        )

    @property
    def statement(self) -> Statement:
        """What is said of this model."""
        return self.statements[0] if self.structure and self.statements else NOTHING_STATED

    @property
    def is_named_outright(self) -> bool:
        """Whether the user gave this very file, and not a folder or archive that holds it."""
        return len(self.parts) == 1

    @property
    def is_called_sequence(self) -> bool:
        return self.role in ("fasta", "profile") and self.parts[-1].lower().startswith(
            ("sequence.", "sequences.")
        )

    @cached_property
    def stem(self) -> str:
        """The file's name less its extensions."""
        return MODEL_SUFFIXES.sub("", self.parts[-1]) or self.parts[-1]

    @property
    def name(self) -> str:
        """The stem, and the number of the MODEL if the file has several."""
        stem = self.label or self.stem
        return stem if self.model_number is None else f"{stem}_{self.model_number}"


def read_items(entries: Iterable[Entry], chains: dict[str, FileChains]) -> list[Item]:
    """Read `entries`, and add the structures among them to `chains`, by hash."""
    items: list[Item] = []
    for entry in entries:
        if entry.spoils_archive:
            items = [item for item in items if not item.path.startswith(entry.path + "/")]
        try:
            items += _read(entry, chains)
        except InputError as error:
            spoils = entry.spoils_archive
            items.append(Item(entry.path, entry.parts, problem=str(error), spoils_archive=spoils))
    return items


def _read(entry: Entry, chains: dict[str, FileChains]) -> list[Item]:
    item = Item(entry.path, entry.parts)
    if item.role == "side":
        return [item]
    data = entry.read()
    if item.role == "confidence":
        return [replace(item, statements=read_confidence_file(entry.parts[-1], data))]
    if item.role != "structure":
        return [replace(item, text=data.decode("utf-8-sig", "replace"))]
    digest, models = hashlib.sha256(data).hexdigest()[:32], read_structure(data)
    statements, items = own_statements(data, models), []
    for number, model in enumerate(models, 1):
        chains[f"{digest}.{number}"] = model
        items.append(
            replace(
                item,
                model_number=number if len(models) > 1 else None,
                structure=f"{digest}.{number}",
                atoms_key=model.atoms_key(),
                statements=statements[number - 1],
            )
        )
    return items


def predictors_statements(items: Sequence[Item]) -> dict[Item, tuple[Statement, ...]]:
    """Return all that is said of each predictor's model: by itself, and by confidence files."""
    files = PredictorFiles()
    for item in items:
        if item.role == "confidence":
            files.add(item.path, item.statements)
    return {
        item: (statement,)
        for item in items
        if item.structure and (statement := files.about(item.path, item.name, item.statement))
    }


def name_models(items: Sequence[Item]) -> list[str]:
    """Name each item after its file. Files that differ but share a name get a longer one."""
    names = [item.name for item in items]
    namesakes = defaultdict(list)
    for index, name in enumerate(names):
        namesakes[name].append(index)
    for indices in namesakes.values():
        if len({items[i].structure or items[i].path for i in indices}) == 1:
            continue
        paths = {i: PurePosixPath(items[i].path) for i in indices}
        folders = [path.parent.parts for path in paths.values()]
        common = next(
            (depth for depth, level in enumerate(zip(*folders)) if len(set(level)) > 1),  # noqa: B905
            min(map(len, folders)),
        )
        taken = set()
        for i in sorted(indices, key=lambda i: (items[i].problem is not None, items[i].path)):
            name = "/".join((*paths[i].parent.parts[common:], names[i]))
            # The second of x.cif and x.pdb keeps its extension.
            names[i] = name + "".join(paths[i].suffixes) if name in taken else name
            taken.add(name)
    return names
