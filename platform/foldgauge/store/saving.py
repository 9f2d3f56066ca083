"""From what was computed to rows of the store."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from foldgauge.geometry.pair_search import Searches
from foldgauge.methods.base import Method, Outcome, TryAgain
from foldgauge.methods.precision import ERRORS, LDDTS, Precision
from foldgauge.store.by_target import PLACE
from foldgauge.store.pairs import save_searches
from foldgauge.store.runs import Run
from foldgauge.store.staleness import RETRY, Plan
from foldgauge.store.truths import save_truths
from foldgauge.truth.result import Truth
from foldgauge_schemas.columns import array_column
from foldgauge_schemas.records import Decision, Estimate

_SCORE_KEY = PLACE | dict.fromkeys(["pool", "method", "model"], pl.String)
_SCORE_COLUMNS = {
    **_SCORE_KEY,
    **dict.fromkeys(["input_key", "details", "cause"], pl.String),
    **dict.fromkeys(["score", "raw_score", "interface_score"], pl.Float64),
    "trained_on": pl.Boolean,
}
_PART_COLUMNS = {**_SCORE_KEY, "slot_a": pl.Int32, "slot_b": pl.Int32, "score": pl.Float64}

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


Results = Sequence[tuple[Plan, Computed]]


def save(run: Run, results: Results) -> None:
    """Write all that was computed for some targets."""
    if scored := [(plan, computed) for plan, computed in results if computed.outcomes]:
        _save_outcomes(run, scored)
        _save_decisions(run, scored)
        costs = [
            (*plan.key, run.number, method, *cost)
            for plan, computed in scored
            for method, cost in computed.costs.items()
        ]
        columns = [*PLACE, "run", "method", "models", "cpu_seconds"]
        run.writer.append("method_costs", pl.DataFrame(costs, columns, orient="row"))
    searches = {plan.key: computed.searches for plan, computed in results}
    save_searches(run.writer, {plan.key: plan.target for plan, _ in results}, searches)
    if pairs := sum(len(block.pairs) for blocks in searches.values() for block in blocks):
        run.computed["ordered pairs"] += pairs
    save_truths(run, [(p, *names, t) for p, own in results for names, t in own.truths.items()])
    run.touched.update(plan.dataset for plan, _ in results)


def save_prediction(run: Run, plan: Plan, key: str, arrays: bytes) -> None:
    """Keep what was predicted from a target's sequence."""
    row = pl.DataFrame([(*plan.key, key, arrays)], [*PLACE, "input_key", "arrays"], orient="row")
    run.writer.append("sequence_predictions", row)
    run.computed["sequence predictions"] += 1


def _keyed(plan: Plan, outcomes: Outcomes) -> Iterator[tuple[tuple[str, ...], str, bool, Outcome]]:
    """Yield each outcome after its `_SCORE_KEY`, its input key and its `trained_on`."""
    shaky = {
        key
        for key, found in outcomes.items()
        if any(isinstance(o, TryAgain) for o in found.values())
    }
    inherited = plan.inheriting_retries(shaky)
    for (pool, name), found in sorted(outcomes.items()):
        for model, outcome in found.items():
            retry = isinstance(outcome, TryAgain) or (pool, name) in inherited
            input_key = RETRY if retry else plan.score_key(pool, name, model)
            yield (*plan.key, pool, name, model), input_key, name in plan.trained_on, outcome


def _save_outcomes(run: Run, results: Results) -> None:
    rows: list[tuple[object, ...]] = []
    local, parts = [], list[tuple[object, ...]]()
    for plan, computed in results:
        for key, input_key, trained_on, outcome in _keyed(plan, computed.outcomes):
            if isinstance(outcome, Estimate):
                details = json.dumps(outcome.details) if outcome.details else None
                figures = outcome.score, outcome.raw_score, outcome.interface_score
                rows.append((*key, input_key, details, None, *figures, trained_on))
                if plan.target.chains:
                    parts += [(*key, *part, score) for part, score in outcome.parts.items()]
                if outcome.errors is not None or outcome.interface_chances is not None:
                    local.append((key, outcome))
            else:
                rows.append((*key, input_key, None, str(outcome), None, None, None, trained_on))
        if plan.target.profile is not None:
            run.computed["targets scored with the user's profile"] += 1
    scores = pl.DataFrame(rows, _SCORE_COLUMNS, orient="row").with_columns(run=run.number)
    for table in ("predicted_scores", "predicted_residues", "predicted_parts"):
        run.writer.delete(table, scores.select(*_SCORE_KEY))
    run.writer.append("predicted_scores", scores)
    run.writer.append("predicted_parts", pl.DataFrame(parts, _PART_COLUMNS, orient="row"))
    if local:
        bounds = [(None, None) if e.error_bounds is None else e.error_bounds for _, e in local]
        residues = pl.DataFrame([key for key, _ in local], _SCORE_KEY, orient="row").with_columns(
            **_lists("errors", [estimate.errors for _, estimate in local], ERRORS),
            **_lists("errors_low", [low for low, _ in bounds], ERRORS),
            **_lists("errors_high", [high for _, high in bounds], ERRORS),
            **_lists("lddts", [estimate.lddts for _, estimate in local], LDDTS),
            interface_chances=array_column([estimate.interface_chances for _, estimate in local]),
        )
        run.writer.append(
            "predicted_residues", residues.with_columns(pl.col("errors").fill_null([]))
        )
    run.computed["scores"] += scores.height - scores["score"].null_count()


def _lists(name: str, rows: Sequence[np.ndarray | None], steps: Precision) -> dict[str, pl.Series]:
    """Return a list column as two: the codes of the rows that have them, and the other rows."""
    codes = list(map(steps.codes, rows))
    plain = [row if own is None else None for row, own in zip(rows, codes, strict=True)]
    return {name: array_column(plain), f"{name}_coded": array_column(codes, np.uint16)}


def _save_decisions(run: Run, results: Results) -> None:
    made = {(*p.key, *key): own for p, found in results for key, own in found.decisions.items()}
    columns = [*PLACE, "pool", "method"]
    run.writer.delete("decisions", pl.DataFrame(list(made), columns, orient="row"))
    rows = [
        dict(zip(columns, key, strict=True)) | vars(decision)
        for key, decisions in made.items()
        for decision in decisions
    ]
    if rows:
        run.writer.append("decisions", pl.from_dicts(rows, infer_schema_length=None))


def save_methods(run: Run, methods: Sequence[Method]) -> None:
    """Make the view `methods` describe `methods`."""
    columns = ["method", "title", "kind", "origin", "citation", "version"]
    rows = {(m.name, m.title, m.kind, m.origin, m.citation, m.version) for m in methods}
    stored = run.writer.connection.execute(f"SELECT {', '.join(columns)} FROM method_records")
    changed = sorted(rows - set(stored.fetchall()))
    run.writer.replace("method_records", pl.DataFrame(changed, columns, orient="row"), ["method"])
