"""Bringing the store up to date with a path."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import polars as pl

from foldgauge.store.coordinates import load_chains
from foldgauge.store.merging import is_under, merge_files
from foldgauge.store.round_parts import join_stored_archives
from foldgauge.store.runs import Run
from foldgauge.store.scanning import scan
from foldgauge.store.target_rows import current_targets, read_sources, write_targets
from foldgauge.store.upgrading import drop_regrouped_targets, targets_with
from foldgauge_ingest.files.sources import file_on_disk, printable
from foldgauge_ingest.targets.catalogue import Choices, Item
from foldgauge_ingest.targets.reader import find_targets
from foldgauge_ingest.targets.target_files import Layout, TargetFiles
from foldgauge_schemas.casp_names import OLIGOMER
from foldgauge_schemas.errors import InputError
from foldgauge_schemas.writing import StoreWriter


@dataclass(frozen=True)
class Loaded:
    """What is under a path, and how that differs from what the store had.

    `changed` holds (dataset, target) and `replaced` (dataset, target, model). `vanished` holds the
    paths of stored models whose files are gone.
    """

    layout: Layout
    changed: list[tuple[str, str]]
    replaced: list[tuple[str, str, str]]
    vanished: list[str]


def load_path(
    run: Run,
    path: Path,
    choices: Choices,
    *,
    dataset: str | None = None,
    settle_seconds: float = 0,
    advance: Callable[[], None] = lambda: None,
) -> Loaded:
    """Load the targets under `path`. A model keeps its earlier choices for those left open."""
    writer, path = run.writer, Path(os.path.normpath(path.expanduser().absolute()))
    items, revised = scan(writer, path, settle_seconds, advance)
    layout = find_targets({path: items}, choices, dataset=dataset)
    loaded, root = Loaded(layout, [], [], []), printable(path.as_posix())
    join_stored_archives(writer, layout, root, choices)
    run.touched |= drop_regrouped_targets(writer, layout, {item.path for item in items})
    reparsed = targets_with(writer, revised)
    current = current_targets(writer, {name for name, _ in layout.targets}) - reparsed
    _add_listed_stoichiometries(run, layout)
    passed_over = {item.path for group in layout.passed_over.values() for item in group}
    stored, changed = read_sources(writer, layout.targets.keys() | reparsed), {}
    for key, files in sorted(layout.targets.items()):
        before = stored[key]
        read_paths = {item.path for _, item in files.unnamed}
        read_paths |= {item.path for item in files.natives.values()}
        if key not in current:  # An older reader may have taken more files for models.
            read_paths |= passed_over
        after = merge_files(
            before, files, root, read_paths, partial(load_chains, writer.connection)
        )
        try:
            after.check_size()
            if not dataset:
                _check_same_project(before, after, root, read_paths, *key)
        except InputError as error:
            place = os.path.commonpath([i.path for i in (files.models or files.natives).values()])
            layout.set_aside(key[0], Item(place), str(error))
            del layout.targets[key]
            continue
        if after != before or key not in current:
            changed[key] = after
        pooled = {model for _, model in after.pools} - files.models.keys()
        loaded.vanished.extend(
            p for m in sorted(pooled) if is_under(p := after.models[m].path, root)
        )
    changed |= {key: stored[key] for key in sorted(reparsed.difference(changed))}
    loaded.replaced.extend(write_targets(writer, changed))
    loaded.changed.extend(changed)
    _record_unusable(writer, layout, root)
    return loaded


def _add_listed_stoichiometries(run: Run, layout: Layout) -> None:
    """Only complexes get one: the list also gives the natural state of targets of one chain."""
    query = "SELECT dataset, target, stoichiometry FROM listed_targets"
    listed = {(dataset, target): text for dataset, target, text in run.query(query).rows()}
    for (dataset, target), files in layout.targets.items():
        stated = listed.get((dataset, target.removesuffix("o")))
        if stated and re.fullmatch(OLIGOMER, target):
            files.texts["stoichiometry"] = Item("CASP's target list", text=stated)


def _check_same_project(
    before: TargetFiles, after: TargetFiles, root: str, kept: set[str], dataset: str, target: str
) -> None:
    """Refuse to overwrite, by name alone, another project's files that are still on disk."""
    for old_files, new_files in ((before.models, after.models), (before.natives, after.natives)):
        for name, old in old_files.items():
            differs = old.structure and new_files.get(name, old).structure != old.structure
            is_foreign = differs and not is_under(old.path, root) and old.path not in kept
            if is_foreign and file_on_disk(old.path):
                raise InputError(
                    f"the store has another target {target} in dataset {dataset}, with "
                    f"{old.path}. Give a new --dataset, or --dataset {dataset} to replace it."
                )


def _record_unusable(writer: StoreWriter, layout: Layout, root: str) -> None:
    under_root = "FROM unusable_files WHERE path = $root OR starts_with(path, $root || '/')"
    parameters = {"root": root}
    rows = {(dataset, item.path, item.problem) for dataset, item in layout.unusable}
    if rows != set(writer.connection.execute(under_root, parameters).fetchall()):
        writer.edit().execute("DELETE " + under_root, parameters)
        table = pl.DataFrame(sorted(rows), ["dataset", "path", "cause"], orient="row")
        writer.append("unusable_files", table)
