"""QApro: the mean GDT-TS to the other models, each weighted by its ModelEvaluator score.

The paper's sums include the model itself. Here they do not, so equal weights give APOLLO.
"""

import numpy as np

from foldgauge.methods.base import CannotScore, Pool, PoolMethod, PoolResult
from foldgauge.methods.features.smoq import CITATION
from foldgauge.methods.features.training_record import trained_on
from foldgauge_schemas.records import Estimate


def weighted_gdt_ts(pool: Pool) -> list[float]:
    """Return each model's score. One that ModelEvaluator failed on has the mean weight."""
    pairs, weights = pool.pairs, pool.scores("modelevaluator")
    if np.isnan(weights).all():
        raise CannotScore(f"modelevaluator could not run ({pool.estimates['modelevaluator'][0]})")
    weights = np.maximum(np.where(np.isnan(weights), np.nanmean(weights), weights), 1e-9)
    scores: list[float] = pairs.mean(pairs.gdt_ts, weights[pairs.references]).tolist()
    return scores


def score(pool: Pool) -> PoolResult:
    return PoolResult([Estimate(value) for value in weighted_gdt_ts(pool)])


METHOD = PoolMethod(
    name="qapro",
    title="QApro: pairwise GDT-TS weighted by ModelEvaluator",
    origin="re-derived",
    citation=CITATION,
    kind="hybrid",
    needs=("modelevaluator",),
    trained_on=trained_on,
    score=score,
)
