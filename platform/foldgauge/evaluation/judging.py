"""Every measure of every method on every target, and the leaderboard that follows."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from foldgauge.evaluation.fairness import KEPT_SHARE, fair_ranks, share, worst_case
from foldgauge.evaluation.measures import (
    MEASURES,
    MIN_MODELS,
    PER_TARGET,
    known_mean,
    pearson,
    pool_measures,
)
from foldgauge.evaluation.scores import PoolScores, direction


@dataclass(frozen=True, eq=False)
class Verdicts:
    """M methods on T targets. Arrays have shape (T, M) unless stated.

    Attributes
    ----------
    values, worst : dict of ndarray
        Each of `PER_TARGET` as measured, and with every gap counted against the method.
    scored : ndarray of int
        Models that the method scored, of the target's `sizes` (T,).
    covers : ndarray of bool
        Its values are on the target's `shared_models`, so they can be set against others'.
    compared : ndarray of bool, shape (M,)
        The methods that all cover the `shared_targets` (T,).
    """

    pool: PoolScores
    targets: list[str]
    sizes: np.ndarray
    shared_models: list[np.ndarray]
    values: dict[str, np.ndarray]
    worst: dict[str, np.ndarray]
    scored: np.ndarray
    trained_on: np.ndarray
    covers: np.ndarray
    compared: np.ndarray
    shared_targets: np.ndarray

    def comparable(self, measure: str) -> np.ndarray:
        """Return a measure where methods cover a target, else NaN."""
        return np.where(self.covers, self.values[measure], np.nan)

    def shared(self, measure: str) -> np.ndarray:
        """Return a measure on the shared targets only; NaN for methods that are not compared."""
        return np.where(self.compared, self.values[measure][self.shared_targets], np.nan)

    @property
    def pooled_models(self) -> np.ndarray:
        """The positions in `pool` of the shared models of the shared targets."""
        kept = [self.shared_models[t] for t in np.flatnonzero(self.shared_targets)]
        return np.concatenate([np.zeros(0, int), *kept])

    def mean(self, measure: str) -> np.ndarray:
        """Return each method's figure on the shared targets, shape (M,)."""
        if measure != "pooled_pearson":
            return known_mean(self.shared(measure))
        figures, models = np.full(len(self.compared), np.nan), self.pooled_models
        if len(models) > MIN_MODELS and np.ptp(truth := self.pool.truth[models]) > 0:
            figures[self.compared] = pearson(self.pool.scores[self.compared][:, models], truth)
        return figures

    def sign(self, measure: str) -> int:
        """Return 1 if higher is better, else -1."""
        return direction(self.pool.yardstick) if measure == "top_true" else MEASURES[measure].sign

    @property
    def gaps(self) -> np.ndarray:
        """How many models each method skipped, of those that it could be judged on."""
        gaps: np.ndarray = ((self.sizes[:, None] - self.scored) * ~self.trained_on).sum(axis=0)
        return gaps

    def ranks(self, measure: str, figures: np.ndarray | None = None) -> np.ndarray:
        """Rank methods on a measure, or on `figures` that rise as it improves."""
        sign = self.sign(measure)
        value = sign * self.mean(measure) if figures is None else figures
        if measure == "pooled_pearson":
            return fair_ranks(value, -self.gaps.astype(float), self.gaps)
        return fair_ranks(value, sign * known_mean(self.worst[measure]), self.gaps)


def judge(pool: PoolScores, kept_share: float = KEPT_SHARE) -> Verdicts:
    """Measure each method on each target, leaving out the targets that it was trained on."""
    has = ~np.isnan(pool.scores)
    # A model that no method scored tells none of them apart.
    asked = has.any(axis=0)
    judged = [(t, at[asked[at]]) for t, at in pool.by_target() if asked[at].sum() >= MIN_MODELS]
    shape = len(judged), len(pool.methods)
    values = {name: np.full(shape, np.nan) for name in PER_TARGET}
    worst = {name: np.full(shape, np.nan) for name in PER_TARGET}
    scored, trained, covers = np.zeros(shape, int), np.zeros(shape, bool), np.zeros(shape, bool)
    shared_models = []
    for t, (_, at) in enumerate(judged):
        scores, truth = pool.scores[:, at], pool.truth[at]
        trained[t] = pool.trained_on[:, at].any(axis=1)
        usable = has[:, at] & ~trained[t, :, None]
        scored[t] = usable.sum(axis=1)
        covers[t], shared = share(usable, kept_share, MIN_MODELS)
        shared_models.append(at[shared])
        groups = [(np.flatnonzero(covers[t]), shared)] if covers[t].any() else []
        groups += [([m], usable[m]) for m in np.flatnonzero(~covers[t] & (scored[t] >= MIN_MODELS))]
        for methods, models in groups:
            for name, found in pool_measures(scores[methods][:, models], truth[models]).items():
                values[name][t, methods] = found
        complete = (usable.all(axis=1) | trained[t]).all()
        floors = (
            {name: values[name][t] for name in values} if complete else worst_case(scores, truth)
        )
        for name, found in floors.items():
            worst[name][t] = np.where(trained[t], np.nan, found)
    for table in (values, worst):
        table["top_true"] *= direction(pool.yardstick)
    return Verdicts(
        pool,
        [target for target, _ in judged],
        np.array([len(at) for _, at in judged], int),
        shared_models,
        values,
        worst,
        scored,
        trained,
        covers,
        *share(covers.T, kept_share, 1),
    )


def per_target(verdicts: Verdicts) -> pl.DataFrame:
    """Return a row for each target and each method that was measured on it."""
    targets, methods = np.nonzero(verdicts.scored >= MIN_MODELS)
    shared = verdicts.shared_targets[:, None] & verdicts.compared
    return pl.DataFrame(
        {
            "target": pl.Series(verdicts.targets, dtype=pl.String).gather(targets),
            "method": pl.Series(verdicts.pool.methods, dtype=pl.String).gather(methods),
            "models": verdicts.scored[targets, methods],
            "pool_size": verdicts.sizes[targets],
            "shared": shared[targets, methods],
            **{name: verdicts.values[name][targets, methods] for name in PER_TARGET},
        },
        nan_to_null=True,
    )


def method_table(verdicts: Verdicts, ranks: np.ndarray, **figures: np.ndarray) -> pl.DataFrame:
    """Return a row a method, best first, with its coverage around `figures`."""
    columns = {
        "rank": ranks,
        "method": pl.Series(verdicts.pool.methods, dtype=pl.String),
        "targets": (verdicts.scored >= MIN_MODELS).sum(axis=0),
        "shared_targets": verdicts.compared * verdicts.shared_targets.sum(),
        "coverage": verdicts.scored.sum(axis=0) / max(verdicts.sizes.sum(), 1),
        **figures,
        "trained_on": verdicts.trained_on.sum(axis=0),
    }
    return (
        pl.DataFrame(columns, nan_to_null=True)
        .with_columns(pl.col("rank").cast(pl.Int32))
        .filter(pl.col("targets") + pl.col("trained_on") > 0)
        .sort("rank", -pl.col("coverage"), "method", nulls_last=True)
    )


def leaderboard(verdicts: Verdicts, measures: tuple[str, ...], by: str = "pearson") -> pl.DataFrame:
    """Return each method's means. `own_*` are over all that it scored, shared or not."""
    if np.isnan(verdicts.mean(by)).all():
        by = "loss"
    return method_table(
        verdicts,
        verdicts.ranks(by),
        **{name: verdicts.mean(name) for name in measures},
        **{f"own_{name}": known_mean(verdicts.values[name]) for name in ("pearson", "loss")},
    )
