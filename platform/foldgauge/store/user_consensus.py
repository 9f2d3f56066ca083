"""Users' own consensus methods. They need only stored scores, so coordinates are optional."""

import graphlib
import logging
from collections.abc import Sequence

import duckdb
import numpy as np
import polars as pl

from foldgauge.selection.consensus import merge
from foldgauge.store.runs import Run
from foldgauge_schemas.errors import UsageError
from foldgauge_schemas.store import fetch_frame

PREFIX = "consensus/"
_POOL = ["dataset", "target", "pool"]
_RESULT = {
    **dict.fromkeys([*_POOL, "model"], pl.String),
    "score": pl.Float64,
    "raw_score": pl.Float64,
    "cause": pl.String,
    "trained_on": pl.Boolean,
}
log = logging.getLogger("foldgauge")


def refresh_consensus(run: Run) -> None:
    """Bring every user's consensus up to date with its members, writing only what differs."""
    for method, (members, rule) in ordered_definitions(run.writer.connection).items():
        fresh = _consensus_rows(run.writer.connection, members, rule)
        stored = fetch_frame(
            run.writer.connection,
            f"SELECT {', '.join(_RESULT)} FROM predicted_scores WHERE method = ?",
            method,
        )
        differing = pl.concat([fresh, stored]).unique(keep="none").select(_POOL).unique()
        if differing.is_empty():
            continue
        rows = fresh.join(differing, on=_POOL).sort(*_POOL, "model")
        run.writer.delete("predicted_scores", differing.with_columns(method=pl.lit(method)))
        run.writer.append(
            "predicted_scores",
            rows.with_columns(method=pl.lit(method), input_key=pl.lit(rule), run=run.number),
        )
        run.computed["consensus scores"] += rows["score"].count()
        run.touched.update(differing["dataset"])
        _warn_of_pools_left_out(method, rows)


def ordered_definitions(connection: duckdb.DuckDBPyConnection) -> dict[str, tuple[list[str], str]]:
    """Return each consensus's members and rule, after those of any consensus that it merges."""
    rows = connection.execute("SELECT method, members, rule FROM consensus_definitions").fetchall()
    definitions = {method: (members, rule) for method, members, rule in rows}
    graph = graphlib.TopologicalSorter({method: members for method, members, _ in rows})
    try:
        return {name: definitions[name] for name in graph.static_order() if name in definitions}
    except graphlib.CycleError as error:
        raise UsageError(f"A consensus cannot merge itself: {' -> '.join(error.args[1])}") from None


def _consensus_rows(
    connection: duckdb.DuckDBPyConnection, members: Sequence[str], rule: str
) -> pl.DataFrame:
    given = fetch_frame(
        connection,
        "SELECT dataset, target, pool, model, list_position($1, method) - 1 AS member, score, "
        "trained_on FROM model_scores WHERE method IN $1",
        list(members),
    )
    pools = [_merge_pool(pool, members, rule) for pool in given.partition_by(_POOL)]
    return pl.concat([pl.DataFrame(schema=_RESULT), *pools])


def _merge_pool(given: pl.DataFrame, members: Sequence[str], rule: str) -> pl.DataFrame:
    models = given.group_by(*_POOL, "model").agg(pl.col("trained_on").any()).sort("model")
    scores = np.full((len(members), models.height), np.nan)
    scores[given["member"], given["model"].rank("dense") - 1] = given["score"]
    absent = [member for member, row in zip(members, scores, strict=True) if np.isnan(row).all()]
    if absent:
        cause = f"{', '.join(absent)} scored no model of this pool"
        merged = models.with_columns(score=None, raw_score=None, cause=pl.lit(cause))
    else:
        score, raw_score = merge(rule, scores)
        merged = models.with_columns(score=score, raw_score=raw_score, cause=None)
    return merged.select(pl.col(name).cast(kind) for name, kind in _RESULT.items())


def _warn_of_pools_left_out(method: str, rows: pl.DataFrame) -> None:
    left_out = rows.drop_nulls("cause").unique(_POOL)["cause"].value_counts(sort=True)
    for cause, pools in left_out.iter_rows():
        log.warning("%s was not run on %d of the pools: %s.", method, pools, cause)
