"""The one reader: from paths to targets.

It has three steps. `read_items` reads what each file holds, `find_targets` decides which file is
what, and `load_files` makes the records. The store runs the same three, with a cache for the first.
"""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from foldgauge_ingest.confidence.predictors import CONFIDENCE_FOLDER, is_confidence_file, job_folder
from foldgauge_ingest.files.given import Named, Source
from foldgauge_ingest.files.sources import files_under, printable, walk
from foldgauge_ingest.structures.chains import FileChains
from foldgauge_ingest.targets.casp_copies import join_archives
from foldgauge_ingest.targets.casp_layout import complete_oligomers
from foldgauge_ingest.targets.catalogue import Choices, Item, predictors_statements, read_items
from foldgauge_ingest.targets.crowding import with_entries
from foldgauge_ingest.targets.layout import arrange
from foldgauge_ingest.targets.target_files import Layout, Origin, TargetFiles
from foldgauge_schemas.errors import InputError

_NO_CHOICES = Choices()
_IN_MEMORY = Path("\0")  # Stands for the path of the models that have none.


@dataclass(frozen=True)
class FoundFiles:
    """Files that are read and sorted into targets, with their structures by `Item.structure`."""

    layout: Layout
    chains: Mapping[str, FileChains]


def files_to_read(
    paths: Sequence[Path], look_beside: bool = True
) -> Iterator[tuple[Path, Path, tuple[str, ...]]]:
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
    for folder, path in beside.items() if look_beside else ():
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
    named: list[Item] = []
    for path, group in items.items():
        rest = []
        for item in (replace(i, statements=stated[i]) if i in stated else i for i in group):
            if one_pool and item.is_named_outright and not item.spoils_archive:
                if item.role == "structure":
                    named.append(item)
                if not item.is_called_sequence and item.role != "confidence":
                    continue
            rest.append(item)
        above = Path(os.path.normpath(path.absolute())).parent.parts[1:]
        arrange(layout, rest, tuple(map(printable, above)), dataset)
        if one_pool:  # Targets of one name under two paths may have different sequences.
            layout.origins += [Origin(*key, files) for key, files in layout.targets.items()]
            layout.targets.clear()
    complete_oligomers(layout)
    join_archives(layout)
    if one_pool:
        layout.origins[:0] = _named_origins(named)
        _pool_together(layout, _common_name([path for path in items if path != _IN_MEMORY]))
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
    common = Path(os.path.commonpath([path.resolve() for path in paths] or [Path("/")]))
    return printable((common.parent if common.name == "models" else common).name) or "target"


def _named_origins(models: Sequence[Item]) -> list[Origin]:
    """Sort the models that were named one by one by their predictor's job, if they have one."""
    jobs = defaultdict[tuple[str, str], TargetFiles](TargetFiles)
    for item in models:
        folder = ("", *job_folder(PurePosixPath(item.path).parts[:-1]))[-1]
        stated = item.statement
        key = (folder, stated.job or folder) if stated.predictor and not item.label else ("", "")
        jobs[key].unnamed.append(("all", item))
    return [Origin(*key, files) for key, files in jobs.items()]


def _pool_together(layout: Layout, name: str) -> None:
    pool, targets = layout.targets["", name], [origin.files for origin in layout.origins]
    pool.unnamed = [("all", item) for files in targets for _, item in files.unnamed]
    models = {item for _, item in pool.unnamed}
    for files in targets:
        if natives := [item for item in files.natives.values() if item not in models]:
            layout.passed_over["natives (to score one as a model, name it)"] += natives
        for role, item in files.texts.items():
            if files.unnamed or item.is_called_sequence:
                first = pool.texts.setdefault(role, item)
                if _body(first) != _body(item):
                    layout.differing_texts[role] = first.path, item.path
    layout.unusable = [(dataset, item) for dataset, item in layout.unusable if item.spoils_archive]


def _body(text: Item) -> str:
    """Return a FASTA or profile less what two copies of it may differ in: titles and line ends."""
    return "".join(re.sub(r"(?m)^>.*", ">", text.text or "").split())


def find_files(
    sources: Sequence[Source],
    choices: Choices = _NO_CHOICES,
    *,
    one_pool: bool = False,
    to_be_parted: bool = False,
    look_beside: bool = True,
) -> FoundFiles:
    """Read files, folders, archives and named models, and sort what they hold into targets.

    A pool that is `to_be_parted` may be past the limit of models, if none of its folders is.
    `look_beside` also reads the confidence files that lie next to the sources.
    """
    chains: dict[str, FileChains] = {}
    contents = [source.content if isinstance(source, Named) else source for source in sources]
    items: dict[Path, list[Item]] = {path: [] for path in contents if isinstance(path, Path)}
    files = files_to_read(list(items), look_beside)
    for path, _, _, entries in with_entries(files, one_pool=one_pool and not to_be_parted):
        items[path] += read_items(entries, chains)
    unlabelled = dict(items)
    for source in (source for source in sources if isinstance(source, Named)):
        if isinstance(source.content, Path):
            path = source.content
            own = [item for item in unlabelled[path] if item.role == "structure"]
            items[path] = [item for item in items[path] if item not in own]
        else:
            path, own = _IN_MEMORY, read_items([source.entry()], chains)
        items.setdefault(path, []).extend(replace(item, label=source.name) for item in own)
    return FoundFiles(find_targets(items, choices, one_pool=one_pool), chains)


def read_native(source: Source) -> FileChains:
    """Return the chains of a file that the user names as the native. Its first MODEL counts."""
    chains: dict[str, FileChains] = {}
    entries = [source.entry()] if isinstance(source, Named) else walk(source)
    items = [item for item in read_items(entries, chains) if item.role == "structure"]
    if len({item.path for item in items}) != 1:
        raise InputError(f"{source}: the native must be one structure file.")
    if items[0].structure is None:
        raise InputError(f"{items[0].path}: {items[0].problem}")
    return chains[items[0].structure]
