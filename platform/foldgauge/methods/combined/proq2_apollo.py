"""A baseline for the MULTICOM pipeline: ProQ2 on a hard target, and APOLLO on any other."""

import numpy as np

from foldgauge.methods.base import Pool, PoolMethod, PoolResult
from foldgauge.methods.features.cao15 import CITATION, over_modelled, require_members
from foldgauge_schemas.records import Decision


def score(pool: Pool, hard_below: float = 0.2) -> PoolResult:
    require_members(pool, METHOD.needs)
    best = over_modelled(pool, np.nanmax(pool.scores("apollo")))
    chosen, relation = ("proq2", "under") if best < hard_below else ("apollo", "at least")
    reason = f"APOLLO's best score is {best:.3f}, {relation} {hard_below}"
    return PoolResult(pool.estimates[chosen], [Decision("ranking", None, chosen, reason)])


METHOD = PoolMethod(
    name="proq2-apollo",
    title="Baseline: ProQ2 if the models disagree, else APOLLO",
    kind="combination",
    origin="re-derived",
    citation=CITATION,
    needs=("proq2", "apollo"),
    needs_pairs=False,
    score=score,
)
