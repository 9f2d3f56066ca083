"""Models without their natives, as `rank` takes them: a pool for each protein or complex."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from foldgauge_ingest.files.given import Source
from foldgauge_ingest.files.sources import walk
from foldgauge_ingest.structures.chains import FileChains
from foldgauge_ingest.targets.catalogue import Choices, Item
from foldgauge_ingest.targets.loaded_target import LoadedTarget, load_files
from foldgauge_ingest.targets.parting import part_by_molecule
from foldgauge_ingest.targets.reader import FoundFiles, find_files
from foldgauge_ingest.targets.sequences import fasta_records, record_id
from foldgauge_ingest.targets.target_files import Layout, TargetFiles
from foldgauge_schemas.errors import InputError
from foldgauge_schemas.records import Rejection

_NO_CHOICES = Choices()
_OPTIONS = {"fasta": "--sequence", "profile": "--profile"}


@dataclass(frozen=True)
class Pools:
    """The files of each pool by its name.

    `unusable` are the files that belong to none, and `given` the roles of the user's own texts.
    """

    files: Mapping[str, TargetFiles]
    chains: Mapping[str, FileChains]
    unusable: Sequence[Rejection]
    given: frozenset[str] = frozenset()

    @property
    def model_count(self) -> int:
        return sum(len(files.models) for files in self.files.values())

    def __iter__(self) -> Iterator[LoadedTarget]:
        """Make the pools' records, one at a time. One of several may have no usable model."""
        for name, files in self.files.items():
            loaded = load_files(name, files, self.chains)
            for role in sorted(self.given & loaded.text_problems.keys()):
                raise InputError(f"{files.texts[role].path}: {loaded.text_problems[role]}")
            if len(self.files) == 1 and not loaded.names:
                causes = list_causes([*loaded.rejected, *self.unusable])
                problem = f"No model can be used.{causes}" if causes else "No models were found."
                raise InputError(problem)
            yield loaded


def read_pools(
    sources: Sequence[Source],
    choices: Choices,
    *,
    sequence: Path | None = None,
    profile: Path | None = None,
    report: Callable[[Layout], None] = lambda _: None,
) -> Pools:
    """Read models, and part them by what they are of.

    `sequence` and `profile` replace those found. They say which one target is meant, unless the
    FASTA has a record under each pool's name. `report` is told how the files were sorted.
    """
    given = {
        role: _given_text(path, role)
        for role, path in (("fasta", sequence), ("profile", profile))
        if path is not None
    }
    found = find_files(sources, choices, one_pool=True, to_be_parted=not given)
    report(found.layout)
    chain_names = sorted({chain.name for file in found.chains.values() for chain in file.chains})
    if chain_names and choices.chain not in (None, *chain_names):
        listed = ", ".join(name or "blank" for name in chain_names)
        raise InputError(f"No model has a chain {choices.chain}. They have: {listed}.")
    parted = part_by_molecule(found.layout.origins, found.chains, choices)
    if len(parted) > 1 and not _is_one_meant(found.layout, given, list(parted)):
        pools = _several(found, parted, choices)
    else:
        for role in sorted(found.layout.differing_texts.keys() - given.keys()):
            first, second = found.layout.differing_texts[role]
            raise InputError(f"{first} and {second} differ. Choose one with {_OPTIONS[role]}.")
        whole = {name: files for (_, name), files in found.layout.targets.items()}
        pools = Pools(whole, found.chains, found.layout.rejected)
    for files in pools.files.values():
        files.check_size()
        files.texts |= given
    return replace(pools, given=frozenset(given))


def read_pool(sources: Sequence[Source], choices: Choices = _NO_CHOICES) -> LoadedTarget:
    """Return the one pool that some models make, or raise InputError."""
    pools = read_pools(sources, choices)
    if len(pools.files) > 1:
        first, second, *_ = pools.files
        raise InputError(f"The models are of several targets, such as {first} and {second}.")
    return replace(next(iter(pools)), unusable=pools.unusable)


def _is_one_meant(layout: Layout, given: Mapping[str, Item], names: Sequence[str]) -> bool:
    """Whether the user named a sequence or a profile, by an option or among the models."""
    texts = [item for origin in layout.origins for item in origin.files.texts.values()]
    named = [*given.values(), *(item for item in texts if item.is_named_outright)]
    wanted = {name.lower() for name in names}
    return any(
        not wanted <= {record_id(header).lower() for header, _ in fasta_records(item.text or "")}
        for item in named
    )


def _several(found: FoundFiles, parted: Mapping[str, TargetFiles], choices: Choices) -> Pools:
    for files in parted.values():
        files.settle_models(choices)
    placed = {item for files in parted.values() for _, item in files.unnamed}
    unread = [
        Rejection(item.path, item.problem or "")
        for origin in found.layout.origins
        for _, item in origin.files.unnamed
        if item not in placed
    ]
    return Pools(parted, found.chains, [*unread, *found.layout.rejected])


def list_causes(rejected: Sequence[Rejection]) -> str:
    """Return a line for each of the first files that were set aside, to end an error with."""
    return "".join(f"\n{file.path}: {file.cause}" for file in rejected[:20])


def _given_text(path: Path, role: str) -> Item:
    if not os.path.isfile(path):  # noqa: PTH113 - Path fails on a pasted sequence's length.
        kind = "a FASTA file" if role == "fasta" else "a file"
        raise InputError(f"{path}: there is no such file. {_OPTIONS[role]} takes {kind}.")
    try:
        texts = [entry.read().decode("utf-8-sig", "replace") for entry in walk(path)]
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return Item(str(path), path.parts, text="\n".join(texts))
