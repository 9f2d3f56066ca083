"""Pcons: the mean S-score, with d0 = sqrt 5 Å, to the other models.

The original runs its own search for the best LGscore. This takes the fit with the best S-score
among those of the TM-score search, and compares all pairs, also those of one server.
"""

from foldgauge.geometry.pair_search import PCONS_D0, S_FIT
from foldgauge.geometry.superposition import s_score_distance
from foldgauge.methods.base import Pool, PoolMethod, PoolResult
from foldgauge.methods.features.pool_agreement import pool_result


def score(pool: Pool, d0: float = PCONS_D0) -> PoolResult:
    """Another `d0` is applied to the same fits."""
    pairs = pool.pairs
    local = pairs.mean_s_scores(d0, fit=S_FIT)
    scores = pairs.mean(pairs.s_score) if d0 == PCONS_D0 else local.mean(axis=1)
    return pool_result(pool, scores, s_score_distance(local, d0))


METHOD = PoolMethod(
    name="pcons",
    title="Pcons: mean S-score to the other models",
    origin="re-derived",
    citation="Wallner and Elofsson (2006), Protein Sci. 15, 900-913",
    score=score,
)
