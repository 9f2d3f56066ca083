"""Measures of methods on targets, and the means, intervals and ranks that follow from them."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from foldgauge.evaluation.fairness import GapRule, fair_ranks, places_lost, share
from foldgauge.evaluation.measures import MEASURES
from foldgauge.evaluation.statistics import (
    bootstrap_draws,
    interval,
    protein_counts,
    weighted_means,
)
from foldgauge.evaluation.trials import Trial


class Paired(NamedTuple):
    """K pairs of methods on T targets: the value of each side, and the models behind both."""

    first: np.ndarray
    second: np.ndarray
    models: np.ndarray


class Results:
    """M methods on T targets. Arrays have shape (T, M) unless stated.

    Attributes
    ----------
    own : dict of ndarray
        Each measure on the models that the method scored, whatever the other methods did.
    values : dict of ndarray
        The same, unless the rule cuts the methods down to the models that they have in common.
    scored, used : ndarray
        How many of the target's `sizes` (T,) models are behind `own`, and behind `values`.
    covers : ndarray of bool
        The method scored enough of the target for its values to be set against others'.
    compared : ndarray of bool, shape (M,)
        The methods that are ranked.
    untrained : ndarray of bool, shape (T,)
        The targets that are not left out for a ranked method's having been trained on them.
    shared_targets : ndarray of bool, shape (T,)
        The targets that count for a ranked method that covers them.
    model_masks : list of ndarray
        Each target's models that are in the comparison.
    """

    def __init__(
        self,
        methods: list[str],
        trials: Sequence[Trial],
        proteins: np.ndarray,
        rule: GapRule,
        *,
        weighed_by_models: bool = False,
    ) -> None:
        self.methods, self.trials, self.proteins, self.rule = methods, trials, proteins, rule
        self._weighed_by_models = weighed_by_models
        self.targets = [trial.target for trial in trials]
        self.sizes = np.array([trial.shares.shape[1] for trial in trials])
        self.scored = np.array([trial.shares.sum(axis=1) for trial in trials])
        self.trained_on = np.array([trial.trained_on for trial in trials])
        own = np.stack([trial.own() for trial in trials], axis=1)
        self.own: dict[str, np.ndarray]
        self.values: dict[str, np.ndarray]
        self.own = self.values = dict(zip(trials[0].measures, own, strict=True))
        self.used: np.ndarray = np.array([trial.has.sum(axis=1) for trial in trials])
        self._own_models = self.used
        self.model_masks = [np.ones(size, bool) for size in self.sizes]
        self.untrained = np.ones(len(trials), bool)
        full = self.sizes if rule.as_given else self.scored.max(axis=1)
        enough = self.scored >= rule.kept_share * full[:, None] - 1e-9
        self.covers: np.ndarray = enough & (self.scored > 0)
        if rule.in_common:
            self._cut_to_common(own.copy())
            self.compared, self.shared_targets = share(self.covers.T, rule.kept_share, 1)
            self.untrained = ~(self.trained_on & self.compared).any(axis=1)
            return
        self.compared = self.covers.any(axis=0)
        if not rule.as_given:
            counts = self.covers.sum(axis=0)
            self.compared &= counts >= rule.kept_share * counts.max()
            # A method cannot help having been trained, so its rivals leave those targets out too.
            eligible = ~self.trained_on & self.compared
            self.compared, self.untrained = share(eligible.T, rule.kept_share, 1)
        self.shared_targets = self.untrained & (self.covers & self.compared).any(axis=1)

    def _cut_to_common(self, values: np.ndarray) -> None:
        self.used = self.used.copy()
        for t, trial in enumerate(self.trials):
            covers, models = share(trial.has, self.rule.kept_share, trial.fewest)
            self.covers[t], self.model_masks[t] = covers, models
            if not models.all():
                values[:, t, covers] = trial.among(covers, models)[:, covers]
                self.used[t, covers] = models.sum()
        self.values = dict(zip(self.own, values, strict=True))

    @cached_property
    def counted(self) -> np.ndarray:
        """Which values count in the methods' figures."""
        return np.asarray(self.covers & self.compared & self.shared_targets[:, None])

    @property
    def models(self) -> np.ndarray:
        """How many models are behind each method's figures; if it has none, behind its own."""
        ranked = (self.used * self.counted).sum(axis=0)
        return np.asarray(np.where(self.compared, ranked, self._own_models.sum(axis=0)))

    @property
    def shared_proteins(self) -> np.ndarray:
        """The protein of each shared target."""
        proteins: np.ndarray = self.proteins[self.shared_targets]
        return proteins

    def comparable(self, measure: str) -> np.ndarray:
        """Return a measure where methods cover a target, else NaN."""
        return np.asarray(np.where(self.covers, self.values[measure], np.nan))

    def shared(self, measure: str) -> np.ndarray:
        """Return a measure on the shared targets only; NaN where it does not count."""
        values = np.where(self.counted, self.values[measure], np.nan)
        return np.asarray(values[self.shared_targets])

    def paired(self, measure: str, first: np.ndarray, second: np.ndarray) -> Paired:
        """Return pairs of methods on the targets that both cover, and the models that both scored.

        So a third method's gaps change nothing, and neither gains by skipping hard models.
        """
        values, both = self.comparable(measure), self.covers[:, first] & self.covers[:, second]
        models = np.minimum(self.used[:, first], self.used[:, second])
        found = Paired(values[:, first], values[:, second], models)
        if self.rule.in_common or self.rule.as_given:
            return found
        row = list(self.values).index(measure)
        for t in np.flatnonzero((both & (models < self.sizes[:, None])).any(axis=1)).tolist():
            trial, a, b = self.trials[t], first.tolist(), second.tolist()
            for k in np.flatnonzero(both[t] & (trial.likes[first] != trial.likes[second])):
                shared = trial.on_shared(trial.likes[a[k]], trial.likes[b[k]])[row]
                found.first[t, k], found.second[t, k] = shared[a[k]], shared[b[k]]
                found.models[t, k] = np.count_nonzero(trial.has[a[k]] & trial.has[b[k]])
        return found

    def _means(self, draws: np.ndarray, values: np.ndarray, models: np.ndarray) -> np.ndarray:
        if not self._weighed_by_models:
            return weighted_means(draws, values)
        weights = np.where(np.isnan(values), np.nan, models)
        means: np.ndarray = weighted_means(draws, values * weights) / weighted_means(draws, weights)
        return means

    def resampled(self, measure: str, draws: np.ndarray) -> np.ndarray:
        """Return the figures, shape (B, M), if the shared targets count `draws` (B, T) times."""
        return self._means(draws, self.shared(measure), self.used[self.shared_targets])

    @cached_property
    def draws(self) -> np.ndarray:
        """The bootstrap's resamples of the shared targets, a protein at a time."""
        return bootstrap_draws(self.shared_targets.sum(), self.shared_proteins)

    def mean(self, measure: str) -> np.ndarray:
        """Return each method's figure, shape (M,); NaN if it is not ranked."""
        return self.resampled(measure, np.ones((1, self.shared_targets.sum()))).ravel()

    def own_mean(self, measure: str) -> np.ndarray:
        """Return each method's mean over all that it scored and was not trained on."""
        return self._means(np.ones(len(self.targets)), self.own[measure], self._own_models)

    def with_interval(self, measure: str) -> dict[str, np.ndarray]:
        """Return the columns of a figure and of its 95% bootstrap interval."""
        values = self.shared(measure if measure in self.values else "loss")
        several = protein_counts(values, self.shared_proteins) > 1
        low, high = np.where(several, interval(self.resampled(measure, self.draws)), np.nan)
        return {measure: self.mean(measure), f"{measure}_low": low, f"{measure}_high": high}

    def sign(self, measure: str) -> int:
        """Return 1 if higher is better, else -1."""
        return MEASURES[measure].sign

    @cached_property
    def _skipped(self) -> np.ndarray:
        """How many models count against a method's rank."""
        is_held = ~self.trained_on & self.untrained[:, None] & (not self.rule.as_given)
        return np.where(is_held, self.sizes[:, None] - self.scored, 0)

    @cached_property
    def _worst(self) -> dict[str, np.ndarray]:
        worst = np.array(list(self.own.values()))
        for t in np.flatnonzero(self._skipped.any(axis=1)).tolist():
            worst[:, t] = self.trials[t].worst()
        worst[:, self.trained_on] = np.nan
        return dict(zip(self.own, worst, strict=True))

    def ranks(self, measure: str, figures: np.ndarray | None = None) -> np.ndarray:
        """Rank methods on a measure, or on `figures` that rise as it improves."""
        sign, gaps = self.sign(measure), self._skipped.sum(axis=0)
        worst = -gaps.astype(float)
        if measure in self.own and gaps.any():
            worst = sign * self._means(
                1.0 * self.untrained, self._worst[measure], self.sizes[:, None]
            )
        return fair_ranks(sign * self.mean(measure) if figures is None else figures, worst, gaps)

    def per_target(self) -> pl.DataFrame:
        """Return a row for each target and each method that was measured on it."""
        targets, methods = np.nonzero(self.used)
        return pl.DataFrame(
            {
                "target": pl.Series(self.targets, dtype=pl.String).gather(targets),
                "method": pl.Series(self.methods, dtype=pl.String).gather(methods),
                "models": self.used[targets, methods],
                "pool_size": self.sizes[targets],
                "shared": self.counted[targets, methods],
                **{name: values[targets, methods] for name, values in self.values.items()},
            },
            nan_to_null=True,
        )

    def table(
        self, measure: str, ranked_on: np.ndarray | None = None, /, **figures: np.ndarray
    ) -> pl.DataFrame:
        """Return a row a method in the order of `ranks`, with its coverage around `figures`."""
        ranked_on = self.sign(measure) * self.mean(measure) if ranked_on is None else ranked_on
        ranks = self.ranks(measure, ranked_on)
        columns = {
            "rank": ranks,
            "method": pl.Series(self.methods, dtype=pl.String),
            "targets": (self.scored > 0).sum(axis=0),
            "shared_targets": self.counted.sum(axis=0),
            "coverage": self.scored.sum(axis=0) / self.sizes.sum(),
            **figures,
            "trained_on": self.trained_on.sum(axis=0),
            "models": self.models,
            "lowered_by_skipping": places_lost(ranked_on, ranks),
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
        """Return each method's means. `own_*` are over all that it scored, counted or not."""
        order = [by] if by else [measures[0], measures[-1]]
        by = next((name for name in order if not np.isnan(self.mean(name)).all()), order[0])
        figures: dict[str, np.ndarray] = {}
        for name in measures:
            figures |= self.with_interval(name) if intervals else {name: self.mean(name)}
        for name in ("pearson", "loss", "residue_pearson"):
            if name in measures:
                figures[f"own_{name}"] = self.own_mean(name)
        return self.table(by, **figures)
