"""How well scores agree with the truth in one pool. Arrays in, arrays out.

`scores` has shape (M, n): M methods by n models. `truth` has shape (n,). Higher is better in both,
and neither has gaps.

References
----------
Cao, Wang and Cheng (2014), BMC Struct Biol 14, 13.
Cao et al. (2015), Bioinformatics 31, i116-i123.
"""

from dataclasses import dataclass

import numpy as np

from foldgauge.geometry.jit import kernel

MIN_MODELS = 2
MIN_MODELS_TO_CORRELATE = 3


@dataclass(frozen=True)
class Measure:
    """A measure of accuracy. `sign` is 1 if higher is better, else -1."""

    title: str
    meaning: str
    sign: int = 1


MODEL_MEASURES = {
    "pearson": Measure("Pearson r", "Correlation of predicted with true score within a target."),
    "pooled_pearson": Measure("Pooled Pearson r", "The same over all models of all targets."),
    "spearman": Measure("Spearman rho", "Correlation of predicted with true rank within a target."),
    "kendall": Measure("Kendall tau-a", "Share of model pairs in the right order, less the wrong."),
    "loss": Measure("Loss", "How much better the best model is than the one picked.", -1),
    "top_true": Measure("True score of the pick", "The true score of the model picked."),
    "top_z": Measure("Z-score of the pick", "Standard deviations above the pool's mean."),
    "top_rank": Measure("Rank of the pick", "Its true place in the pool; 1 is the best.", -1),
    "auc": Measure("AUC", "Chance that a top-quarter model outscores one of the rest."),
    "absolute_error": Measure("Absolute error", "Mean gap between predicted and true score.", -1),
}
RESIDUE_MEASURES = {
    "residue_pearson": Measure(
        "Per-residue Pearson r", "Correlation of predicted with true distance within a model."
    ),
    "ase": Measure("ASE", "100 less the mean gap between predicted and true S-score, in percent."),
    "residue_auc": Measure(
        "Per-residue AUC", "Chance that a residue over 3.8 Å off gets the larger predicted error."
    ),
    "ulr_f1": Measure("Unreliable regions F1", "How well runs of residues over 3.8 Å are found."),
}
MEASURES = MODEL_MEASURES | RESIDUE_MEASURES
PER_TARGET = tuple(name for name in MODEL_MEASURES if name != "pooled_pearson")
FIVE_MEASURES = ("pearson", "pooled_pearson", "spearman", "kendall", "loss")
PICK_MEASURES = ("loss", "top_true", "top_z", "top_rank")


@kernel
def _rank_rows(values: np.ndarray, order: np.ndarray, ranks: np.ndarray) -> None:
    rows, n = values.shape
    for row in range(rows):
        start = 0
        while start < n:
            stop = start + 1
            while stop < n and values[row, order[row, stop]] == values[row, order[row, start]]:
                stop += 1
            for tied in range(start, stop):
                ranks[row, order[row, tied]] = (start + stop + 1) / 2
            start = stop


def mean_ranks(values: np.ndarray) -> np.ndarray:
    """Rank along the last axis from 1 for the lowest; ties share their mean rank. NaN is last."""
    rows = np.array(values, dtype=np.float64, order="C", ndmin=2)
    ranks = np.empty_like(rows)
    _rank_rows(rows, np.argsort(rows), ranks)
    return ranks.reshape(values.shape)


@kernel
def _concordance(ranks: np.ndarray, true_ranks: np.ndarray, tree: np.ndarray) -> int:
    """Concordant less discordant pairs, by a Fenwick tree. `true_ranks` ascends."""
    n = len(ranks)
    total = entered = 0
    for model in range(n):
        while true_ranks[entered] < true_ranks[model]:
            node = ranks[entered]
            while node <= n:
                tree[node] += 1
                node += node & -node
            entered += 1
        total -= entered
        for limit in range(ranks[model] - 1, ranks[model] + 1):
            node = limit
            while node > 0:
                total += tree[node]
                node -= node & -node
    return total


def kendall(ranks: np.ndarray, true_ranks: np.ndarray) -> np.ndarray:
    """Return tau-a from `mean_ranks`: a tied pair counts neither way, as in Cao14."""
    n = len(true_ranks)
    order = np.argsort(true_ranks)
    # Mean ranks differ by 1 or more, so their whole parts keep both order and ties.
    rows = ranks[:, order].astype(np.int64, order="C")
    ascending, trees = true_ranks[order], np.zeros((len(rows), n + 1), np.int64)
    totals = [_concordance(row, ascending, tree) for row, tree in zip(rows, trees, strict=True)]
    return np.array(totals) / (n * (n - 1) / 2)


