"""From the store to a job: the coordinates that a plan needs, and all that is already known."""

import json
from collections.abc import Collection
from typing import TYPE_CHECKING

import numpy as np
import polars as pl
from duckdb import DuckDBPyConnection

from foldgauge.geometry.pair_search import Searches
from foldgauge.methods.base import CannotScore, Outcome
from foldgauge.pipeline.graph import Job, PoolJob
from foldgauge.pipeline.tasks import Context, TaskResult
from foldgauge.store.coordinates import load_natives, load_structures
from foldgauge.store.runs import Run
from foldgauge.store.staleness import POOL_PART, Plan
from foldgauge_schemas.columns import column_arrays
from foldgauge_schemas.records import Estimate
from foldgauge_schemas.store import fetch_frame

if TYPE_CHECKING:
    from foldgauge.methods.features.sequence.prediction import SequencePrediction

SEARCH_COLUMNS = ("gdt_residues", "tm_score", "s_sum", "rmsd")


def load_job(run: Run, plan: Plan, prediction: "SequencePrediction | CannotScore | None") -> Job:
    """Gather the input of a plan's tasks."""
    connection, key = run.writer.connection, (plan.dataset, plan.target.name)
    pools = {}
    for pool, methods in plan.pooled.items():
        needs = {need for method in methods for need in method.needs} - {m.name for m in methods}
        needs |= {method.name for method in methods if method.remembers}
        known = TaskResult(_stored_outcomes(connection, plan, pool, needs))
        pools[pool] = PoolJob(plan.pools[pool], methods, known)
    natives = load_natives(connection, *key) if plan.truths else {}
    groups = [plan.singles, *plan.truths.values(), *(pool.models for pool in pools.values())]
    needs_pairs = any(method.needs_pairs for pool in pools.values() for method in pool.methods)
    return Job(
        Context(plan.target, prediction),
        load_structures(connection, *key, list({name for group in groups for name in group})),
        plan.singles,
        pools,
        truths={unit: (natives[unit], models) for unit, models in plan.truths.items()},
        known_searches=_stored_searches(connection, plan) if needs_pairs else None,
    )


def _stored_searches(connection: DuckDBPyConnection, plan: Plan) -> Searches | None:
    query = "FROM pair_searches WHERE dataset = ? AND target = ?"
    rows = fetch_frame(connection, query, plan.dataset, plan.target.name)
    if rows.is_empty():
        return None
    values = np.hstack([rows.select(SEARCH_COLUMNS).to_numpy(), rows["fits"].to_numpy()])
    return Searches(rows.select("shape", "reference").to_numpy(), values)


def _stored_outcomes(
    connection: DuckDBPyConnection, plan: Plan, pool: str, methods: Collection[str]
) -> dict[str, dict[str, Outcome]]:
    """Return what the store has. The run's own tasks will override what is stale of it."""
    outcomes: dict[str, dict[str, Outcome]] = {method: {} for method in methods}
    if not methods:
        return outcomes
    rows = fetch_frame(
        connection,
        "FROM predicted_scores LEFT JOIN predicted_residues USING (dataset, target, pool, model, "
        "method) WHERE dataset = ? AND target = ? AND pool = ? AND method IN ?",
        plan.dataset,
        plan.target.name,
        pool,
        list(methods),
    )
    # A method's memory of a model holds as long as the method and that model are the same.
    remembering = [method.name for method in plan.pooled[pool] if method.remembers]
    valid = [
        plan.keys[pool, m][POOL_PART:] + c for m in remembering for c in plan.contents.values()
    ]
    is_valid = pl.col("input_key").str.slice(POOL_PART).is_in(valid)
    rows = rows.filter(is_valid | ~pl.col("method").is_in(remembering))
    plain = rows.select("method", "model", "score", "raw_score", "details", "cause").rows()
    lists = (column_arrays(rows[name]) for name in ("errors", "errors_low", "errors_high"))
    for (method, model, score, raw, details, cause), errors, low, high in zip(
        plain, *lists, strict=True
    ):
        outcomes[method][model] = (
            CannotScore(cause)
            if score is None
            else Estimate(
                score,
                raw,
                errors if len(errors) else None,
                np.array([low, high]) if len(low) else None,
                json.loads(details or "{}"),
            )
        )
    return outcomes
