"""From what was computed to rows of the store."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from foldgauge.geometry.pair_search import Searches
from foldgauge.methods.base import Method, Outcome, TryAgain
from foldgauge.store.pairs import save_searches
from foldgauge.store.runs import Run
from foldgauge.store.staleness import RETRY, Plan
from foldgauge.store.truths import save_truths
from foldgauge.truth.result import Truth
from foldgauge_schemas.columns import array_column
from foldgauge_schemas.records import Decision, Estimate

_SCORE_COLUMNS = dict.fromkeys(
    ["pool", "method", "model", "input_key", "details", "cause"], pl.String
)
_PART_COLUMNS = {
    **dict.fromkeys(["pool", "method", "model"], pl.String),
    **dict.fromkeys(["slot_a", "slot_b"], pl.Int32),
    "score": pl.Float64,
}
_SCORE_KEY = ["dataset", "target", "pool", "method", "model"]

Outcomes = dict[tuple[str, str], dict[str, Outcome]]
"""By (pool, method), then by model."""


@dataclass(frozen=True)
class Computed:
    """All that was computed for one target.

    Attributes
    ----------
    decisions : mapping
        By (pool, method).
    truths : mapping
        By (unit, model).
    costs : mapping
        By method, the number of models that it scored and the CPU seconds that this took.
    """

    outcomes: Outcomes
    decisions: Mapping[tuple[str, str], Sequence[Decision]]
    searches: Sequence[Searches]
    truths: Mapping[tuple[str, str], Truth]
    costs: Mapping[str, tuple[int, float]]


def save(run: Run, plan: Plan, computed: Computed) -> None:
    """Write all that was computed for one target."""
    if computed.outcomes:
        _save_outcomes(run, plan, computed.outcomes)
        _save_decisions(run, plan, computed.decisions)
        costs = [(run.number, method, *cost) for method, cost in computed.costs.items()]
        columns = ["run", "method", "models", "cpu_seconds"]
        run.writer.append("method_costs", _rows(plan, costs, columns))
    save_searches(run.writer, plan.dataset, plan.target, computed.searches)
    if computed.searches:
        run.computed["ordered pairs"] += sum(len(block.pairs) for block in computed.searches)
    save_truths(run, plan, computed.truths)
    run.touched.add(plan.dataset)


def save_prediction(run: Run, plan: Plan, key: str, arrays: bytes) -> None:
    """Keep what was predicted from a target's sequence."""
    run.writer.append("sequence_predictions", _rows(plan, [(key, arrays)], ["input_key", "arrays"]))
    run.computed["sequence predictions"] += 1


def _placed(plan: Plan, rows: pl.DataFrame) -> pl.DataFrame:
    return rows.with_columns(dataset=pl.lit(plan.dataset), target=pl.lit(plan.target.name))


def _rows(plan: Plan, rows: Sequence[Sequence[object]], schema: Any) -> pl.DataFrame:
    return _placed(plan, pl.DataFrame(rows, schema, orient="row"))


def _save_outcomes(run: Run, plan: Plan, outcomes: Outcomes) -> None:
    shaky = {
        key
        for key, found in outcomes.items()
        if any(isinstance(o, TryAgain) for o in found.values())
    }
    inherited = plan.inheriting_retries(shaky)
    rows: list[tuple[object, ...]] = []
    local, parts = [], list[tuple[object, ...]]()
    for (pool, name), found in sorted(outcomes.items()):
        for model, outcome in found.items():
            retry = isinstance(outcome, TryAgain) or (pool, name) in inherited
            key = (pool, name, model, RETRY if retry else plan.score_key(pool, name, model))
            if isinstance(outcome, Estimate):
                details = json.dumps(outcome.details) if outcome.details else None
                figures = outcome.score, outcome.raw_score, outcome.interface_score
                rows.append((*key, details, None, *figures, name in plan.trained_on))
                parts += [(pool, name, model, *part, s) for part, s in outcome.parts.items()]
                if outcome.errors is not None or outcome.interface_chances is not None:
                    local.append(((pool, name, model), outcome))
            else:
                rows.append((*key, None, str(outcome), None, None, None, name in plan.trained_on))
    numbers = dict.fromkeys(["score", "raw_score", "interface_score"], pl.Float64)
    scores = _rows(plan, rows, _SCORE_COLUMNS | numbers | {"trained_on": pl.Boolean}).with_columns(
        run=run.number
    )
    run.writer.replace("predicted_scores", scores, _SCORE_KEY)
    run.writer.delete("predicted_residues", scores.select(_SCORE_KEY))
    if plan.target.chains:
        run.writer.delete("predicted_parts", scores.select(_SCORE_KEY))
        run.writer.append("predicted_parts", _rows(plan, parts, _PART_COLUMNS))
    if local:
        bounds = [(None, None) if e.error_bounds is None else e.error_bounds for _, e in local]
        residues = _rows(plan, [key for key, _ in local], ["pool", "method", "model"]).with_columns(
            errors=array_column([estimate.errors for _, estimate in local]).fill_null([]),
            errors_low=array_column([low for low, _ in bounds]),
            errors_high=array_column([high for _, high in bounds]),
            lddts=array_column([estimate.lddts for _, estimate in local]),
            interface_chances=array_column([estimate.interface_chances for _, estimate in local]),
        )
        run.writer.append("predicted_residues", residues)
    run.computed["scores"] += scores.height - scores["score"].null_count()
    if plan.target.profile is not None:
        run.computed["targets scored with the user's profile"] += 1


def _save_decisions(
    run: Run, plan: Plan, decisions: Mapping[tuple[str, str], Sequence[Decision]]
) -> None:
    run.writer.delete("decisions", _rows(plan, list(decisions), ["pool", "method"]))
    rows = [
        {"pool": pool, "method": method, **vars(decision)}
        for (pool, method), made in decisions.items()
        for decision in made
    ]
    if rows:
        run.writer.append("decisions", _placed(plan, pl.from_dicts(rows, infer_schema_length=None)))


def save_methods(run: Run, methods: Sequence[Method]) -> None:
    """Make the view `methods` describe `methods`."""
    columns = ["method", "title", "kind", "origin", "citation", "version"]
    rows = {(m.name, m.title, m.kind, m.origin, m.citation, m.version) for m in methods}
    stored = run.writer.connection.execute(f"SELECT {', '.join(columns)} FROM method_records")
    changed = sorted(rows - set(stored.fetchall()))
    run.writer.replace("method_records", pl.DataFrame(changed, columns, orient="row"), ["method"])