def pearson(scores: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Return each row's correlation with `truth`; 0 where either is constant."""
    x, y = scores - scores.mean(axis=-1, keepdims=True), truth - truth.mean()
    varies = (np.ptp(scores, axis=-1) > 0) & (np.ptp(truth) > 0)
    spread = np.sqrt((x * x).sum(axis=-1) * (y @ y))
    r: np.ndarray = np.divide((x * y).sum(axis=-1), spread, out=np.zeros(len(x)), where=varies)
    return r.clip(-1, 1)


def auc(ranks: np.ndarray, good: np.ndarray) -> np.ndarray:
    """Return the area under the ROC curve from `mean_ranks`; NaN if all or none are `good`."""
    positives, negatives = int(good.sum()), int((~good).sum())
    if not positives or not negatives:
        return np.full(ranks.shape[:-1], np.nan)
    area: np.ndarray = (ranks[..., good].mean(axis=-1) - (positives + 1) / 2) / negatives
    return area


def z_scores(values: np.ndarray) -> np.ndarray:
    """Standardise by the population SD; all 0 if the values are equal."""
    varies = np.ptp(values) > 1e-12
    z: np.ndarray = (values - values.mean()) / values.std() if varies else np.zeros(len(values))
    return z


def two_pass_z(values: np.ndarray, floor: float) -> np.ndarray:
    """Return CASP's Z-scores: taken again without the outliers below -2, then raised to `floor`."""
    kept = values[z_scores(values) >= -2]
    if np.ptp(kept) < 1e-12:
        return np.where(values < kept.min(), floor, 0.0)
    z: np.ndarray = np.maximum((values - kept.mean()) / kept.std(), floor)
    return z


def pick_values(truth: np.ndarray) -> np.ndarray:
    """Return what picking each model is worth on each of `PICK_MEASURES`, shape (4, n)."""
    better = len(truth) - np.searchsorted(np.sort(truth), truth, side="right")
    return np.stack([truth.max() - truth, truth, z_scores(truth), better + 1])


def picks(scores: np.ndarray) -> np.ndarray:
    """Return each model's share in each row's pick: those tied for first share it equally."""
    first = scores == np.fmax.reduce(scores, axis=-1, keepdims=True)
    shares: np.ndarray = first / first.sum(axis=-1, keepdims=True).clip(1)
    return shares


def place_shares(scores: np.ndarray, places: int) -> np.ndarray:
    """Return each model's share in the first `places` places of one row, shape (places, n)."""
    ascending = np.sort(-scores)
    first, stop = (np.searchsorted(ascending, -scores, side) for side in ("left", "right"))
    place = np.arange(places)[:, None]
    shares: np.ndarray = ((first <= place) & (place < stop)) / (stop - first)
    return shares


def pool_measures(scores: np.ndarray, truth: np.ndarray) -> dict[str, np.ndarray]:
    """Return each of `PER_TARGET`, shape (M,). A pool too small or even has no correlations."""
    ranks, true_ranks = mean_ranks(scores), mean_ranks(truth)
    worth = (picks(scores) * pick_values(truth)[:, None]).sum(axis=-1)
    found = dict(zip(PICK_MEASURES, worth, strict=True))
    found["auc"] = auc(ranks, true_ranks > 0.75 * len(truth))
    found["absolute_error"] = np.abs(scores - truth).mean(axis=1)
    if len(truth) >= MIN_MODELS_TO_CORRELATE and np.ptp(truth) > 0:
        found["pearson"] = pearson(scores, truth)
        found["spearman"] = pearson(ranks, true_ranks)
        found["kendall"] = kendall(ranks, true_ranks)
    return {name: found.get(name, np.full(len(scores), np.nan)) for name in PER_TARGET}


def known_mean(values: np.ndarray, axis: int = 0) -> np.ndarray:
    """Return the mean of what is not NaN; NaN if nothing is."""
    with np.errstate(invalid="ignore"):
        mean: np.ndarray = np.nansum(values, axis=axis) / (~np.isnan(values)).sum(axis=axis)
    return mean
