"""From finished tasks to rows of the store."""

import json
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from foldgauge.geometry.pair_search import TM_FIT
from foldgauge.methods.base import Method, Outcome, TryAgain
from foldgauge.pipeline.graph import Graph
from foldgauge.pipeline.jobs import SEARCH_COLUMNS
from foldgauge.pipeline.tasks import PAIR_SEARCH, TaskResult
from foldgauge.store.runs import Run
from foldgauge.store.staleness import RETRY, Plan
from foldgauge.truth.chain import MEASURES, Truth
from foldgauge_schemas.columns import array_column
from foldgauge_schemas.records import Estimate

_SCORE_COLUMNS = dict.fromkeys(
    ["pool", "method", "model", "input_key", "details", "cause"], pl.String
)
_SCORE_KEY = ["dataset", "target", "pool", "method", "model"]

Outcomes = dict[tuple[str, str], dict[str, Outcome]]
"""By (pool, method), then by model."""


def save(run: Run, plan: Plan, graph: Graph, done: Mapping[str, Any]) -> None:
    """Write all that was computed for one target."""
    outcomes: Outcomes = defaultdict(dict)
    for pool, models in plan.pools.items():
        members = set(models)
        for key in graph.batches:
            for method, found in done[key].outcomes.items():
                outcomes[pool, method] |= {m: o for m, o in found.items() if m in members}
    decisions = []
    for pool, key in graph.pools.items():
        for method, result in done[key].results.items():
            outcomes[pool, method] = dict(zip(plan.pools[pool], result.outcomes, strict=True))
            decisions += [{"pool": pool, "method": method, **vars(d)} for d in result.decisions]

    if outcomes:
        _save_outcomes(run, plan, outcomes)
        pooled = [(pool, m.name) for pool, methods in plan.pooled.items() for m in methods]
        run.writer.delete("decisions", _rows(plan, pooled, ["pool", "method"]))
        if decisions:
            run.writer.append(
                "decisions", _placed(plan, pl.from_dicts(decisions, infer_schema_length=None))
            )
        _save_costs(
            run,
            plan,
            [done[key] for key in (*graph.blocks, *graph.batches, *graph.pools.values())],
            outcomes,
        )
    _save_searches(run, plan, [done[key] for key in graph.blocks])
    _save_truths(
        run, plan, {(unit, m): t for unit, key in graph.truths for m, t in done[key].items()}
    )
    run.touched.add(plan.dataset)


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
    inherited: set[tuple[str, str]] = set()
    for pool, pooled in plan.pooled.items():
        for method in pooled:
            if any((pool, need) in shaky | inherited for need in method.needs):
                inherited.add((pool, method.name))

    rows: list[tuple[object, ...]] = []
    local = []
    for (pool, name), found in sorted(outcomes.items()):
        for model, outcome in found.items():
            retry = isinstance(outcome, TryAgain) or (pool, name) in inherited
            key = (
                pool,
                name,
                model,
                RETRY if retry else plan.keys[pool, name] + plan.contents[model],
            )
            if isinstance(outcome, Estimate):
                details = json.dumps(outcome.details) if outcome.details else None
                rows.append(
                    (*key, details, None, outcome.score, outcome.raw_score, name in plan.trained_on)
                )
                if outcome.errors is not None:
                    local.append(((pool, name, model), outcome))
            else:
                rows.append((*key, None, str(outcome), None, None, name in plan.trained_on))
    numbers = {"score": pl.Float64, "raw_score": pl.Float64, "trained_on": pl.Boolean}
    scores = _rows(plan, rows, _SCORE_COLUMNS | numbers).with_columns(run=run.number)
    run.writer.replace("predicted_scores", scores, _SCORE_KEY)
    run.writer.delete("predicted_residues", scores.select(_SCORE_KEY))
    if local:
        bounds = [(None, None) if e.error_bounds is None else e.error_bounds for _, e in local]
        residues = _rows(plan, [key for key, _ in local], ["pool", "method", "model"]).with_columns(
            errors=array_column([estimate.errors for _, estimate in local]),
            errors_low=array_column([low for low, _ in bounds]),
            errors_high=array_column([high for _, high in bounds]),
        )
        run.writer.append("predicted_residues", residues)
    run.computed["scores"] += scores.height - scores["score"].null_count()
    if plan.target.profile is not None:
        run.computed["targets scored with the user's profile"] += 1


