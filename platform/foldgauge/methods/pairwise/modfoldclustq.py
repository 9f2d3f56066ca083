"""ModFOLDclustQ: the mean Q-score to the other models.

Q is averaged over all residue pairs of the target, so a partial model is penalised. A residue's
mean Q becomes Å as ModFOLDclust's S-score does.
"""

import numpy as np

from foldgauge.geometry.q_score import mean_residue_q
from foldgauge.geometry.superposition import s_score_distance
from foldgauge.methods.base import Pool, PoolMethod, PoolResult, shared
from foldgauge.methods.features.pool_agreement import pool_result
from foldgauge.methods.pairwise.modfoldclust import D0


@shared
def residue_q(pool: Pool) -> np.ndarray:
    """Return each residue's mean Q-score, shape (N, L)."""
    return mean_residue_q(pool.pairs.ca, pool.pairs.references)


def score(pool: Pool) -> PoolResult:
    local = residue_q(pool)
    return pool_result(pool, local.mean(axis=1), s_score_distance(local, D0))


METHOD = PoolMethod(
    name="modfoldclustq",
    title="ModFOLDclustQ: mean Q-score to the other models",
    origin="re-derived",
    citation="McGuffin and Roche (2010), Bioinformatics 26, 182-188",
    score=score,
)
