"""APOLLO: the mean GDT-TS to the other models, over the length of the target.

A residue's error is its mean distance to the nine best models, the model itself left out.
"""

from foldgauge.methods.base import Pool, PoolMethod, PoolResult
from foldgauge.methods.features.pool_agreement import mean_gdt_ts, pool_result, top_references


def score(pool: Pool, references: int = 9) -> PoolResult:
    errors = pool.pairs.mean_distances(top_references(pool, references))
    return pool_result(pool, mean_gdt_ts(pool), errors)


METHOD = PoolMethod(
    name="apollo",
    title="APOLLO: mean GDT-TS to the other models",
    origin="exact",
    citation="Wang, Eickholt and Cheng (2011), Bioinformatics 27, 1715-1716",
    score=score,
)