def _save_costs(run: Run, plan: Plan, tasks: Sequence[TaskResult], outcomes: Outcomes) -> None:
    seconds: defaultdict[str, float] = defaultdict(float)
    for task in tasks:
        for name, spent in task.seconds.items():
            seconds[name] += spent
    needs = {
        m.name: {PAIR_SEARCH} if m.needs_pairs else set() for ms in plan.pooled.values() for m in ms
    }
    for method in (method for methods in plan.pooled.values() for method in methods):
        for need in method.needs:
            needs[method.name] |= {need, *needs.get(need, ())}
    scored = Counter(
        name
        for name, _ in {
            (name, m)
            for (_, name), found in outcomes.items()
            for m, o in found.items()
            if isinstance(o, Estimate)
        }
    )
    # Members share their inputs, so the dearest one is a truer figure than their sum.
    rows = [
        (run.number, name, count, seconds[name] + _inputs_cost(seconds, needs.get(name, set())))
        for name, count in scored.items()
    ]
    run.writer.append("method_costs", _rows(plan, rows, ["run", "method", "models", "cpu_seconds"]))


def _inputs_cost(seconds: Mapping[str, float], needs: set[str]) -> float:
    dearest = max((seconds[need] for need in needs - {PAIR_SEARCH}), default=0)
    return dearest + seconds[PAIR_SEARCH] * (PAIR_SEARCH in needs)


def _save_searches(run: Run, plan: Plan, blocks: Sequence[TaskResult]) -> None:
    if searches := [block.searches for block in blocks if block.searches]:
        pairs = np.concatenate([block.pairs for block in searches])
        values = np.concatenate([block.values for block in searches])
        columns = dict(zip(SEARCH_COLUMNS, values[:, :TM_FIT].T, strict=True))
        columns |= {"shape": pairs[:, 0], "reference": pairs[:, 1], "fits": values[:, TM_FIT:]}
        run.writer.append("pair_searches", _placed(plan, pl.DataFrame(columns)))
        run.computed["ordered pairs"] += len(pairs)


def _save_truths(run: Run, plan: Plan, truths: Mapping[tuple[str, str], Truth]) -> None:
    if not truths:
        return
    key = ["dataset", "target", "unit", "model"]
    rows = [(*k, plan.truth_key(*k), *truth.measures.values()) for k, truth in truths.items()]
    wide = _rows(plan, rows, ["unit", "model", "input_key", *MEASURES])
    scores = wide.unpivot(list(MEASURES), index=[*key, "input_key"], variable_name="measure")
    run.writer.replace(
        "true_scores", scores.fill_nan(None).with_columns(imported=False), [*key, "imported"]
    )
    residues = wide.select(key).with_columns(
        distances=array_column([truth.distances for truth in truths.values()]),
        lddts=array_column([truth.lddts for truth in truths.values()]),
    )
    run.writer.replace("true_residues", residues, key)
    run.computed["true scores"] += len(truths)


def save_methods(run: Run, methods: Sequence[Method]) -> None:
    """Make the view `methods` describe `methods`."""
    columns = ["method", "title", "kind", "origin", "citation", "version"]
    rows = {(m.name, m.title, m.kind, m.origin, m.citation, m.version) for m in methods}
    stored = run.writer.connection.execute(f"SELECT {', '.join(columns)} FROM method_records")
    changed = sorted(rows - set(stored.fetchall()))
    run.writer.replace("method_records", pl.DataFrame(changed, columns, orient="row"), ["method"])
