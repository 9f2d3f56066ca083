"""How well scores agree with the truth in one pool. Arrays in, arrays out.

`scores` has shape (M, n): M methods by n models. `truth` has shape (n,). Higher is better in both,
and neither has gaps.

References
----------
Cao, Wang and Cheng (2014), BMC Struct Biol 14, 13.
Cao et al. (2015), Bioinformatics 31, i116-i123.
"""

import math
from dataclasses import dataclass

import numpy as np

from foldgauge.geometry.jit import kernel
from foldgauge.selection.ranks import mean_ranks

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
        "Per-residue Pearson r", "Correlation of predicted with true error within a model."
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
INTERFACE_FIGURES = {"interface_pearson": "pearson", "interface_loss": "loss"}
"""What a run keeps of a method's interface scores on each target, and the measure that each is."""
PICK_MEASURES = ("loss", "top_true", "top_z", "top_rank")


@kernel
def _kendall(ranks: np.ndarray, true_ranks: np.ndarray, tree: np.ndarray) -> float:
    """Tau-a, as in Cao14, by a Fenwick tree. `true_ranks` ascends."""
    n = len(ranks)
    for node in range(n + 1):
        tree[node] = 0
    total = entered = 0
    # Mean ranks differ by 1 or more, so their whole parts keep both order and ties.
    for model in range(n):
        while true_ranks[entered] < true_ranks[model]:
            node = int(ranks[entered])
            while node <= n:
                tree[node] += 1
                node += node & -node
            entered += 1
        total -= entered
        for limit in range(int(ranks[model]) - 1, int(ranks[model]) + 1):
            node = limit
            while node > 0:
                total += tree[node]
                node -= node & -node
    return total / (n * (n - 1) / 2)


@kernel
def pearson(first: np.ndarray, second: np.ndarray) -> float:
    """Return the correlation of two vectors; 0 if either is constant."""
    n = len(first)
    x = y = xx = xy = yy = 0.0
    for i in range(n):
        # Shifting by a value that occurs keeps precision, and makes a constant exactly 0.
        dx, dy = first[i] - first[0], second[i] - second[0]
        x, y, xx, xy, yy = x + dx, y + dy, xx + dx * dx, xy + dx * dy, yy + dy * dy
    spread = (n * xx - x * x) * (n * yy - y * y)
    return max(-1.0, min(1.0, (n * xy - x * y) / math.sqrt(spread))) if spread > 0 else 0.0


@kernel
def _correlate(values: np.ndarray, ranks: np.ndarray, tree: np.ndarray, found: np.ndarray) -> None:
    """Fill `found` (3, M) with r, rho and tau of each row against the last, which ascends."""
    for row in range(len(values) - 1):
        found[0, row] = pearson(values[row], values[-1])
        found[1, row] = pearson(ranks[row], ranks[-1])
        found[2, row] = _kendall(ranks[row], ranks[-1], tree)


def auc(ranks: np.ndarray, good: np.ndarray) -> np.ndarray:
    """Return the area under the ROC curve from `mean_ranks`; NaN if all or none are `good`."""
    positives, negatives = np.count_nonzero(good), np.count_nonzero(~good)
    if not positives or not negatives:
        return np.full(ranks.shape[:-1], np.nan)
    area: np.ndarray = (ranks @ good / positives - (positives + 1) / 2) / negatives
    return area


def z_scores(values: np.ndarray) -> np.ndarray:
    """Standardise by the population SD; all 0 if the values are equal."""
    centred: np.ndarray = values - values.sum() / len(values)
    spread = math.sqrt(centred @ centred / len(values))
    return centred / spread if spread > 1e-12 else np.zeros(len(values))


def two_pass_z(values: np.ndarray, floor: float) -> np.ndarray:
    """Return CASP's Z-scores: taken again without the outliers below -2, then raised to `floor`."""
    kept = values[z_scores(values) >= -2]
    if np.ptp(kept) < 1e-12:
        return np.where(values < kept.min(), floor, 0.0)
    z: np.ndarray = np.maximum((values - kept.mean()) / kept.std(), floor)
    return z


def floored_z(values: np.ndarray) -> np.ndarray:
    """Return `two_pass_z` along each row, with 0 for a negative Z and for NaN."""
    z = np.zeros(values.shape)
    for row, found in zip(z, values, strict=True):
        if (known := ~np.isnan(found)).any():
            row[known] = two_pass_z(found[known], floor=0)
    return z


def pick_values(truth: np.ndarray) -> np.ndarray:
    """Return what picking each model is worth on each of `PICK_MEASURES`, shape (4, n)."""
    better = len(truth) - np.searchsorted(np.sort(truth), truth, side="right")
    return np.array([truth.max() - truth, truth, z_scores(truth), better + 1])


def picks(scores: np.ndarray) -> np.ndarray:
    """Return each model's share in each row's pick: those tied for first share it equally."""
    first = scores == np.fmax.reduce(scores, axis=-1, keepdims=True)
    shares: np.ndarray = first / np.maximum(first.sum(axis=-1, keepdims=True), 1)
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
    n = len(truth)
    values = np.vstack([scores, truth], dtype=np.float64).take(np.argsort(truth), axis=1)
    scores, truth, ranks = values[:-1], values[-1], mean_ranks(values)
    correlations = np.full((3, len(scores)), np.nan)
    if n >= MIN_MODELS_TO_CORRELATE and truth[0] < truth[-1]:
        _correlate(values, ranks, np.empty(n + 1, np.int64), correlations)
    found = (
        *correlations,
        *pick_values(truth) @ picks(scores).T,
        auc(ranks[:-1], ranks[-1] > 0.75 * n),
        np.abs(scores - truth).sum(axis=1) / n,
    )
    return dict(zip(PER_TARGET, found, strict=True))


def known_mean(values: np.ndarray, axis: int = 0) -> np.ndarray:
    """Return the mean of what is not NaN; NaN if nothing is."""
    with np.errstate(invalid="ignore"):
        mean: np.ndarray = np.nansum(values, axis=axis) / (~np.isnan(values)).sum(axis=axis)
    return mean
