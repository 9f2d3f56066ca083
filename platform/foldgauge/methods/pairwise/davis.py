"""DAVIS-QAconsensus, the baseline of CASP's organisers.

The original takes GDT-TS from LGA. This takes it from the TM-score search, so its global score
equals APOLLO's. A residue's error is its mean distance to all the other models.
"""

from foldgauge.methods.base import Pool, PoolMethod, PoolResult
from foldgauge.methods.features.pool_agreement import mean_gdt_ts, pool_result


def score(pool: Pool) -> PoolResult:
    return pool_result(pool, mean_gdt_ts(pool), pool.pairs.mean_distances())


METHOD = PoolMethod(
    name="davis",
    title="DAVIS-QAconsensus: mean GDT-TS, and mean distance, to all other models",
    origin="re-derived",
    citation="Kryshtafovych et al. (2014), Proteins 82 (S2), 112-126",
    same_score_as="apollo",
    score=score,
)
