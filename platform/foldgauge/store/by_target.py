"""One query for many targets. On a small target, a query costs more than all its rows."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import polars as pl
from duckdb import DuckDBPyConnection

from foldgauge_ingest.targets.target_files import TargetKey
from foldgauge_schemas.user_objects import literal

PLACE = dict.fromkeys(["dataset", "target"], pl.String)
"""The columns of a `TargetKey`."""


def of_targets(keys: Iterable[TargetKey]) -> str:
    """Return the SQL condition for these targets. Unlike a join, it lets DuckDB skip the others."""
    names = defaultdict(list)
    for dataset, target in keys:
        names[dataset].append(literal(target))
    each = [f"dataset = {literal(d)} AND target IN ({', '.join(own)})" for d, own in names.items()]
    return f"({' OR '.join(each) or 'false'})"


def rows_by_target(
    connection: DuckDBPyConnection,
    keys: Iterable[TargetKey],
    columns: str,
    table: str,
    rest: str = "",
) -> defaultdict[TargetKey, list[Any]]:
    """Return each target's rows of `columns`. `rest` follows the condition, as `AND ...` may."""
    found = defaultdict[TargetKey, list[Any]](list)
    if keys := list(keys):
        query = f"SELECT dataset, target, {columns} FROM {table} WHERE {of_targets(keys)} {rest}"
        for row in connection.execute(query).fetchall():
            found[row[:2]].append(row[2:])
    return found
