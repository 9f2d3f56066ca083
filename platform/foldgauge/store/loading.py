"""Bringing the store up to date with a path. A file that has vanished deletes nothing."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from foldgauge.store.scanning import scan
from foldgauge.store.target_rows import StoredFile, TargetSources, read_sources, write_target
from foldgauge_ingest import limits
from foldgauge_ingest.files.sources import printable
from foldgauge_ingest.targets.catalogue import Item
from foldgauge_ingest.targets.grouping import Layout, TargetFiles
from foldgauge_ingest.targets.layout import arrange
from foldgauge_ingest.targets.target_folder import pool_too_large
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
    loaded, root = Loaded(layout, [], [], []), printable(str(path))
    for key, files in sorted(layout.targets.items()):
        before = read_sources(writer, *key)
        after = _merged(before, files, chain, min_identity, root)
        refusal = None if dataset else _clash(before, after, root, *key)
        if len(after.models) > limits.MAX_POOL_MODELS:
            refusal = pool_too_large(len(after.models))
        if refusal:
            place = os.path.commonpath([i.path for i in (files.models or files.natives).values()])
            layout.unusable.append((key[0], Item(place, (), problem=refusal)))
            del layout.targets[key]
            continue
        if after != before:
            loaded.replaced.extend((*key, model) for model in write_target(writer, *key, after))
            loaded.changed.append(key)
        pooled = {model for _, model in after.pools} - files.models.keys()
        loaded.vanished.extend(
            p for m in sorted(pooled) if _is_under(p := after.models[m].path, root)
        )
    _record_unusable(writer, layout, root)
    return loaded


def _is_under(path: str, root: str) -> bool:
    return Path(path).is_relative_to(root)


def _is_on_disk(path: str) -> bool:
    """Whether the file, or the archive that it is a member of, is still there."""
    return any(place.is_file() for place in (Path(path), *Path(path).parents))


def _clash(
    before: TargetSources, after: TargetSources, root: str, dataset: str, target: str
) -> str | None:
    """Say so if another project's files, still on disk, would be overwritten by name alone."""
    for old_files, new_files in ((before.models, after.models), (before.natives, after.natives)):
        for name, old in old_files.items():
            differs = old.content and name in new_files and new_files[name].content != old.content
            if differs and not _is_under(old.path, root) and _is_on_disk(old.path):
                return (
                    f"the store has another target {target} in dataset {dataset}, with "
                    f"{old.path}. Give a new --dataset, or --dataset {dataset} to replace it."
                )
    return None


def _merged(
    before: TargetSources,
    files: TargetFiles,
    chain: str | None,
    min_identity: float | None,
    root: str,
) -> TargetSources:
    def source(item: Item) -> StoredFile:
        return StoredFile(item.path, item.structure or item.text, item.problem)

    # A file that is here but now gives other names, as when its MODELs change, was replaced.
    paths = {item.path for item in files.models.values()}
    models = {n: m for n, m in before.models.items() if n in files.models or m.path not in paths}

    def kept(old: Mapping[str, StoredFile], new: Mapping[str, Item]) -> dict[str, StoredFile]:
        """Forget a file that is gone and held nothing usable."""
        return {
            n: s for n, s in old.items() if n in new or s.content or not _is_under(s.path, root)
        }

    models = kept(models, files.models)
    # A stage is defined by its one archive. A model that it no longer lists stays in the store.
    stages = {pool for pool, _ in files.pools} - {"all"}
    pools = {(pool, name) for pool, name in before.pools if pool not in stages} | files.pools
    for name, item in files.models.items():
        earlier = before.models.get(name, source(item))
        models[name] = replace(
            source(item),
            wanted_chain=earlier.wanted_chain if chain is None else chain,
            min_identity=earlier.min_identity if min_identity is None else min_identity,
        )
    return TargetSources(
        models=dict(sorted(models.items())),
        natives=kept(before.natives, files.natives)
        | {unit: source(item) for unit, item in files.natives.items()},
        texts=kept(before.texts, files.texts)
        | {role: source(item) for role, item in files.texts.items()},
        pools={(pool, name) for pool, name in pools if name in models},
    )


def _record_unusable(writer: StoreWriter, layout: Layout, root: str) -> None:
    under_root = "FROM unusable_files WHERE path = $root OR starts_with(path, $root || $separator)"
    parameters = {"root": root, "separator": os.sep}
    rows = {(dataset, item.path, item.problem) for dataset, item in layout.unusable}
    if rows != set(writer.connection.execute(under_root, parameters).fetchall()):
        writer.edit().execute("DELETE " + under_root, parameters)
        frame = pl.DataFrame(sorted(rows), ["dataset", "path", "cause"], orient="row")
        writer.append("unusable_files", frame)
