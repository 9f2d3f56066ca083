"""ModFOLDclust: the mean TM-score to the other models.

Per residue, only models with a TM-score above 0.2 and distances of at most 3.9 Å count.
"""

import numpy as np

from foldgauge.geometry.superposition import s_score_distance
from foldgauge.methods.base import Pool, PoolMethod, PoolResult, shared
from foldgauge.methods.features.pool_agreement import pool_result

D0 = 3.9
MIN_TM_SCORE = 0.2


@shared
def scores_and_errors(pool: Pool) -> tuple[np.ndarray, np.ndarray]:
    """Return the global scores, shape (N,), and the errors in Å, shape (N, L)."""
    pairs = pool.pairs
    local = pairs.mean_s_scores(D0, pairs.tm_score > MIN_TM_SCORE, cutoff=D0)
    return pairs.mean(pairs.tm_score), s_score_distance(local, D0)


def score(pool: Pool) -> PoolResult:
    return pool_result(pool, *scores_and_errors(pool))


METHOD = PoolMethod(
    name="modfoldclust",
    title="ModFOLDclust: mean TM-score to the other models",
    origin="re-derived",
    citation="McGuffin (2007), BMC Bioinformatics 8, 345",
    score=score,
)
