"""From the store to a job: the coordinates that a plan needs, and all that is already known."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from foldgauge.pipeline.graph import Job, PoolJob
from foldgauge.pipeline.tasks import Context, TaskResult
from foldgauge.store.confidences import confidences_by_target
from foldgauge.store.coordinates import natives_by_target, structures_by_target
from foldgauge.store.estimates import known_outcomes
from foldgauge.store.pairs import searches_by_target
from foldgauge.store.runs import Run
from foldgauge.store.staleness import Plan

if TYPE_CHECKING:
    from foldgauge.pipeline.tasks import Predicted


def load_jobs(
    run: Run, plans: Sequence[Plan], predictions: "Sequence[Predicted | None]"
) -> Iterator[Job]:
    """Gather the input of each plan's tasks."""
    targets = {plan.key: plan.target for plan in plans}
    structures = run.read(structures_by_target, targets, {p.key: _models_used(p) for p in plans})
    natives = run.read(natives_by_target, [plan.key for plan in plans if plan.truths])
    searches = run.read(searches_by_target, {p.key: p.target for p in plans if _needs_pairs(p)})
    confidences = run.read(confidences_by_target, targets)
    known = run.read(known_outcomes, plans)
    for plan, prediction in zip(plans, predictions, strict=True):
        key = plan.key
        yield Job(
            Context(plan.target, prediction),
            structures[key],
            plan.singles,
            {
                pool: PoolJob(plan.pools[pool], methods, TaskResult(known[key, pool]))
                for pool, methods in plan.pooled.items()
            },
            truths={unit: (natives[key][unit], models) for unit, models in plan.truths.items()},
            whole_native=plan.whole_native,
            known_searches=searches.get(key),
            confidences=confidences[key],
        )


def _models_used(plan: Plan) -> set[str]:
    pools = (plan.pools[pool] for pool in plan.pooled)
    return set(plan.singles).union(*plan.truths.values(), *pools)


def _needs_pairs(plan: Plan) -> bool:
    return any(method.needs_pairs for methods in plan.pooled.values() for method in methods)
