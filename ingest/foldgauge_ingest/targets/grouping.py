"""Where a walked file lies, and the targets that the files are sorted into."""

import re
from collections import defaultdict
from dataclasses import dataclass, field, replace

from foldgauge_ingest.targets.catalogue import Item, name_models

ARCHIVE_SUFFIX = re.compile(r"\.(tar(\.(gz|bz2|xz))?|tgz|tbz2|txz|zip)$", re.I)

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
    """What a path holds of one target. Natives are by unit, and texts by role."""

    models: dict[str, Item] = field(default_factory=dict)
    pools: set[tuple[str, str]] = field(default_factory=set)
    natives: dict[str, Item] = field(default_factory=dict)
    texts: dict[str, Item] = field(default_factory=dict)
    unnamed: list[tuple[str, Item]] = field(default_factory=list)

    def settle_names(self) -> None:
        """Name the (pool, item) pairs in `unnamed`, which takes seeing them all."""
        names = name_models([item for _, item in self.unnamed])
        for name, (pool, item) in zip(names, self.unnamed, strict=True):
            self.models.setdefault(name, item)
            self.pools.add((pool, name))


@dataclass
class Layout:
    """The targets under a path, and the files that belong to none."""

    targets: dict[TargetKey, TargetFiles] = field(default_factory=lambda: defaultdict(TargetFiles))
    unusable: list[tuple[str, Item]] = field(default_factory=list)
    ignored: list[Item] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def set_aside(self, dataset: str, item: Item, cause: str | None = None) -> None:
        self.unusable.append((dataset, replace(item, problem=cause or item.problem)))

    def add_native(self, key: TargetKey, unit: str, item: Item) -> None:
        if (item.frame or 1) > 1:
            return  # Of an ensemble, the first counts.
        first = self.targets[key].natives.setdefault(unit, item)
        if first.structure != item.structure:
            cause = item.problem or f"{first.path} is the native of {unit}. Keep one of the two."
            self.set_aside(key[0], item, cause)

    def add_record(self, key: TargetKey, fasta: Item, header: str, body: str) -> None:
        """Give a target one record of a FASTA file, unless it has a sequence already."""
        record = replace(fasta, text=f">{header}\n{body.strip()}\n")
        self.targets[key].texts.setdefault("fasta", record)
