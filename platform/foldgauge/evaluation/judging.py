"""Every measure of every method on every target."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from foldgauge.evaluation.fairness import KEPT_SHARE, share, worst_case
from foldgauge.evaluation.measures import (
    MIN_MODELS,
    MIN_MODELS_TO_CORRELATE,
    PER_TARGET,
    pool_measures,
)
from foldgauge.evaluation.results import Results
from foldgauge.evaluation.scores import PoolScores, direction
from foldgauge.evaluation.statistics import correlation_from_sums, weighted_sums


@dataclass(frozen=True, eq=False, kw_only=True)
class ModelResults(Results):
    """Results on whole models. `shared_models` holds each target's positions in `pool`."""

    pool: PoolScores
    shared_models: list[np.ndarray]

    def shared_pools(self) -> Iterator[tuple[str, np.ndarray]]:
        """Yield each shared target, and the positions of its shared models."""
        for t in np.flatnonzero(self.shared_targets):
            yield self.targets[t], self.shared_models[t]

    @cached_property
    def pooled_models(self) -> np.ndarray:
        """The positions of the shared models of all shared targets."""
        return np.concatenate([np.zeros(0, int), *(at for _, at in self.shared_pools())])

    @cached_property
    def _moments(self) -> np.ndarray:
        """Each shared target's sums of 1, x, y, xx, xy and yy, shape (6, T, M)."""
        sums = np.full((6, self.shared_targets.sum(), len(self.methods)), np.nan)
        if len(self.pooled_models) >= MIN_MODELS_TO_CORRELATE:
            x = self.pool.scores[self.compared].take(self.pooled_models, axis=1)
            y = self.pool.truth[None, self.pooled_models]
            # Shifting by a value that occurs keeps precision, and makes a constant exactly 0.
            x, y = x - x[:, :1], y - y[:, :1]
            starts = np.cumsum([0, *(len(at) for _, at in self.shared_pools())])[:-1]
            for total, term in zip(sums, (np.ones_like(y), x, y, x * x, x * y, y * y), strict=True):
                total[:, self.compared] = np.add.reduceat(term, starts, axis=1).T
        return sums

    def resampled(self, measure: str, draws: np.ndarray) -> np.ndarray:
        if measure != "pooled_pearson":
            return super().resampled(measure, draws)
        return correlation_from_sums(weighted_sums(draws, self._moments))

    def sign(self, measure: str) -> int:
        return direction(self.pool.yardstick) if measure == "top_true" else super().sign(measure)


def judge(pool: PoolScores, kept_share: float = KEPT_SHARE) -> ModelResults:
    """Measure each method on each target, leaving out the targets that it was trained on."""
    has = ~np.isnan(pool.scores)
    # A model that no method scored tells none of them apart.
    asked = has.any(axis=0) & np.isfinite(pool.truth)
    judged = [(t, at[asked[at]]) for t, at in pool.spans() if asked[at].sum() >= MIN_MODELS]
    shape = len(judged), len(pool.methods)
    values, worst = np.full((2, len(PER_TARGET), *shape), np.nan)
    scored, trained, covers = np.zeros(shape, int), np.zeros(shape, bool), np.zeros(shape, bool)
    shared_models = []
    for t, (_, at) in enumerate(judged):
        scores, truth = pool.scores[:, at], pool.truth[at]
        trained[t] = pool.trained_on[:, at].any(axis=1)
        usable = has[:, at] & ~trained[t, :, None]
        usable[usable.sum(axis=1) < MIN_MODELS] = False
        scored[t] = usable.sum(axis=1)
        covers[t], shared = share(usable, kept_share, MIN_MODELS)
        shared_models.append(at[shared])
        groups = [(np.flatnonzero(covers[t]), shared)] if covers[t].any() else []
        groups += [(np.array([m]), usable[m]) for m in np.flatnonzero(~covers[t] & (scored[t] > 0))]
        for methods, models in groups:
            found = pool_measures(scores[methods].compress(models, axis=1), truth[models])
            values[:, t, methods] = list(found.values())

        complete = (usable.all(axis=1) | trained[t]).all()
        worst[:, t] = values[:, t] if complete else list(worst_case(scores, truth).values())

    worst[:, trained] = np.nan
    if direction(pool.yardstick) < 0:
        for table in (values, worst):
            table[PER_TARGET.index("top_true")] *= -1
            # Higher is better in every score, so none is on the scale of a distance.
            table[PER_TARGET.index("absolute_error")] = np.nan
    compared, shared_targets = share(covers.T, kept_share, 1)
    return ModelResults(
        methods=pool.methods,
        targets=[target for target, _ in judged],
        sizes=np.array([len(at) for _, at in judged], int),
        weights=np.ones(len(judged)),
        values=dict(zip(PER_TARGET, values, strict=True)),
        worst=dict(zip(PER_TARGET, worst, strict=True)),
        scored=scored,
        trained_on=trained,
        covers=covers,
        compared=compared,
        shared_targets=shared_targets,
        pool=pool,
        shared_models=shared_models,
    )
