"""gauge: `gauge-single`, corrected by what the trusted models of the pool say."""

from collections.abc import Sequence

import numpy as np

from foldgauge.fitted import load_weights
from foldgauge.methods.base import Outcome, Pool, PoolMethod, PoolResult
from foldgauge.methods.features.calibration import (
    BLIND_LDDT,
    BUILT,
    SURENESS,
    WEIGHTS_FILE,
    bounded_estimate,
    bounded_values,
    calibrate,
)
from foldgauge.methods.features.pool_agreement import judged_pairs
from foldgauge.methods.features.training_record import trained_on_all_pools
from foldgauge.methods.features.witnesses import Singles, Testimony
from foldgauge_schemas.records import Estimate

SINGLE = "gauge-single"


def singles_of(outcomes: Sequence[Outcome], judged: np.ndarray) -> Singles:
    """Gather `gauge-single`'s outcomes. `judged` marks the range that is judged."""
    numbers = np.full((6, len(outcomes)), np.nan)
    errors, lddts = np.full((2, len(outcomes), len(judged)), np.nan, dtype=np.float32)
    for row, each in enumerate(outcomes):
        if isinstance(each, Estimate):
            errors[row] = each.errors
            coverage = np.isfinite(errors[row]).sum() / judged.sum()
            whole, residues = bounded_values(each, coverage)
            stated = [each.details.get(key, np.nan) for key in (BUILT, SURENESS, BLIND_LDDT)]
            numbers[:, row], lddts[row] = (*whole[:, 0], coverage, *stated), residues[1, 0]
    gdt_ts, lddt, coverages, built, sureness, blind = numbers
    return Singles(gdt_ts, lddt, coverages, built, sureness, blind, errors, lddts)


def score(pool: Pool) -> PoolResult:
    outcomes = list(pool.estimates[SINGLE])
    scored = {row: each for row, each in enumerate(outcomes) if isinstance(each, Estimate)}
    if len(scored) < 2:
        return PoolResult(outcomes)
    arrays, singles = load_weights(WEIGHTS_FILE), singles_of(outcomes, pool.target.modelled)
    heard = Testimony(judged_pairs(pool), pool.structures, singles)
    for row, each in scored.items():
        has = np.isfinite(singles.errors[row])
        whole, residues = bounded_values(each, singles.coverage[row])
        together = calibrate(arrays, "pool-whole", heard.whole[[row]])[..., 0]
        local = calibrate(arrays, "pool-residues", heard.residues(row)[has])
        # Copies tell nothing about each other, so a pool of them is judged as one model is.
        whole += heard.votes.variety * (together - whole)
        residues[..., has] += heard.votes.variety * (local - residues[..., has])
        outcomes[row] = bounded_estimate(whole, residues, singles.coverage[row], each.details)
    return PoolResult(outcomes)


METHOD = PoolMethod(
    name="gauge",
    title="gauge: gauge-single and the trusted models of the pool",
    origin="own",
    version="2",
    kind="hybrid",
    needs=(SINGLE,),
    trained_on=trained_on_all_pools,
    score=score,
)
