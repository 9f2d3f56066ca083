"""The pairs of models that were compared, into and out of the store."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import polars as pl
from duckdb import DuckDBPyConnection

from foldgauge.geometry.complex_pairs import COMPLEX_COLUMNS, COMPLEX_SEARCH_VERSION
from foldgauge.geometry.pair_search import SEARCH_VERSION, Searches
from foldgauge.store.by_target import PLACE, of_targets
from foldgauge_ingest.targets.target_files import TargetKey
from foldgauge_schemas.records import Target
from foldgauge_schemas.store import fetch_frame
from foldgauge_schemas.writing import StoreWriter

PAIR_TABLES = ("pair_searches", "complex_pairs")
_CHAIN_COLUMNS = ("gdt_residues", "tm_score", "s_sum", "rmsd")


def search_version(target: Target) -> str:
    """Return the version of what compares this target's models."""
    return COMPLEX_SEARCH_VERSION if target.chains else SEARCH_VERSION


def _layout(target: Target) -> tuple[str, Sequence[str]]:
    """Return the target's table and its plain columns. A chain's values go on in `fits`."""
    return PAIR_TABLES[bool(target.chains)], COMPLEX_COLUMNS if target.chains else _CHAIN_COLUMNS


def _by_kind(targets: Mapping[TargetKey, Target]) -> Iterable[tuple[Target, list[TargetKey]]]:
    """Part chains from complexes. Each group comes after one of its targets."""
    groups = defaultdict(list)
    for key, target in targets.items():
        groups[bool(target.chains)].append(key)
    return [(targets[keys[0]], keys) for keys in groups.values()]


def searches_by_target(
    connection: DuckDBPyConnection, targets: Mapping[TargetKey, Target]
) -> dict[TargetKey, Searches]:
    """Return the pairs that this version of the search has done, for the targets that have any."""
    found = {}
    for kind, keys in _by_kind(targets):
        table, columns = _layout(kind)
        query = f"FROM {table} WHERE {of_targets(keys)} AND search_version = ?"
        for rows in fetch_frame(connection, query, search_version(kind)).partition_by(*PLACE):
            fits = [] if kind.chains else [rows["fits"].to_numpy()]
            values = np.hstack([rows.select(columns).to_numpy(), *fits])
            pairs = rows.select("shape", "reference").to_numpy()
            found[rows["dataset"][0], rows["target"][0]] = Searches(pairs, values)
    return found


def known_searches(connection: DuckDBPyConnection, dataset: str, target: Target) -> Searches | None:
    """As `searches_by_target`, for one."""
    key = dataset, target.name
    return searches_by_target(connection, {key: target}).get(key)


def save_searches(
    writer: StoreWriter,
    targets: Mapping[TargetKey, Target],
    searches: Mapping[TargetKey, Sequence[Searches]],
) -> None:
    """Keep new pairs, and delete their targets' that another version of the search made."""
    for kind, keys in _by_kind({key: targets[key] for key, new in searches.items() if new}):
        (table, names), version = _layout(kind), search_version(kind)
        blocks = [block for key in keys for block in searches[key]]
        pairs = np.concatenate([block.pairs for block in blocks])
        values = np.concatenate([block.values for block in blocks])
        columns = dict(zip(names, values.T, strict=False))
        columns |= {"shape": pairs[:, 0], "reference": pairs[:, 1]}
        columns |= {} if kind.chains else {"fits": values[:, len(names) :]}
        writer.edit().execute(
            f"DELETE FROM {table} WHERE {of_targets(keys)} AND search_version <> ?", [version]
        )
        counts = [sum(len(block.pairs) for block in searches[key]) for key in keys]
        places = pl.DataFrame(keys, PLACE, orient="row")[np.repeat(np.arange(len(keys)), counts)]
        rows = pl.DataFrame(columns).with_columns(*places, search_version=pl.lit(version))
        writer.append(table, rows)
