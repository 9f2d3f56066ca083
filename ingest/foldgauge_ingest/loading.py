"""Bringing the store up to date with a path. A file that has vanished deletes nothing."""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from foldgauge_ingest import limits
from foldgauge_ingest.catalogue import Item
from foldgauge_ingest.layout import Layout, TargetFiles, arrange
from foldgauge_ingest.scanning import scan
from foldgauge_ingest.sources import printable
from foldgauge_ingest.target_folder import pool_too_large
from foldgauge_ingest.target_records import Source, TargetSources, read_sources, write_target
from foldgauge_schemas.store import StoreWriter


@dataclass(frozen=True)
class Loaded:
    """What is under a path, and the (dataset, target) pairs that were new or had changed."""

    layout: Layout
    changed: list[tuple[str, str]]


def load_path(
    writer: StoreWriter,
    path: Path,
    *,
    dataset: str | None = None,
    chain: str | None = None,
    min_identity: float | None = None,
    settle_seconds: float = 0,
    advance: Callable[[], None] = lambda: None,
) -> Loaded:
    """Load the targets under `path`. A model keeps its earlier `chain` and `min_identity`."""
    path = Path(os.path.normpath(path.expanduser().absolute()))
    items = scan(writer, path, settle_seconds, advance)
    layout = arrange(items, tuple(map(printable, path.parent.parts[1:])), dataset)
    changed = []
    for key, files in sorted(layout.targets.items()):
        before = read_sources(writer, *key)
        after = _merged(before, files, chain, min_identity)
        if len(after.models) > limits.MAX_POOL_MODELS:
            place = os.path.commonpath([item.path for item in files.models.values()])
            refusal = Item(place, (), problem=pool_too_large(len(after.models)))
            layout.unusable.append((key[0], refusal))
        elif after != before:
            write_target(writer, *key, after)
            changed.append(key)
    _record_unusable(writer, layout, printable(str(path)))
    return Loaded(layout, changed)


def _merged(
    before: TargetSources, files: TargetFiles, chain: str | None, min_identity: float | None
) -> TargetSources:
    def source(item: Item) -> Source:
        return Source(item.path, item.structure or item.text, item.problem)

    # A file that is here but now gives other names, as when its MODELs change, was replaced.
    paths = {item.path for item in files.models.values()}
    models = {n: m for n, m in before.models.items() if n in files.models or m.path not in paths}
    for name, item in files.models.items():
        earlier = before.models.get(name, source(item))
        models[name] = replace(
            source(item),
            wanted_chain=earlier.wanted_chain if chain is None else chain,
            min_identity=earlier.min_identity if min_identity is None else min_identity,
        )
    return TargetSources(
        models=dict(sorted(models.items())),
        natives=before.natives | {unit: source(item) for unit, item in files.natives.items()},
        texts=before.texts | {role: source(item) for role, item in files.texts.items()},
        pools={(pool, name) for pool, name in before.pools | files.pools if name in models},
    )


def _record_unusable(writer: StoreWriter, layout: Layout, root: str) -> None:
    under_root = "FROM unusable_files WHERE path = $root OR starts_with(path, $root || $separator)"
    parameters = {"root": root, "separator": os.sep}
    rows = {(dataset, item.path, item.problem) for dataset, item in layout.unusable}
    if rows != set(writer.connection.execute(under_root, parameters).fetchall()):
        writer.edit().execute("DELETE " + under_root, parameters)
        frame = pl.DataFrame(sorted(rows), ["dataset", "path", "cause"], orient="row")
        writer.append("unusable_files", frame)
