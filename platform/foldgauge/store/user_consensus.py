"""Users' own consensus methods. They need only stored scores, so coordinates are optional."""

import graphlib
import logging
from collections.abc import Sequence
from itertools import compress

import numpy as np
import polars as pl

from foldgauge.selection.consensus import merge
from foldgauge.store.runs import Run
from foldgauge_schemas.errors import UsageError

PREFIX = "consensus/"
_POOL = ["dataset", "target", "pool"]
_RESULT = {
    **dict.fromkeys([*_POOL, "model"], pl.String),
    "score": pl.Float64,
    "raw_score": pl.Float64,
    "interface_score": pl.Float64,
    "cause": pl.String,
    "trained_on": pl.Boolean,
}
_MEMBERS = """
SELECT dataset, target, pool, model, list_position($1, method) - 1 AS member, score,
    interface_score, trained_on
FROM (
    FROM model_scores UNION ALL BY NAME
    SELECT * REPLACE (method || '@' || version_number AS method) FROM version_scores
    WHERE contains(array_to_string($1, ''), '@')
) WHERE method IN $1
"""
_Definitions = dict[str, tuple[list[str], str]]  # By method, its members and its rule.
log = logging.getLogger("foldgauge")


def define_consensus(run: Run, method: str, members: Sequence[str], rule: str) -> None:
    """Add or change a consensus, and score with it."""
    definitions = _definitions(run)
    _in_order(definitions | {method: (list(members), rule)})
    if _consensus_rows(run, members, rule)["cause"].is_not_null().all():
        raise UsageError(f"No pool was scored by all of {', '.join(members)}. Nothing was changed.")
    if definitions.get(method) != (members, rule):
        definition = {"method": method, "members": members, "rule": rule}
        record = {
            "method": method,
            "title": f"Your consensus: {rule} of {', '.join(members)}",
            "kind": "combination",
            "origin": "user",
        }
        run.writer.replace("consensus_definitions", pl.DataFrame([definition]), ["method"])
        run.writer.replace("method_records", pl.DataFrame([record]), ["method"])
    refresh_consensus(run)


def remove_consensus(run: Run, method: str) -> None:
    """Delete a consensus and its scores."""
    definitions = _definitions(run)
    if method not in definitions:
        raise UsageError(f"There is no {method}. `foldgauge consensus` lists those there are.")
    users = [other for other, (members, _) in definitions.items() if method in members]
    if users:
        raise UsageError(f"{method} is a member of {', '.join(users)}. Remove that first.")
    query = "SELECT DISTINCT dataset FROM predicted_scores WHERE method = ?"
    run.touched.update(run.query(query, method)["dataset"])
    for table in ("consensus_definitions", "method_records", "predicted_scores"):
        run.writer.delete(table, pl.DataFrame({"method": [method]}))


def refresh_consensus(run: Run) -> None:
    """Bring every user's consensus up to date with its members, writing only what differs."""
    for method, (members, rule) in _in_order(_definitions(run)).items():
        fresh = _consensus_rows(run, members, rule)
        stored = run.query(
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
        run.computed["consensus scores"] += rows["cause"].null_count()
        run.touched.update(differing["dataset"])
        _warn_of_pools_left_out(method, rows)


def _definitions(run: Run) -> _Definitions:
    rows = run.query("SELECT method, members, rule FROM consensus_definitions").rows()
    return {method: (members, rule) for method, members, rule in rows}


def _in_order(definitions: _Definitions) -> _Definitions:
    """Put each consensus after any that it merges."""
    graph = graphlib.TopologicalSorter(
        {name: members for name, (members, _) in definitions.items()}
    )
    try:
        return {name: definitions[name] for name in graph.static_order() if name in definitions}
    except graphlib.CycleError as error:
        raise UsageError(f"A consensus cannot merge itself: {' -> '.join(error.args[1])}") from None


def _consensus_rows(run: Run, members: Sequence[str], rule: str) -> pl.DataFrame:
    given = run.query(_MEMBERS, list(members))
    pools = [_merge_pool(pool, members, rule) for pool in given.partition_by(_POOL)]
    return pl.concat([pl.DataFrame(schema=_RESULT), *pools])


def _merge_pool(given: pl.DataFrame, members: Sequence[str], rule: str) -> pl.DataFrame:
    """Merge the members' scores and, of a complex, their interface scores.

    A member that has only one score for a complex lends it to both, as it does on a leaderboard.
    """
    models = given.group_by(*_POOL, "model").agg(pl.col("trained_on").any()).sort("model")
    scores, of_interface = np.full((2, len(members), models.height), np.nan)
    cells = given["member"], given["model"].rank("dense") - 1
    scores[cells], of_interface[cells] = given["score"], given["interface_score"]
    has_score, has_interface = (np.isfinite(s).sum(axis=1) > 0 for s in (scores, of_interface))
    found: dict[str, np.ndarray | pl.Expr] = {}
    if has_score.all():
        found["score"], found["raw_score"] = merge(rule, scores)
    if has_interface.any() and (has_score | has_interface).all():
        of_interface[~has_interface] = scores[~has_interface]
        found["interface_score"], _ = merge(rule, of_interface)
    if not found:
        absent = ", ".join(compress(members, ~has_score))
        found["cause"] = pl.lit(f"{absent} scored no model of this pool")
    merged = models.with_columns(**found).fill_nan(None)
    return pl.concat([pl.DataFrame(schema=_RESULT), merged], how="diagonal")


def _warn_of_pools_left_out(method: str, rows: pl.DataFrame) -> None:
    left_out = rows.drop_nulls("cause").unique(_POOL)["cause"].value_counts(sort=True)
    for cause, pools in left_out.iter_rows():
        log.warning("%s was not run on %d of the pools: %s.", method, pools, cause)
