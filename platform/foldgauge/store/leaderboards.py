"""The leaderboards as each run left them, which the view `method_summary` reads."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import polars as pl
from duckdb import DuckDBPyConnection

from foldgauge_schemas.writing import StoreWriter


@dataclass(frozen=True)
class Leaderboards:
    """A dataset as judged: for each leaderboard, a row a method, and a row a method and target."""

    yardstick: str | None
    by_method: Sequence[pl.DataFrame]
    by_target: Sequence[pl.DataFrame]


Judge = Callable[[DuckDBPyConnection, str], Leaderboards]
"""Works out the leaderboards of a dataset from what the store holds."""


def judged_by_older_rules(connection: DuckDBPyConnection) -> set[str]:
    """Return the datasets whose leaderboard is from a store of format 1."""
    rows = connection.execute("SELECT dataset FROM method_summary WHERE models IS NULL").fetchall()
    return {dataset for (dataset,) in rows}


def save_leaderboards(writer: StoreWriter, run: int, dataset: str, boards: Leaderboards) -> None:
    """Keep a dataset's leaderboards under `run`, in place of any that it saved earlier."""
    key = pl.DataFrame([{"run": run, "dataset": dataset}])
    yardstick = pl.lit(boards.yardstick, pl.String)
    writer.replace("evaluations", key.with_columns(yardstick=yardstick), key.columns)
    for table, pools in (("leaderboard_rows", boards.by_method), ("target_rows", boards.by_target)):
        writer.delete(table, key)
        for rows in pools:
            writer.append(table, rows.join(key, how="cross"))
