"""What methods computed earlier, read back from the store."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterator

import numpy as np
import polars as pl
from duckdb import DuckDBPyConnection

from foldgauge.methods.base import CannotScore, Outcome
from foldgauge.store.staleness import Plan
from foldgauge_schemas.columns import column_arrays
from foldgauge_schemas.records import Decision, Estimate, Part
from foldgauge_schemas.store import fetch_frame

_LISTS = ("errors", "errors_low", "errors_high", "lddts", "interface_chances")
_OF_POOL = "dataset = ? AND target = ? AND pool = ?"


def load_estimates(
    connection: DuckDBPyConnection, dataset: str, target: str, pool: str, method: str
) -> dict[str, Estimate]:
    """Return a method's estimates of the models that it scored in a pool."""
    outcomes = _outcomes(connection, (dataset, target, pool), [method])
    return {model: found for _, model, _, found in outcomes if isinstance(found, Estimate)}


def load_decisions(
    connection: DuckDBPyConnection, dataset: str, target: str, pool: str, method: str
) -> list[Decision]:
    """Return the choices that a method made in a pool."""
    query = f"""SELECT step, model, outcome, reason, position FROM decisions
        WHERE {_OF_POOL} AND method = ?"""
    rows = connection.execute(query, [dataset, target, pool, method]).fetchall()
    return [Decision(*row) for row in rows]


def known_outcomes(
    connection: DuckDBPyConnection, plan: Plan, pool: str
) -> dict[str, dict[str, Outcome]]:
    """Return the stored outcomes that a pool's stale methods build on, by method and model.

    These are of the methods that they need, and their own if they remember. The run's own tasks
    will override what is stale of the former.
    """
    due = plan.pooled[pool]
    remembering = {method.name for method in due if method.remembers}
    needed = {need for method in due for need in method.needs} - {method.name for method in due}
    known: dict[str, dict[str, Outcome]] = {name: {} for name in needed | remembering}
    if known:
        place = (plan.dataset, plan.target.name, pool)
        for method, model, key, outcome in _outcomes(connection, place, known):
            if method not in remembering or plan.may_remember(pool, method, model, key):
                known[method][model] = outcome
    return known


def _outcomes(
    connection: DuckDBPyConnection, pool: tuple[str, str, str], methods: Collection[str]
) -> Iterator[tuple[str, str, str, Outcome]]:
    """Yield the method, the model, the stored key and the outcome of each row of a pool."""
    rows = fetch_frame(
        connection,
        "FROM predicted_scores LEFT JOIN predicted_residues "
        f"USING (dataset, target, pool, model, method) WHERE {_OF_POOL} AND method IN ?",
        *pool,
        list(methods),
    )
    parts = defaultdict[tuple[str, str], dict[Part, float]](dict)
    for method, model, slot_a, slot_b, score in connection.execute(
        f"SELECT method, model, slot_a, slot_b, score FROM predicted_parts WHERE {_OF_POOL} "
        "AND method IN ?",
        [*pool, list(methods)],
    ).fetchall():
        parts[method, model][slot_a, slot_b] = score
    plain = rows.select(pl.exclude(_LISTS)).iter_rows(named=True)
    lists = (column_arrays(rows[name]) for name in _LISTS)
    for row, errors, low, high, lddts, chances in zip(plain, *lists, strict=True):
        outcome = (
            CannotScore(row["cause"])
            if row["score"] is None
            else Estimate(
                row["score"],
                row["raw_score"],
                errors if len(errors) else None,
                np.array([low, high]) if len(low) else None,
                json.loads(row["details"] or "{}"),
                lddts=lddts if len(lddts) else None,
                interface_score=row["interface_score"],
                parts=parts[row["method"], row["model"]],
                interface_chances=chances if len(chances) else None,
            )
        )
        yield row["method"], row["model"], row["input_key"], outcome
