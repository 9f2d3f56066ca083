"""MULTICOM-CONSTRUCT of CASP10: QApro globally, and SMOQ with profiles and SOV per residue."""

from functools import partial

from foldgauge.methods.base import Outcome, Pool, PoolMethod, PoolResult, TryAgain
from foldgauge.methods.combined.qapro import weighted_gdt_ts
from foldgauge.methods.features import smoq
from foldgauge.methods.features.training_record import trained_on_modern_pools
from foldgauge_schemas.records import Estimate

NAME = "multicom-construct"


def score(pool: Pool) -> PoolResult:
    outcomes: list[Outcome] = []
    for whole, alone in zip(weighted_gdt_ts(pool), pool.estimates[NAME], strict=True):
        # Where there are no errors, ModelEvaluator failed for the same cause and has reported it.
        errors = alone.errors if isinstance(alone, Estimate) else None
        outcomes.append(alone if isinstance(alone, TryAgain) else Estimate(whole, errors=errors))
    return PoolResult(outcomes)


METHOD = PoolMethod(
    name=NAME,
    title="MULTICOM-CONSTRUCT: QApro, with a per-residue SVM on profile and SOV",
    origin="re-derived",
    citation=smoq.CITATION,
    version="2",
    same_score_as="qapro",
    kind="hybrid",
    needs=("modelevaluator",),
    remembers=True,
    each_model=partial(smoq.estimate, smoq.PROFILE_AND_SOV),
    needs_sequence=True,
    trained_on=trained_on_modern_pools,
    score=score,
)
