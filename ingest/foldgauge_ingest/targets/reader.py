"""The one reader: from paths to targets.

It has three steps. `read_items` reads what each file holds, `find_targets` decides which file is
what, and `load_files` makes the records. The store runs the same three, with a cache for the first.
"""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from foldgauge_ingest.confidence.predictors import CONFIDENCE_FOLDER, is_confidence_file
from foldgauge_ingest.files.sources import files_under, printable, walk
from foldgauge_ingest.structures.chains import FileChains
from foldgauge_ingest.targets.casp_copies import join_archives
from foldgauge_ingest.targets.casp_layout import complete_oligomers
from foldgauge_ingest.targets.catalogue import Choices, Item, predictors_statements, read_items
from foldgauge_ingest.targets.crowding import with_entries
from foldgauge_ingest.targets.layout import arrange
from foldgauge_ingest.targets.loaded_target import LoadedTarget, load_files
from foldgauge_ingest.targets.target_files import Layout, TargetFiles
from foldgauge_schemas.errors import InputError
from foldgauge_schemas.records import Rejection

_NO_CHOICES = Choices()


@dataclass(frozen=True)
class FoundFiles:
    """Files that are read and sorted into targets, with their structures by `Item.structure`."""

    layout: Layout
    chains: Mapping[str, FileChains]


def files_to_read(paths: Sequence[Path]) -> Iterator[tuple[Path, Path, tuple[str, ...]]]:
    """Yield each file under `paths`, between the path that led to it and its `Entry.parts`."""
    beside: dict[Path, Path] = {}
    for path in paths:
        yield from ((path, file, parts) for file, parts in files_under(path))
        folder = path.parent if path.is_file() else path
        if folder is not path:
            beside.setdefault(folder, path)
        if (home := Path(os.path.normpath(folder.absolute()))).name.lower() == "models":
            beside.setdefault(home.parent / CONFIDENCE_FOLDER, path)
    # Models that are named one by one, as by a shell's *.pdb, have their confidence beside them.
    named = set(paths)
    for folder, path in beside.items():
        for file in sorted(folder.glob("*")):
            if is_confidence_file(file.name) and file not in named:
                yield path, file, (file.name,)


def find_targets(
    items: Mapping[Path, Sequence[Item]],
    choices: Choices,
    *,
    dataset: str | None = None,
    one_pool: bool = False,
) -> Layout:
    """Sort the items of each path into targets.

    With `one_pool` all models go to one target, and a structure that the user named outright is
    a model whatever it is called.
    """
    layout = Layout(is_one_pool=one_pool)
    stated = predictors_statements([item for group in items.values() for item in group])
    named: list[tuple[str, Item]] = []
    targets: list[TargetFiles] = []
    for path, group in items.items():
        rest = []
        for item in (replace(i, statements=stated[i]) if i in stated else i for i in group):
            if one_pool and item.is_named_outright and not item.spoils_archive:
                if item.role == "structure":
                    named.append(("all", item))
                if not item.is_called_sequence and item.role != "confidence":
                    continue
            rest.append(item)
        above = Path(os.path.normpath(path.absolute())).parent.parts[1:]
        arrange(layout, rest, tuple(map(printable, above)), dataset)
        if one_pool:  # Targets of one name under two paths may have different sequences.
            targets += layout.targets.values()
            layout.targets.clear()
    complete_oligomers(layout)
    join_archives(layout)
    if one_pool:
        _pool_together(layout, _common_name(list(items)), [TargetFiles(unnamed=named), *targets])
    for files in layout.targets.values():
        files.settle_models(choices)
    used = {m.choices.b_factor_word for f in layout.targets.values() for m in f.models.values()}
    layout.warnings += [
        f"--b-factors {word} applies to no model. Its pattern is of files' names."
        for word in choices.b_factors or ()
        if "=" in word and word not in used
    ]
    return layout


def _common_name(paths: Sequence[Path]) -> str:
    """Name a pool after the one path given, or after the folder that holds them all."""
    common = Path(os.path.commonpath([path.resolve() for path in paths] or [Path()]))
    return printable((common.parent if common.name == "models" else common).name) or "target"


