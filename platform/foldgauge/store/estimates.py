"""What methods computed earlier, read back from the store."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

import numpy as np
import polars as pl
from duckdb import DuckDBPyConnection

from foldgauge.methods.base import CannotScore, Outcome
from foldgauge.store.by_target import of_targets
from foldgauge.store.staleness import Plan
from foldgauge_ingest.targets.target_files import TargetKey
from foldgauge_schemas.columns import column_arrays
from foldgauge_schemas.records import Decision, Estimate, Part
from foldgauge_schemas.store import fetch_frame

_LISTS = ("errors", "errors_low", "errors_high", "lddts", "interface_chances")
_KEY = ("dataset", "target", "pool", "method", "model")

PoolKey = tuple[TargetKey, str]


def load_estimates(
    connection: DuckDBPyConnection, dataset: str, target: str, pool: str, method: str
) -> dict[str, Estimate]:
    """Return a method's estimates of the models that it scored in a pool."""
    outcomes = _outcomes(connection, [(dataset, target)], [pool], [method])
    return {model: found for _, _, model, _, found in outcomes if isinstance(found, Estimate)}


def load_decisions(
    connection: DuckDBPyConnection, dataset: str, target: str, pool: str, method: str
) -> list[Decision]:
    """Return the choices that a method made in a pool."""
    query = """SELECT step, model, outcome, reason, position FROM decisions
        WHERE dataset = ? AND target = ? AND pool = ? AND method = ?"""
    rows = connection.execute(query, [dataset, target, pool, method]).fetchall()
    return [Decision(*row) for row in rows]


def known_outcomes(
    connection: DuckDBPyConnection, plans: Sequence[Plan]
) -> dict[PoolKey, dict[str, dict[str, Outcome]]]:
    """Return the stored outcomes that each pool's stale methods build on, by method and model.

    These are of the methods that they need, and their own if they remember. The run's own tasks
    will override what is stale of the former.
    """
    known: dict[PoolKey, dict[str, dict[str, Outcome]]] = {}
    remembering, plan_of = {}, {plan.key: plan for plan in plans}
    for plan in plans:
        for pool, due in plan.pooled.items():
            own = remembering[plan.key, pool] = {method.name for method in due if method.remembers}
            needed = {need for method in due for need in method.needs} - {m.name for m in due}
            known[plan.key, pool] = {name: {} for name in needed | own}
    if wanted := [place for place, methods in known.items() if methods]:
        targets, pools = map(set, zip(*wanted, strict=True))
        stored = _outcomes(connection, targets, pools, set().union(*known.values()))
        for place, method, model, key, outcome in stored:
            if method in known.get(place, ()) and (
                method not in remembering[place]
                or plan_of[place[0]].may_remember(place[1], method, model, key)
            ):
                known[place][method][model] = outcome
    return known


def _outcomes(
    connection: DuckDBPyConnection,
    targets: Collection[TargetKey],
    pools: Collection[str],
    methods: Collection[str],
) -> Iterator[tuple[PoolKey, str, str, str, Outcome]]:
    """Yield the pool, the method, the model, the stored key and the outcome of each row."""
    key, chosen = ", ".join(_KEY), [list(pools), list(methods)]
    where = f"WHERE {of_targets(targets)} AND pool IN ? AND method IN ?"
    query = f"""FROM (FROM predicted_scores {where})
        LEFT JOIN (FROM residue_rows {where}) USING ({key})"""
    rows = fetch_frame(connection, query, *chosen, *chosen)
    parts = defaultdict[tuple[str, ...], dict[Part, float]](dict)
    query = f"SELECT {key}, slot_a, slot_b, score FROM predicted_parts {where}"
    for *names, slot_a, slot_b, score in connection.execute(query, chosen).fetchall():
        parts[tuple(names)][slot_a, slot_b] = score
    plain = rows.select(pl.exclude(_LISTS)).iter_rows(named=True)
    lists = (column_arrays(rows[name]) for name in _LISTS)
    for row, errors, low, high, lddts, chances in zip(plain, *lists, strict=True):
        dataset, target, pool, method, model = map(row.__getitem__, _KEY)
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
                parts=parts[dataset, target, pool, method, model],
                interface_chances=chances if len(chances) else None,
            )
        )
        yield ((dataset, target), pool), method, model, row["input_key"], outcome
