"""Where a walked file lies, and the targets that the files are sorted into."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from foldgauge_ingest import limits
from foldgauge_ingest.targets.catalogue import Choices, Item, name_models
from foldgauge_ingest.targets.copies import other_files_of_predictions
from foldgauge_ingest.targets.crowding import too_many_models
from foldgauge_schemas.errors import InputError
from foldgauge_schemas.records import Rejection

ARCHIVE_SUFFIX = re.compile(r"\.(tar(\.(gz|bz2|xz|zst))?|tgz|tbz2|txz|zip)$", re.I)

Folder = tuple[str, ...]
"""The names of the folders that lead to a file. An archive is a folder, less its extension."""

TargetKey = tuple[str, str]
"""The dataset and the target."""


def folder_of(item: Item, above: Folder) -> Folder:
    """Return an item's folder. `above` is the folder of the walked path."""
    parts = item.parts[:-1]
    names = [ARCHIVE_SUFFIX.sub("", part) for part in parts]
    # x.tar.gz/x/ is one folder.
    return *above, *(n for i, n in enumerate(names) if n == parts[i] or names[i + 1 : i + 2] != [n])


@dataclass
class TargetFiles:
    """The files of one target, from which all its records are made.

    Attributes
    ----------
    models, natives, texts : dict
        By the model's name, by the unit, and by the role: fasta, profile or stoichiometry.
    pools : set of (pool, model)
    unnamed : list of (pool, Item)
        The models' files as they are found. Naming them takes seeing them all.
    same_models, given_names : dict
        For some of those files, the file that stands for it, or the name that it must get.
    """

    models: dict[str, Item] = field(default_factory=dict)
    pools: set[tuple[str, str]] = field(default_factory=set)
    natives: dict[str, Item] = field(default_factory=dict)
    texts: dict[str, Item] = field(default_factory=dict)
    unnamed: list[tuple[str, Item]] = field(default_factory=list, compare=False)
    same_models: dict[Item, Item] = field(default_factory=dict, compare=False)
    given_names: dict[Item, str] = field(default_factory=dict, compare=False)

    def settle_models(self, choices: Choices) -> None:
        """Fill `models` and `pools`, with one model for all the files of one prediction."""
        found = list(dict.fromkeys((p, self.same_models.get(i, i)) for p, i in self.unnamed))
        others = other_files_of_predictions(list(dict.fromkeys(item for _, item in found)))
        joined = {item for files in others.values() for item in files}
        kept = [(pool, item) for pool, item in found if item not in joined]
        for other, item in self.same_models.items():
            if other.name != item.name:
                others.setdefault(item, []).append(other)
        nameless = [item for _, item in kept if item not in self.given_names]
        names = dict(zip(nameless, name_models(nameless), strict=True)) | self.given_names
        for pool, item in kept:
            name = names[item]
            also_as = tuple(sorted(other.parts[-1] for other in others.get(item, ())))
            self.models.setdefault(
                name, replace(item, also_as=also_as, choices=choices.of_file(item))
            )
            self.pools.add((pool, name))

    def check_size(self) -> None:
        """Refuse too many models."""
        if len(self.models) > limits.MAX_POOL_MODELS:
            raise InputError(too_many_models(len(self.models)))


@dataclass(frozen=True, eq=False)
class Origin:
    """A folder or job with its files, under the folder `above`. Named files have no `name`."""

    above: str
    name: str
    files: TargetFiles


@dataclass
class Layout:
    """The targets under some paths, and the files that belong to none.

    Attributes
    ----------
    unusable : list of (dataset, Item)
    passed_over : dict
        By the reason.
    is_one_pool : bool
        All the models are taken as one target's. If their folders disagree on its fasta or
        profile, `differing_texts` has two such paths under that role, and `origins` has what was
        put together.
    """

    targets: dict[TargetKey, TargetFiles] = field(default_factory=lambda: defaultdict(TargetFiles))
    unusable: list[tuple[str, Item]] = field(default_factory=list)
    passed_over: dict[str, list[Item]] = field(default_factory=lambda: defaultdict(list))
    warnings: list[str] = field(default_factory=list)
    is_one_pool: bool = False
    differing_texts: dict[str, tuple[str, str]] = field(default_factory=dict)
    origins: list[Origin] = field(default_factory=list)

    @property
    def rejected(self) -> list[Rejection]:
        return [Rejection(item.path, item.problem or "") for _, item in self.unusable]

    def set_aside(self, dataset: str, item: Item, cause: str | None = None) -> None:
        self.unusable.append((dataset, replace(item, problem=cause or item.problem)))

    def add_native(self, key: TargetKey, unit: str, item: Item) -> None:
        if (item.model_number or 1) > 1:
            return  # Of an ensemble, the first counts.
        first = self.targets[key].natives.setdefault(unit, item)
        if first.structure != item.structure:
            cause = item.problem or f"{first.path} is the native of {unit}. Keep one of the two."
            self.set_aside(key[0], item, cause)

    def add_records(self, key: TargetKey, fasta: Item, records: Iterable[tuple[str, str]]) -> None:
        """Give a target its headers and bodies of a FASTA file, unless it has a sequence."""
        text = "".join(f">{header}\n{body.strip()}\n" for header, body in records)
        self.targets[key].texts.setdefault("fasta", replace(fasta, text=text))
