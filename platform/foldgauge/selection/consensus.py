"""Rules that merge several methods' scores of one pool into one score.

Each rule takes an array of shape (methods, models), where higher is better and NaN marks a model
that a method did not score. It returns shape (models,): higher is better, and NaN where no method
scored the model. A model is averaged over the methods that scored it.

References
----------
Cao, Bhattacharya, Adhikari, Li and Cheng (2015), Bioinformatics 31, i116-i123.
"""

from collections.abc import Callable, Mapping

import numpy as np

from foldgauge.selection.ranks import tied_ranks


def mean_score(scores: np.ndarray) -> np.ndarray:
    """Return the mean of the scores as they are, which suits methods that share a scale."""
    scores = _checked(scores)
    with np.errstate(invalid="ignore"):
        # Sorted, so that models with the same values under different methods tie exactly.
        means: np.ndarray = np.nansum(np.sort(scores, axis=0), axis=0) / _scored(scores).sum(axis=0)
    return means


def mean_z(scores: np.ndarray) -> np.ndarray:
    """Return the mean of each method's Z-scores. A method that ties all its models gives 0."""
    scores = _checked(scores)
    z = np.full(scores.shape, np.nan)
    for row, scored, values in zip(z, _scored(scores), scores, strict=True):
        given = values[scored]
        varies = given.size > 1 and given.max() > given.min()
        row[scored] = (given - given.mean()) / given.std(ddof=1) if varies else 0
    return mean_score(z)


def average_rank(scores: np.ndarray) -> np.ndarray:
    """Return 1 - (mean rank) / (the longest list's length), on 0-1. The best rank is 0."""
    scores = _checked(scores)
    longest = _scored(scores).sum(axis=1).max(initial=1)
    merged: np.ndarray = 1 - mean_score(tied_ranks(scores)) / longest
    return merged


RULES: Mapping[str, Callable[[np.ndarray], np.ndarray]] = {
    "average-rank": average_rank,
    "mean-score": mean_score,
    "mean-z": mean_z,
}


def merge(rule: str, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return a rule's result as a score, on 0-1 if the members' are, and as the rule gives it."""
    merged = RULES[rule](scores)
    # Nearly straight over the Z-scores that occur, and in the same order everywhere.
    return (0.5 + 0.5 * np.tanh(merged / 4) if rule == "mean-z" else merged), merged


def best_first(scores: np.ndarray) -> np.ndarray:
    """Return the indices of the scored models from best to worst; the earlier of equals first."""
    return np.argsort(-scores, kind="stable")[: _scored(scores).sum()]


def _scored(scores: np.ndarray) -> np.ndarray:
    scored: np.ndarray = ~np.isnan(scores)
    return scored


def _checked(scores: np.ndarray) -> np.ndarray:
    if scores.ndim != 2:
        raise ValueError(f"Expected scores of shape (methods, models), got {scores.shape}.")
    return np.asarray(scores, dtype=np.float64)
