"""The mean QS-global of a complex to the other models: the baseline of CASP for interfaces."""

from foldgauge.methods.base import Pool, PoolMethod, PoolResult
from foldgauge_schemas.records import Estimate


def score(pool: Pool) -> PoolResult:
    pairs = pool.complex_pairs
    means = pairs.mean(pairs.qs_global).tolist()
    return PoolResult([Estimate(mean, interface_score=mean) for mean in means])


METHOD = PoolMethod(
    name="consensus-qs",
    title="Mean QS-score to the other models of a complex",
    origin="exact",
    citation="Studer, Tauriello and Schwede (2023), Proteins 91, 1850-1860",
    judges="complexes",
    score=score,
)
