"""Reading every file under a path into items: structures, sequence texts and problems."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath

from foldgauge_ingest.files.sources import Entry
from foldgauge_ingest.structures.chains import FileChains
from foldgauge_ingest.structures.parsing import read_structure
from foldgauge_schemas.errors import InputError

_FASTA = re.compile(r"\.(fasta|fas|fa|faa|fsa|seq)(\.txt)?(\.gz)?$|^sequence\.txt$", re.I)
_PROFILE = re.compile(r"\.(pssm|aln|a3m|afa)(\.gz)?$", re.I)
_SIDE_FILE = re.compile(
    r"\.(json|csv|tsv|parquet|pkl|npz|npy|pt|png|jpg|svg|pdf|log|md|ya?ml|sto|hhr|m8|bibtex|qa|"
    r"xlsx|py|sh|lock|duckdb|draft|wal)(\.gz)?$|\.done\.txt$|^(readme|licen[cs]e|log)(\.txt)?$|"
    r"^(thumbs\.db|desktop\.ini)$",
    re.I,
)
MODEL_SUFFIXES = re.compile(r"(\.(pdb|ent|cif|mmcif|gz|bz2|xz))+$", re.I)


@dataclass(frozen=True)
class Item:
    """One structure or text in a file, or the reason why the file gave none.

    `frame` numbers the MODELs of a file that has several. `structure` is a hash of the content.
    An item with no structure, text or problem is a side file, such as a log.
    """

    path: str
    parts: tuple[str, ...]
    frame: int | None = None
    structure: str | None = None
    text: str | None = None
    problem: str | None = None
    spoils_archive: bool = False

    @cached_property
    def role(self) -> str:
        """What the file's name says it is: fasta, profile, side or structure."""
        name = self.parts[-1]
        if _SIDE_FILE.search(name) or {"msas", "templates"} & set(self.parts[1:-1]):
            return "side"
        return (
            "fasta" if _FASTA.search(name) else "profile" if _PROFILE.search(name) else "structure"
        )

    @property
    def stem(self) -> str:
        """The file's name less its extensions."""
        return MODEL_SUFFIXES.sub("", self.parts[-1]) or self.parts[-1]

    @property
    def name(self) -> str:
        """The stem, and the number of the MODEL if the file has several."""
        return self.stem if self.frame is None else f"{self.stem}_{self.frame}"


def read_items(entries: Iterable[Entry], frames: dict[str, FileChains]) -> list[Item]:
    """Read `entries`, and add the structures among them to `frames`, by hash."""
    items: list[Item] = []
    for entry in entries:
        if entry.spoils_archive:
            items = [item for item in items if not item.path.startswith(entry.path + "/")]
        try:
            items += _read(entry, frames)
        except InputError as error:
            spoils = entry.spoils_archive
            items.append(Item(entry.path, entry.parts, problem=str(error), spoils_archive=spoils))
    return items


def _read(entry: Entry, frames: dict[str, FileChains]) -> list[Item]:
    role = Item(entry.path, entry.parts).role
    if role == "side":
        return [Item(entry.path, entry.parts)]
    data = entry.read()
    if role != "structure":
        return [Item(entry.path, entry.parts, text=data.decode("utf-8-sig", "replace"))]
    digest, found = hashlib.sha256(data).hexdigest()[:32], read_structure(data)
    items = []
    for number, frame in enumerate(found, 1):
        frames[f"{digest}.{number}"] = frame
        shown = number if len(found) > 1 else None
        items.append(Item(entry.path, entry.parts, shown, f"{digest}.{number}"))
    return items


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
