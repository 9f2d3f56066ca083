"""Scores each family of complexes with lines fitted without it, and fits the intervals."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from foldgauge.methods.applying import protein_targets
from foldgauge.methods.base import Outcome, Pool
from foldgauge.methods.complexes import gauge, gauge_single
from foldgauge.methods.features.complex_combiner import log_odds
from foldgauge.methods.features.training_record import sketches
from foldgauge_schemas.records import Estimate
from training.complexes.combiner import MEASURES, Lines, fit_lines, log_errors, pool_weights
from training.complexes.lines import fit_bounds
from training.complexes.pools import RealPool

STAGES = {"single": "gauge-single", "pool": "gauge"}
_RESIDUE_STEP = 7


@dataclass(frozen=True, eq=False)
class Scored:
    """A pool, and the estimates of both methods by stage."""

    pool: RealPool
    estimates: Mapping[str, Sequence[Estimate]]


def as_pool(pool: RealPool, estimates: Mapping[str, Sequence[Outcome]]) -> Pool:
    """Return a pool as methods see it."""
    return Pool(
        target=pool.target,
        names=[model.name for model in pool.models],
        structures=[model.structure for model in pool.models],
        complex_table=pool.pairs,
        estimates=estimates,
    )


def score(lines: Lines, pool: RealPool) -> Scored:
    """Run both methods, as `rank` would with these lines."""
    singles = [gauge_single.estimate(lines, seen) for seen in pool.evidence]
    outcomes = gauge.score_with(lines, as_pool(pool, {STAGES["single"]: singles})).outcomes
    return Scored(
        pool, {"single": singles, "pool": [o for o in outcomes if isinstance(o, Estimate)]}
    )


def _examples(scored: Scored, stage: str, name: str) -> tuple[np.ndarray, np.ndarray]:
    """Return the predicted and the true values of one line, on its own scale."""
    estimates, pool = scored.estimates[stage], scored.pool
    if name == "error":
        predicted = np.log1p(np.hstack([np.asarray(each.errors) for each in estimates]))
        true = np.hstack([log_errors(truth) for truth in pool.truths])
        return predicted[::_RESIDUE_STEP], true[::_RESIDUE_STEP]
    values = [each.score if name == "fold" else each.interface_score for each in estimates]
    return log_odds(np.array(values, dtype=float)), log_odds(pool.true(MEASURES[name]))


def _bounds(scored: Sequence[Scored]) -> Lines:
    weights, bounds = pool_weights([each.pool for each in scored]), {}
    for stage in STAGES:
        for name in (*MEASURES, "error"):
            values, truths = zip(*(_examples(each, stage, name) for each in scored), strict=True)
            sizes = list(map(len, values))
            shares = np.repeat(weights / sizes, sizes)
            bounds[f"{stage}-{name}-bounds"] = fit_bounds(
                np.hstack(values), np.hstack(truths), shares
            )
    return bounds


class Fits:
    """The lines without each family, and with all. No model of AlphaFold 3 is fitted on."""

    def __init__(self, pools: Sequence[RealPool]) -> None:
        self._pools = pools
        self._usable = [part for pool in pools if (part := pool.to_fit_on()).models]
        self._lines = {
            family: fit_lines([pool for pool in self._usable if pool.family != family])
            for family in {None, *(pool.family for pool in self._usable)}
        }
        self._trials = [score(self._lines[pool.family], pool) for pool in self._usable]

    def arrays(self, without: str | None = None) -> Lines:
        """Return the lines, with intervals from the errors made on families that were left out."""
        trials = [each for each in self._trials if each.pool.family != without]
        return self._lines.get(without, self._lines[None]) | _bounds(trials)

    def shipped(self) -> Lines:
        """Return what is fitted on all, and the record of the proteins that it has seen."""
        proteins = {
            p.sequence for pool in self._usable for p in protein_targets(pool.target).values()
        }
        words, sizes = sketches(sorted(proteins))
        return self.arrays() | {"words": words, "sizes": sizes}

    def held_out(self) -> Iterator[Scored]:
        """Score all models of each pool, AlphaFold 3's too, without its family."""
        for pool in self._pools:
            yield score(self.arrays(without=pool.family), pool)
