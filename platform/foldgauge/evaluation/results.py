"""Measures of methods on targets, and the means, intervals and ranks that follow from them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from foldgauge.evaluation.fairness import fair_ranks
from foldgauge.evaluation.measures import MEASURES, known_mean
from foldgauge.evaluation.statistics import bootstrap_draws, interval, weighted_means


@dataclass(frozen=True, eq=False, kw_only=True)
class Results:
    """M methods on T targets. Arrays have shape (T, M) unless stated.

    Attributes
    ----------
    values, worst : dict of ndarray
        Each measure as found, and with every gap counted against the method.
    scored : ndarray
        How many of the target's `sizes` (T,) models the method scored.
    weights : ndarray, shape (T,)
        What each target counts for in a mean.
    covers : ndarray of bool
        The values are on the target's shared models, so they can be set against others'.
    compared : ndarray of bool, shape (M,)
        The methods that all cover the `shared_targets` (T,).
    """

    methods: list[str]
    targets: list[str]
    sizes: np.ndarray
    weights: np.ndarray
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

    def resampled(self, measure: str, draws: np.ndarray) -> np.ndarray:
        """Return the figures, shape (B, M), if the shared targets count `draws` (B, T) times."""
        return weighted_means(draws * self.weights[self.shared_targets], self.shared(measure))

    def mean(self, measure: str) -> np.ndarray:
        """Return each method's figure on the shared targets, shape (M,)."""
        return self.resampled(measure, np.ones((1, self.shared_targets.sum()))).ravel()

    def with_interval(self, measure: str) -> dict[str, np.ndarray]:
        """Return the columns of a figure and of its 95% bootstrap interval."""
        low, high = interval(self.resampled(measure, bootstrap_draws(self.shared_targets.sum())))
        return {measure: self.mean(measure), f"{measure}_low": low, f"{measure}_high": high}

    def sign(self, measure: str) -> int:
        """Return 1 if higher is better, else -1."""
        return MEASURES[measure].sign

    def ranks(self, measure: str, figures: np.ndarray | None = None) -> np.ndarray:
        """Rank methods on a measure, or on `figures` that rise as it improves."""
        sign = self.sign(measure)
        gaps = ((self.sizes[:, None] - self.scored) * ~self.trained_on).sum(axis=0)
        worst = -gaps.astype(float)
        if measure in self.worst:
            worst = sign * weighted_means(self.weights, self.worst[measure])
        return fair_ranks(sign * self.mean(measure) if figures is None else figures, worst, gaps)

    def per_target(self) -> pl.DataFrame:
        """Return a row for each target and each method that was measured on it."""
        targets, methods = np.nonzero(self.scored)
        return pl.DataFrame(
            {
                "target": pl.Series(self.targets, dtype=pl.String).gather(targets),
                "method": pl.Series(self.methods, dtype=pl.String).gather(methods),
                "models": self.scored[targets, methods],
                "pool_size": self.sizes[targets],
                "shared": self.shared_targets[targets] & self.compared[methods],
                **{name: values[targets, methods] for name, values in self.values.items()},
            },
            nan_to_null=True,
        )

    def table(self, ranks: np.ndarray, **figures: np.ndarray) -> pl.DataFrame:
        """Return a row a method, best first, with its coverage around `figures`."""
        columns = {
            "rank": ranks,
            "method": pl.Series(self.methods, dtype=pl.String),
            "targets": (self.scored > 0).sum(axis=0),
            "shared_targets": self.compared * self.shared_targets.sum(),
            "coverage": self.scored.sum(axis=0) / max(self.sizes.sum(), 1),
            **figures,
            "trained_on": self.trained_on.sum(axis=0),
        }
        return (
            pl.DataFrame(columns, nan_to_null=True)
            .with_columns(pl.col("rank").cast(pl.Int32))
            .filter(pl.col("targets") + pl.col("trained_on") > 0)
            .sort("rank", -pl.col("coverage"), "method", nulls_last=True)
        )

    def leaderboard(
        self, measures: Sequence[str], by: str | None = None, *, intervals: bool = False
    ) -> pl.DataFrame:
        """Return each method's means. `own_*` are over all that it scored, shared or not."""
        order = [by] if by else [measures[0], measures[-1]]
        by = next((name for name in order if not np.isnan(self.mean(name)).all()), order[0])
        figures: dict[str, np.ndarray] = {}
        for name in measures:
            figures |= self.with_interval(name) if intervals else {name: self.mean(name)}
        for name in ("pearson", "loss", "residue_pearson"):
            if name in measures:
                figures[f"own_{name}"] = known_mean(self.values[name])
        return self.table(self.ranks(by), **figures)
