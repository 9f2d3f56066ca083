"""Every measure of every method on every target."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from foldgauge.evaluation.fairness import DEFAULT, GapRule, worst_case
from foldgauge.evaluation.measures import (
    MIN_MODELS,
    MIN_MODELS_TO_CORRELATE,
    PER_TARGET,
    pool_measures,
)
from foldgauge.evaluation.reader import NotAvailable
from foldgauge.evaluation.results import Results
from foldgauge.evaluation.scores import PoolScores, direction
from foldgauge.evaluation.statistics import correlation_from_sums, weighted_sums
from foldgauge.evaluation.trials import Trial


@dataclass(frozen=True, eq=False, kw_only=True)
class _PoolTrial(Trial):
    """The models at the positions `at` of a pool."""

    pool: PoolScores
    at: np.ndarray

    @property
    def measures(self) -> tuple[str, ...]:
        return PER_TARGET

    def measure(self, methods: np.ndarray, models: np.ndarray) -> np.ndarray:
        at = self.at[models]
        scores = self.pool.scores.take(at, axis=1)[methods]
        return self._as_shown(pool_measures(scores, self.pool.truth[at]))

    def worst(self) -> np.ndarray:
        return self._as_shown(worst_case(self.pool.scores[:, self.at], self.pool.truth[self.at]))

    def _as_shown(self, found: dict[str, np.ndarray]) -> np.ndarray:
        if direction(self.pool.yardstick) < 0:
            found["top_true"] *= -1
            # Higher is better in every score, so none is on the scale of a distance.
            found["absolute_error"] *= np.nan
        return np.array(list(found.values()))


class ModelResults(Results):
    """Results on whole models."""

    def __init__(self, pool: PoolScores, trials: Sequence[_PoolTrial], rule: GapRule) -> None:
        proteins = np.array([pool.proteins.get(trial.target, trial.target) for trial in trials])
        super().__init__(pool.methods, trials, proteins, rule)
        self.pool = pool
        self._positions = [t.at[mask] for t, mask in zip(trials, self.model_masks, strict=True)]

    def shared_pools(self) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
        """Yield each shared target, the positions of its models, and the scores that count."""
        for t in np.flatnonzero(self.shared_targets):
            at = self._positions[t]
            scores = np.where(self.counted[t, :, None], self.pool.scores.take(at, axis=1), np.nan)
            yield self.targets[t], at, scores

    @cached_property
    def pooled(self) -> tuple[np.ndarray, np.ndarray]:
        """The scores (M, n) of `shared_pools` end to end, and their truth (n,)."""
        pools = list(self.shared_pools())
        at = np.concatenate([np.zeros(0, int), *(at for _, at, _ in pools)])
        scores = np.hstack([np.zeros((len(self.methods), 0)), *(found for *_, found in pools)])
        return scores, self.pool.truth[at]

    @cached_property
    def _moments(self) -> np.ndarray:
        """Each shared target's sums of 1, x, y, xx, xy and yy, shape (6, T, M)."""
        scores, truth = self.pooled
        if not len(truth):
            return np.zeros((6, 0, len(self.methods)))
        has = ~np.isnan(scores)
        # Shifting by a value that occurs keeps precision, and makes a constant exactly 0.
        first = has.argmax(axis=1)[:, None]
        x = np.where(has, scores - np.take_along_axis(scores, first, axis=1), 0)
        y = has * (truth - truth[first])
        sizes = [len(self._positions[t]) for t in np.flatnonzero(self.shared_targets)]
        starts, terms = np.cumsum([0, *sizes[:-1]]), (1.0 * has, x, y, x * x, x * y, y * y)
        sums = np.array([np.add.reduceat(term, starts, axis=1).T for term in terms])
        return np.where(has.sum(axis=1) >= MIN_MODELS_TO_CORRELATE, sums, np.nan)

    def resampled(self, measure: str, draws: np.ndarray) -> np.ndarray:
        if measure != "pooled_pearson":
            return super().resampled(measure, draws)
        return correlation_from_sums(weighted_sums(draws, self._moments))

    def sign(self, measure: str) -> int:
        return direction(self.pool.yardstick) if measure == "top_true" else super().sign(measure)


def judge(pool: PoolScores, rule: GapRule = DEFAULT) -> ModelResults:
    """Measure each method on each target, leaving out the targets that it was trained on."""
    has = ~np.isnan(pool.scores)
    # A model that no method scored tells none of them apart.
    asked = has.any(axis=0) & np.isfinite(pool.truth)
    trials = []
    for target, span in pool.spans():
        if len(at := span[asked[span]]) >= MIN_MODELS:
            usable, trained = has.take(at, axis=1), pool.trained_on.take(at, axis=1).any(axis=1)
            usable[trained | (usable.sum(axis=1) < MIN_MODELS)] = False
            trials.append(
                _PoolTrial(
                    target=target,
                    shares=usable,
                    trained_on=trained,
                    fewest=MIN_MODELS,
                    pool=pool,
                    at=at,
                )
            )
    if not trials:
        raise NotAvailable(
            "No target has true scores for two of its scored models. Add natives and "
            "`foldgauge run PATH` again, or load them with `foldgauge import-scores FILE`."
        )
    return ModelResults(pool, trials, rule)
