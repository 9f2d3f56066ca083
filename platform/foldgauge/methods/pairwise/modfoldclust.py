"""ModFOLDclust: the mean TM-score to the other models.

Per residue, only models with a TM-score above 0.2 and distances of at most 3.9 Å count.
"""

import numpy as np

from foldgauge.geometry.superposition import s_score_distance
from foldgauge.methods.base import Pool, PoolMethod, PoolResult, shared
from foldgauge.methods.features.pool_agreement import pool_result

D0 = 3.9
MIN_TM_SCORE = 0.2


def _scores_and_errors(pool: Pool, d0: float, min_tm_score: float) -> tuple[np.ndarray, np.ndarray]:
    """Return the global scores, shape (N,), and the errors in Å, shape (N, L)."""
    pairs = pool.pairs
    local = pairs.mean_s_scores(d0, pairs.tm_score > min_tm_score, cutoff=d0)
    return pairs.mean(pairs.tm_score), s_score_distance(local, d0)


@shared
def scores_and_errors(pool: Pool) -> tuple[np.ndarray, np.ndarray]:
    """The same with the paper's values, which ModFOLDclust2 shares."""
    return _scores_and_errors(pool, D0, MIN_TM_SCORE)


def score(pool: Pool, d0: float = D0, min_tm_score: float = MIN_TM_SCORE) -> PoolResult:
    if (d0, min_tm_score) == (D0, MIN_TM_SCORE):
        return pool_result(pool, *scores_and_errors(pool))
    return pool_result(pool, *_scores_and_errors(pool, d0, min_tm_score))


METHOD = PoolMethod(
    name="modfoldclust",
    title="ModFOLDclust: mean TM-score to the other models",
    origin="re-derived",
    citation="McGuffin (2007), BMC Bioinformatics 8, 345",
    score=score,
)
