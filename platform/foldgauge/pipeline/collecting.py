"""From a graph's finished tasks to what the store keeps of them."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from foldgauge.pipeline.graph import Graph
from foldgauge.pipeline.tasks import PAIR_SEARCH, TaskResult
from foldgauge.store.saving import Computed, Outcomes
from foldgauge.store.staleness import Plan
from foldgauge_schemas.records import Estimate


def collect(plan: Plan, graph: Graph, done: Mapping[str, Any]) -> Computed:
    """Gather the results of one target's tasks, which `done` holds by key."""
    outcomes: Outcomes = defaultdict(dict)
    for pool, models in plan.pools.items():
        members = set(models)
        for key in graph.batches:
            for method, found in done[key].outcomes.items():
                outcomes[pool, method] |= {m: o for m, o in found.items() if m in members}
    decisions = {}
    for pool, key in graph.pools.items():
        for method, result in done[key].results.items():
            outcomes[pool, method] = dict(zip(plan.pools[pool], result.outcomes, strict=True))
            decisions[pool, method] = result.decisions
    timed = [
        done[key] for key in (*graph.blocks, *graph.batches, *graph.panels, *graph.pools.values())
    ]
    return Computed(
        outcomes,
        decisions,
        searches=[done[key].searches for key in graph.blocks if done[key].searches],
        truths={(unit, m): truth for unit, key in graph.truths for m, truth in done[key].items()},
        costs=_costs(plan, timed, outcomes),
    )


def _costs(
    plan: Plan, tasks: Sequence[TaskResult], outcomes: Outcomes
) -> dict[str, tuple[int, float]]:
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
    return {
        name: (count, seconds[name] + _inputs_cost(seconds, needs.get(name, set())))
        for name, count in scored.items()
    }


def _inputs_cost(seconds: Mapping[str, float], needs: set[str]) -> float:
    # Members share their inputs, so the dearest one is a truer figure than their sum.
    dearest = max((seconds[need] for need in needs - {PAIR_SEARCH}), default=0)
    return dearest + seconds[PAIR_SEARCH] * (PAIR_SEARCH in needs)
