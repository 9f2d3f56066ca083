"""The pairs of models that were compared, into and out of the store."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from duckdb import DuckDBPyConnection

from foldgauge.geometry.complex_pairs import COMPLEX_COLUMNS, COMPLEX_SEARCH_VERSION
from foldgauge.geometry.pair_search import SEARCH_VERSION, Searches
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


def known_searches(connection: DuckDBPyConnection, dataset: str, target: Target) -> Searches | None:
    """Return the pairs of a target that this version of the search has already done."""
    table, columns = _layout(target)
    query = f"FROM {table} WHERE dataset = ? AND target = ? AND search_version = ?"
    rows = fetch_frame(connection, query, dataset, target.name, search_version(target))
    if rows.is_empty():
        return None
    fits = [] if target.chains else [rows["fits"].to_numpy()]
    values = np.hstack([rows.select(columns).to_numpy(), *fits])
    return Searches(rows.select("shape", "reference").to_numpy(), values)


def save_searches(
    writer: StoreWriter, dataset: str, target: Target, searches: Sequence[Searches]
) -> None:
    """Keep new pairs, and delete the target's that another version of the search made."""
    if not searches:
        return
    (table, names), version = _layout(target), search_version(target)
    pairs = np.concatenate([block.pairs for block in searches])
    values = np.concatenate([block.values for block in searches])
    columns = dict(zip(names, values.T, strict=False))
    columns |= {"shape": pairs[:, 0], "reference": pairs[:, 1]}
    columns |= {} if target.chains else {"fits": values[:, len(names) :]}
    writer.edit().execute(
        f"DELETE FROM {table} WHERE dataset = ? AND target = ? AND search_version <> ?",
        [dataset, target.name, version],
    )
    place = {"dataset": dataset, "target": target.name, "search_version": version}
    rows = pl.DataFrame(columns).with_columns(pl.lit(v).alias(k) for k, v in place.items())
    writer.append(table, rows)
