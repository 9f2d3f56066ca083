"""gauge on a complex: `gauge-single`, corrected by what the trusted models of the pool say."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from foldgauge.fitted import load_weights
from foldgauge.geometry.complex_pairs import ComplexPairs
from foldgauge.geometry.contacts import PreparedComplex
from foldgauge.methods.base import Outcome, Pool, PoolResult
from foldgauge.methods.combined import gauge as of_chains
from foldgauge.methods.complexes.gauge_single import BELIEF, COVERAGE, IF_ORDINARY, JOINED, LARGEST
from foldgauge.methods.features.complex_combiner import (
    WEIGHTS_FILE,
    Arrays,
    Combiner,
    as_parts,
    assembly,
    interval_details,
    log_odds,
)
from foldgauge.methods.features.complex_record import trained_on
from foldgauge.methods.features.complex_witnesses import Jury, Testimony, count_votes
from foldgauge.methods.features.interface_evidence import COLUMNS, layout_of
from foldgauge.network import logit, sigmoid
from foldgauge_schemas.records import Estimate

_PART_WORTH = 2.0
"""The log-odds between an interface that all witnesses have, and one that none has."""


class Hearing:
    """The inputs of the lines for N whole models. They are NaN where `gauge-single` failed.

    Each input is a difference from what `gauge-single` said, and shrinks with the pool's variety.
    So copies of one model are judged as that model alone is.
    """

    def __init__(self, arrays: Arrays, pairs: ComplexPairs, singles: Sequence[Outcome]) -> None:
        known = [
            {"fold": s.score, "interface": s.interface_score, **s.details}
            if isinstance(s, Estimate)
            else {}
            for s in singles
        ]

        def column(name: str) -> np.ndarray:
            return np.array([each.get(name) for each in known], dtype=float)

        self.fold, self.joined, self.coverage = map(column, ("fold", JOINED, COVERAGE))
        self._alone, self._largest = column("interface"), column(LARGEST)
        self.interface = self._with_silence_doubted(arrays, column(BELIEF), column(IF_ORDINARY))
        self._pairs, self.votes = pairs, count_votes(pairs, self.interface)

    def _with_silence_doubted(
        self, arrays: Arrays, beliefs: np.ndarray, if_ordinary: np.ndarray
    ) -> np.ndarray:
        """Give a model that states no confidence the pool's usual one, where that lowers it.

        Otherwise, among models that admit their doubt, the silent and the boastful would win.
        """
        if not (stating := np.isfinite(beliefs)).any():
            return self._alone
        worth = arrays["single-interface"][COLUMNS.index("belief")]
        doubt = worth * min(float(np.median(beliefs[stating])), 0)
        odds = log_odds(if_ordinary / np.maximum(self.joined, 1e-9)) + doubt
        lowered = np.fmin(self._alone, self.joined * sigmoid(odds))
        return np.asarray(self._alone + min(3 * stating.mean(), 1) * (lowered - self._alone))

    def _vouched(self, scores: np.ndarray, alike: np.ndarray) -> np.ndarray:
        """A model is one of its own witnesses, so a good one among bad ones keeps its place."""
        theirs = np.nan_to_num(scores[self._pairs.references])
        return np.asarray(self.votes.own * scores + (self.votes.trusted * alike) @ theirs)

    def interface_inputs(self) -> np.ndarray:
        """Return the inputs of the correction of DockQ-wave, shape (N, k)."""
        alike, alone = self._pairs.qs_global, logit(self.interface)
        vouched = logit(self._vouched(self.interface, alike))
        return np.asarray(np.c_[vouched - alone, self._agreement(alike) - 0.5])

    def fold_inputs(self, combiner: Combiner) -> np.ndarray:
        """Return the same for TM-score, which follows the corrected interface scores."""
        alike, scores = self._pairs.tm_score, (self._alone, self._interfaces(combiner))
        vouched = logit(self._vouched(self.fold, alike)) - logit(self.fold)
        before, after = (logit(assembly(self._largest, each)) for each in scores)
        return np.asarray(np.c_[vouched, after - before, self._agreement(alike) - 0.7])

    def _agreement(self, alike: np.ndarray) -> np.ndarray:
        return np.asarray((self.votes.plain * alike).sum(axis=1))

    def _corrected(self, alone: np.ndarray, ceiling: np.ndarray, change: np.ndarray) -> np.ndarray:
        """Add a line's values to the log-odds of scores, each a share of the most it can be."""
        share = log_odds(alone / np.maximum(ceiling, 1e-9)) + self.votes.variety * change
        return np.asarray(ceiling * sigmoid(share))

    def _interfaces(self, combiner: Combiner) -> np.ndarray:
        change = combiner.line("interface", self.interface_inputs())
        return self._corrected(self.interface, self.joined, change)

    def scores(self, combiner: Combiner) -> np.ndarray:
        """Return each model's TM-score and DockQ-wave, shape (N, 2)."""
        change = combiner.line("fold", self.fold_inputs(combiner))
        folds = self._corrected(self.fold, self.coverage, change)
        return np.column_stack([folds, self._interfaces(combiner)])


