"""The mean TM-score of a complex to the other models, each over the length of the other.

This is PSBench's PSS, with residues paired by sequence, where US-align would ignore it.
"""

from foldgauge.methods.base import Pool, PoolMethod, PoolResult
from foldgauge_schemas.records import Estimate


def score(pool: Pool) -> PoolResult:
    pairs = pool.complex_pairs
    means = pairs.mean(pairs.tm_score).tolist()
    return PoolResult([Estimate(mean, interface_score=mean) for mean in means])


METHOD = PoolMethod(
    name="consensus-tm",
    title="Mean TM-score to the other models of a complex",
    origin="re-derived",
    citation="Roy, Liu, Giri, Guo and Cheng (2023), Proteins 91, 1889-1902",
    judges="complexes",
    score=score,
)
