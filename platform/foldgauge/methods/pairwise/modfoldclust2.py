"""ModFOLDclust2: the mean of ModFOLDclust and ModFOLDclustQ.

The errors are ModFOLDclust's alone, as the method was run in CASP11.
"""

from foldgauge.methods.base import Pool, PoolMethod, PoolResult
from foldgauge.methods.features.pool_agreement import pool_result
from foldgauge.methods.pairwise.modfoldclust import scores_and_errors
from foldgauge.methods.pairwise.modfoldclustq import residue_q


def score(pool: Pool) -> PoolResult:
    mean_tm_scores, errors = scores_and_errors(pool)
    return pool_result(pool, (mean_tm_scores + residue_q(pool).mean(axis=1)) / 2, errors)


METHOD = PoolMethod(
    name="modfoldclust2",
    title="ModFOLDclust2: mean of ModFOLDclust and ModFOLDclustQ",
    origin="re-derived",
    citation="McGuffin and Roche (2010), Bioinformatics 26, 182-188",
    score=score,
)