@dataclass(frozen=True, eq=False)
class Case:
    """One model before the jury: its estimate alone, and its new scores as a whole."""

    alone: Estimate
    heard: Testimony
    fold: float
    interface: float

    def error_inputs(self) -> np.ndarray:
        """Return the inputs of the line of errors, shape (L, k)."""
        alone, doubt = np.log1p(np.asarray(self.alone.errors)), 1 - self.fold
        apart = np.where(np.isnan(self.heard.distances), alone, self.heard.distances)
        return np.column_stack([alone, apart, np.full(len(alone), doubt), doubt * apart])

    def chance_inputs(self) -> np.ndarray:
        """Return the inputs of the line of interface chances, shape (L, k)."""
        alone = np.asarray(self.alone.interface_chances)
        seen = np.where(np.isnan(self.heard.in_interface), alone, self.heard.in_interface)
        change = logit(np.array([self.interface, self.alone.interface_score])) @ [1, -1]
        return np.column_stack([log_odds(alone), seen, np.full(len(alone), change)])


def _parts(case: Case, interfaces: np.ndarray, shares: np.ndarray, variety: float) -> np.ndarray:
    """Rank the interfaces by their witnesses, and move them all to add up to the whole."""
    odds = log_odds(np.array([case.alone.parts[a, b] for a, b in interfaces.tolist()]))
    odds = odds + variety * _PART_WORTH * case.heard.interfaces[tuple(interfaces.T)]
    shifts = np.linspace(-15, 15, 601)
    means = case.alone.details[JOINED] * sigmoid(odds + shifts[:, None]) @ shares
    return sigmoid(odds + np.interp(case.interface, means, shifts))


def score_with(arrays: Arrays, pool: Pool) -> PoolResult:
    """Score a pool with the given lines."""
    outcomes = list(pool.estimates[of_chains.SINGLE])
    scored = {row: each for row, each in enumerate(outcomes) if isinstance(each, Estimate)}
    if len(scored) < 2:
        return PoolResult(outcomes)
    combiner, hearing = Combiner(arrays, "pool"), Hearing(arrays, pool.complex_pairs, outcomes)
    scores, lone = hearing.scores(combiner), Combiner(arrays, "single")
    jury, variety = Jury(pool.complex_pairs, hearing.votes, pool.structures), hearing.votes.variety

    def mixed(together: np.ndarray, alone: object) -> np.ndarray:
        return np.asarray(variety * together + (1 - variety) * np.asarray(alone))

    for row, alone in scored.items():
        model = PreparedComplex(pool.structures[row])
        layout = layout_of(model, pool.target)
        case = Case(alone, jury.hear(row, model), *scores[row].tolist())
        fold, interface = (
            np.r_[score, mixed(*(c.scores(name, score)[1:] for c in (combiner, lone)))]
            for name, score in (("fold", case.fold), ("interface", case.interface))
        )
        errors = combiner.errors(case.error_inputs()).astype(np.float32)
        chances = sigmoid(combiner.line("chance", case.chance_inputs()))
        parts = _parts(case, layout.interfaces, layout.shares, variety)
        outcomes[row] = Estimate(
            case.fold,
            errors=mixed(errors[0], alone.errors),
            error_bounds=mixed(errors[1:], alone.error_bounds),
            details={**alone.details, **interval_details(fold, interface)},
            interface_score=case.interface,
            parts={**alone.parts, **as_parts(layout.interfaces, parts)},
            interface_chances=mixed(chances, alone.interface_chances),
        )
    return PoolResult(outcomes)


def score(pool: Pool) -> PoolResult:
    return score_with(load_weights(WEIGHTS_FILE), pool)


METHOD = replace(
    of_chains.METHOD, judges="complexes", version="1", trained_on=trained_on, score=score
)
