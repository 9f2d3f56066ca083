"""MULTICOM-REFINE of CASP10: APOLLO globally, and distances to 20 reference models locally.

The references are APOLLO's top 19 and SPICKER's model. A model is not its own reference, and
SPICKER's counts once if it is among the 19.
"""

from foldgauge.geometry.spicker import spicker_model
from foldgauge.methods.base import Pool, PoolMethod, PoolResult
from foldgauge.methods.features.pool_agreement import mean_gdt_ts, pool_result, top_references


def score(pool: Pool, references: int = 19) -> PoolResult:
    pairs = pool.pairs
    chosen = top_references(pool, references)
    chosen[spicker_model(pairs.ca[pairs.references], pairs.rmsd[pairs.references])] = True
    return pool_result(pool, mean_gdt_ts(pool), pairs.mean_distances(chosen))


METHOD = PoolMethod(
    name="multicom-refine",
    title="MULTICOM-REFINE: APOLLO, with errors from its top 19 models and SPICKER's",
    origin="re-derived",
    citation="Cao, Wang and Cheng (2014), BMC Struct. Biol. 14, 13",
    same_score_as="apollo",
    score=score,
)
