"""MULTICOM-CONSTRUCT of CASP10: QApro globally, and SMOQ with profiles and SOV per residue."""

import numpy as np

from foldgauge.methods.base import CannotScore, Model, Pool, PoolMethod, PoolResult
from foldgauge.methods.combined.qapro import weighted_gdt_ts
from foldgauge.methods.features import smoq
from foldgauge.methods.features.training_record import trained_on_modern_pools
from foldgauge_schemas.records import Estimate, Structure

NAME = "multicom-construct"


def score(pool: Pool) -> PoolResult:
    scores = weighted_gdt_ts(pool)
    earlier = pool.estimates.get(NAME) or [CannotScore("not run")] * len(scores)
    errors = (
        known.errors if isinstance(known, Estimate) else _errors(pool, name, structure)
        for known, name, structure in zip(earlier, pool.names, pool.structures, strict=True)
    )
    return PoolResult([Estimate(s, errors=e) for s, e in zip(scores, errors, strict=True)])


def _errors(pool: Pool, name: str, structure: Structure) -> np.ndarray | None:
    model = Model(target=pool.target, prediction=pool.predicted, name=name, structure=structure)
    try:
        return smoq.estimate(smoq.PROFILE_AND_SOV, model).errors
    except CannotScore:
        return None  # ModelEvaluator failed for the same cause, and has reported it.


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
    needs_sequence=True,
    trained_on=trained_on_modern_pools,
    score=score,
)
