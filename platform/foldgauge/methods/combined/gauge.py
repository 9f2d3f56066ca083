"""gauge: `gauge-single`, corrected by what the trusted models of the pool say."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from foldgauge.fitted import load_weights
from foldgauge.geometry.pairs import Panel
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
from foldgauge.methods.features.panel import choose_panel
from foldgauge.methods.features.pool_agreement import judged_pairs
from foldgauge.methods.features.training_record import trained_on_all_pools
from foldgauge.methods.features.witnesses import Singles, Testimony
from foldgauge_schemas.records import Estimate, Target

SINGLE = "gauge-single"
_RESIDUES_AT_ONCE = 4096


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
    together = calibrate(arrays, "pool-whole", heard.whole[list(scored)]).transpose(2, 0, 1)
    local = _residues(arrays, heard, singles, np.array(list(scored)))
    for (row, each), pooled, own in zip(scored.items(), together, local, strict=True):
        has = np.isfinite(singles.errors[row])
        whole, residues = bounded_values(each, singles.coverage[row])
        # Copies tell nothing about each other, so a pool of them is judged as one model is.
        whole += heard.votes.variety * (pooled - whole)
        residues[..., has] += heard.votes.variety * (own - residues[..., has])
        outcomes[row] = bounded_estimate(whole, residues, singles.coverage[row], each.details)
    return PoolResult(outcomes)


def _residues(
    arrays: Mapping[str, np.ndarray], heard: Testimony, singles: Singles, rows: np.ndarray
) -> Iterator[np.ndarray]:
    """Yield what the pool says of the residues that each model has, shape (2, 3, n)."""
    step = _RESIDUES_AT_ONCE // singles.errors.shape[1] + 1
    for some in np.split(rows, range(step, len(rows), step)):
        has = np.isfinite(singles.errors[some])
        values = calibrate(arrays, "pool-residues", heard.residues(some)[has])
        yield from np.split(values, has.sum(axis=1).cumsum()[:-1], axis=2)


def _choose_panel(target: Target, ca: np.ndarray, needs: Mapping[str, Sequence[Outcome]]) -> Panel:
    return choose_panel(ca, singles_of(needs[SINGLE], target.modelled))


METHOD = PoolMethod(
    name="gauge",
    title="gauge: gauge-single and the trusted models of the pool",
    origin="own",
    version="3",
    kind="hybrid",
    needs=(SINGLE,),
    trained_on=trained_on_all_pools,
    score=score,
    choose_panel=_choose_panel,
)
