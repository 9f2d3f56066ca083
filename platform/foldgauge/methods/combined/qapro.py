"""QApro: the mean GDT-TS to the models of the pool, each weighted by its ModelEvaluator score.

As in the paper's formula, the sums include the model itself.
"""

import numpy as np

from foldgauge.methods.base import CannotScore, Pool, PoolMethod, PoolResult
from foldgauge.methods.features.smoq import CITATION
from foldgauge.methods.features.training_record import trained_on_modern_pools
from foldgauge_schemas.records import Estimate


def weighted_gdt_ts(pool: Pool) -> list[float]:
    """Return each model's score. One that ModelEvaluator failed on has the mean weight."""
    pairs, weights = pool.pairs, pool.scores("modelevaluator")
    if np.isnan(weights).all():
        raise CannotScore(f"modelevaluator could not run ({pool.estimates['modelevaluator'][0]})")
    weights = np.maximum(np.where(np.isnan(weights), np.nanmean(weights), weights), 1e-9)
    # Among a sample of references, the model itself stands for no more than one of the pool.
    own = weights * len(pairs.references) / len(weights)
    own /= own + pairs.others @ weights[pairs.references]
    to_itself = np.isfinite(pairs.ca[:, :, 0]).mean(axis=1)
    to_others = pairs.mean(pairs.gdt_ts, weights[pairs.references])
    scores: list[float] = (own * to_itself + (1 - own) * to_others).tolist()
    return scores


def score(pool: Pool) -> PoolResult:
    return PoolResult([Estimate(value) for value in weighted_gdt_ts(pool)])


METHOD = PoolMethod(
    name="qapro",
    title="QApro: pairwise GDT-TS weighted by ModelEvaluator",
    origin="re-derived",
    citation=CITATION,
    version="2",
    kind="hybrid",
    needs=("modelevaluator",),
    trained_on=trained_on_modern_pools,
    score=score,
)
