"""From the store to a job: the coordinates that a plan needs, and all that is already known."""

from typing import TYPE_CHECKING

from foldgauge.pipeline.graph import Job, PoolJob
from foldgauge.pipeline.tasks import Context, TaskResult
from foldgauge.store.confidences import load_confidences
from foldgauge.store.coordinates import load_natives, load_structures
from foldgauge.store.estimates import known_outcomes
from foldgauge.store.pairs import known_searches
from foldgauge.store.runs import Run
from foldgauge.store.staleness import Plan

if TYPE_CHECKING:
    from foldgauge.pipeline.tasks import Predicted


def load_job(run: Run, plan: Plan, prediction: "Predicted | None") -> Job:
    """Gather the input of a plan's tasks."""
    key = (plan.dataset, plan.target.name)
    pools = {
        pool: PoolJob(plan.pools[pool], methods, TaskResult(run.read(known_outcomes, plan, pool)))
        for pool, methods in plan.pooled.items()
    }
    natives = run.read(load_natives, *key) if plan.truths else {}
    groups = [plan.singles, *plan.truths.values(), *(pool.models for pool in pools.values())]
    needs_pairs = any(method.needs_pairs for pool in pools.values() for method in pool.methods)
    return Job(
        Context(plan.target, prediction),
        run.read(load_structures, *key, list({name for group in groups for name in group})),
        plan.singles,
        pools,
        truths={unit: (natives[unit], models) for unit, models in plan.truths.items()},
        whole_native=plan.whole_native,
        known_searches=run.read(known_searches, plan.dataset, plan.target) if needs_pairs else None,
        confidences=run.read(load_confidences, *key),
    )