def _pool_together(layout: Layout, name: str, targets: Sequence[TargetFiles]) -> None:
    pool = layout.targets["", name]
    pool.unnamed = [("all", item) for files in targets for _, item in files.unnamed]
    models = {item for _, item in pool.unnamed}
    for files in targets:
        if natives := [item for item in files.natives.values() if item not in models]:
            layout.passed_over["natives (to score one as a model, name it)"] += natives
        for role, item in files.texts.items():
            if files.unnamed or item.is_called_sequence:
                first = pool.texts.setdefault(role, item)
                if first.text != item.text:
                    layout.differing_texts[role] = first.path, item.path
    layout.unusable = [(dataset, item) for dataset, item in layout.unusable if item.spoils_archive]


def find_files(
    paths: Sequence[Path], choices: Choices = _NO_CHOICES, *, one_pool: bool = False
) -> FoundFiles:
    """Read files, folders and archives, and sort what they hold into targets."""
    chains: dict[str, FileChains] = {}
    items: dict[Path, list[Item]] = defaultdict(list, {path: [] for path in paths})
    for path, _, _, entries in with_entries(files_to_read(list(items)), one_pool=one_pool):
        items[path] += read_items(entries, chains)
    return FoundFiles(find_targets(items, choices, one_pool=one_pool), chains)


def read_targets(path: Path, choices: Choices = _NO_CHOICES) -> list[LoadedTarget]:
    """Return the targets under a path, as `run` would store them, in order of dataset and name."""
    found = find_files([path], choices)
    return [
        load_files(name, files, found.chains)
        for (_, name), files in sorted(found.layout.targets.items())
        if files.models or files.natives
    ]


def read_pool(
    paths: Sequence[Path],
    choices: Choices = _NO_CHOICES,
    *,
    sequence: Path | None = None,
    profile: Path | None = None,
    report: Callable[[Layout], None] = lambda _: None,
) -> LoadedTarget:
    """Return all the models under `paths` as one target with no native, as `rank` takes them.

    `sequence` and `profile` replace those found. `report` is told how the files were sorted.
    Raise InputError if no model can be used.
    """
    found = find_files(paths, choices, one_pool=True)
    report(found.layout)
    chain_names = sorted({chain.name for file in found.chains.values() for chain in file.chains})
    if chain_names and choices.chain not in (None, *chain_names):
        listed = ", ".join(name or "blank" for name in chain_names)
        raise InputError(f"No model has a chain {choices.chain}. They have: {listed}.")
    (((_, name), files),) = found.layout.targets.items()
    files.check_size()
    given = {
        role: _given_text(path, role)
        for role, path in (("fasta", sequence), ("profile", profile))
        if path is not None
    }
    for role, (first, second) in found.layout.differing_texts.items():
        if role not in given:
            option = "--sequence" if role == "fasta" else "--profile"
            raise InputError(
                f"{first} and {second} differ. Rank one target at a time, or give {option}."
            )
    loaded = load_files(name, replace(files, texts=files.texts | given), found.chains)
    for role in sorted(given.keys() & loaded.text_problems.keys()):
        raise InputError(f"{given[role].path}: {loaded.text_problems[role]}")
    loaded = replace(loaded, unusable=found.layout.rejected)
    if not loaded.names:
        causes = list_causes(loaded.rejected)
        raise InputError(f"No model can be used.{causes}" if causes else "No models were found.")
    return loaded


def list_causes(rejected: Sequence[Rejection]) -> str:
    """Return a line for each of the first files that were set aside, to end an error with."""
    return "".join(f"\n{file.path}: {file.cause}" for file in rejected[:20])


def _given_text(path: Path, role: str) -> Item:
    if not os.path.isfile(path):  # noqa: PTH113 - Path fails on a pasted sequence's length.
        option = "--sequence takes a FASTA file" if role == "fasta" else "--profile takes a file"
        raise InputError(f"{path}: there is no such file. {option}.")
    try:
        texts = [entry.read().decode("utf-8-sig", "replace") for entry in walk(path)]
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return Item(str(path), path.parts, text="\n".join(texts))


def read_native(path: Path) -> FileChains:
    """Return the chains of a file that the user names as the native. Its first MODEL counts."""
    chains: dict[str, FileChains] = {}
    items = [item for item in read_items(walk(path), chains) if item.role == "structure"]
    if len({item.path for item in items}) != 1:
        raise InputError(f"{path}: the native must be one structure file.")
    if items[0].structure is None:
        raise InputError(f"{items[0].path}: {items[0].problem}")
    return chains[items[0].structure]
