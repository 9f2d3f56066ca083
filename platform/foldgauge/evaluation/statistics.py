"""Bootstrap intervals, Wilcoxon's signed-rank test and Holm's correction. NaN marks a gap."""

import functools
import math
from collections.abc import Iterable

import numpy as np
from threadpoolctl import ThreadpoolController

from foldgauge.evaluation.measures import known_mean
from foldgauge.selection.ranks import mean_ranks

RESAMPLES = 2000
_SEED = 2014
_ROUNDING = 1e-14
# Up to these sizes the null distribution is counted out, as in scipy.stats.wilcoxon.
_EXACT_UNTIED, _EXACT_TIED = 50, 13


@functools.lru_cache(maxsize=16)
def bootstrap_draws(targets: int) -> np.ndarray:
    """Return how often each resample draws each target, shape (RESAMPLES, targets)."""
    if targets < 2:
        return np.zeros((RESAMPLES, targets))  # One target has no interval.
    drawn = np.random.default_rng(_SEED).integers(targets, size=(RESAMPLES, targets))
    drawn += targets * np.arange(RESAMPLES)[:, None]
    return np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape).astype(float)


def weighted_sums(weights: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Return `weights @ values`. BLAS would start threads that spin longer than this takes."""
    with _blas().limit(limits=1):
        sums: np.ndarray = weights @ values
    return sums


@functools.cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController()


def weighted_means(weights: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Return the mean of each column of `values` (T, K) under each row of `weights` (..., T)."""
    gaps = np.isnan(values)
    totals = weighted_sums(weights, ~gaps) if gaps.any() else weights.sum(axis=-1, keepdims=True)
    with np.errstate(invalid="ignore"):
        means: np.ndarray = weighted_sums(weights, np.where(gaps, 0, values)) / totals
    return means


def correlation_from_sums(sums: Iterable[np.ndarray]) -> np.ndarray:
    """Return Pearson r from the sums of 1, x, y, xx, xy and yy: 0 if x is constant, NaN if y is."""
    n, x, y, xx, xy, yy = sums
    x_spread, y_spread = n * xx - x * x, n * yy - y * y
    with np.errstate(invalid="ignore", divide="ignore"):
        r = (n * xy - x * y) / np.sqrt(x_spread * y_spread)
    r = np.where(x_spread <= _ROUNDING * n * xx, 0, r.clip(-1, 1))
    return np.where(y_spread > _ROUNDING * n * yy, r, np.nan)


def interval(resampled: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the 2.5th and 97.5th percentile of each column."""
    ordered = np.sort(resampled.T)
    last = ((~np.isnan(ordered)).sum(axis=1) - 1).clip(0)
    places = np.rint([0.025 * last, 0.975 * last]).astype(int)
    low, high = ordered[np.arange(len(ordered)), places]
    return low, high


def mean_with_interval(name: str, values: np.ndarray, scale: float = 1) -> dict[str, np.ndarray]:
    """Return the columns `name`, `name_low` and `name_high` for the means of `values` (T, K)."""
    several = np.where((~np.isnan(values)).sum(axis=0) > 1, values, np.nan)
    low, high = interval(weighted_means(bootstrap_draws(len(values)), several))
    return {
        name: scale * known_mean(values),
        f"{name}_low": scale * low,
        f"{name}_high": scale * high,
    }


def _signed_ranks(differences: np.ndarray) -> np.ndarray:
    """Return the rank of each difference's size with its sign, shape (K, T); 0 for 0 and NaN."""
    # Rounded, so that a tie is a tie whether scores came on 0-1 or on 0-100.
    rows = differences.T.round(12)
    counts = np.isfinite(rows) & (rows != 0)
    return np.where(counts, np.sign(rows) * mean_ranks(np.where(counts, np.abs(rows), np.nan)), 0)


def rank_biserial(differences: np.ndarray) -> np.ndarray:
    """Return the side that Wilcoxon's test takes in each column: from -1 (all below 0) to 1."""
    signed = _signed_ranks(differences)
    side: np.ndarray = signed.sum(axis=1) / np.abs(signed).sum(axis=1).clip(min=1)
    return side


def wilcoxon(differences: np.ndarray) -> np.ndarray:
    """Return the two-sided p-value of each column of paired differences, shape (T, K).

    Zeros are dropped and tied sizes share their rank. With no pairs it is NaN; with only zeros, 1.
    """
    signed, pairs = _signed_ranks(differences), (~np.isnan(differences)).sum(axis=0)
    ranks, counts, excess = np.abs(signed), signed != 0, np.abs(signed.sum(axis=1)) / 2
    squares = (ranks**2).sum(axis=1)
    untied = squares == pairs * (pairs + 1) * (2 * pairs + 1) // 6
    exact = (pairs <= _EXACT_TIED) | (untied & (pairs <= _EXACT_UNTIED))
    p = np.where(pairs > 0, 1.0, np.nan)
    for k in np.flatnonzero(excess):
        if exact[k]:
            doubled = np.sort(2 * ranks[k, counts[k]]).astype(int)
            p[k] = 2 * _null_cdf(tuple(doubled.tolist()))[round(doubled.sum() / 2 - 2 * excess[k])]
        else:
            p[k] = math.erfc(excess[k] / math.sqrt(squares[k] / 2))
    return np.minimum(p, 1)


@functools.lru_cache(maxsize=1024)
def _null_cdf(ranks: tuple[int, ...]) -> np.ndarray:
    """The chance that the ranks with a plus sign sum to at most each whole number."""
    chances = np.zeros(sum(ranks) + 1)
    chances[0] = 0.5 ** len(ranks)
    for rank in ranks:
        chances[rank:] += chances[:-rank].copy()
    return chances.cumsum()


def holm(p: np.ndarray) -> np.ndarray:
    """Return p-values corrected for being tested together (Holm 1979, Scand J Stat 6, 65)."""
    order = np.argsort(p)[: (~np.isnan(p)).sum()]
    corrected = np.full(len(p), np.nan)
    corrected[order] = np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return corrected


def paired_test(differences: np.ndarray) -> dict[str, np.ndarray]:
    """Return columns for the mean of each column of differences, its interval and its p-values."""
    p = wilcoxon(differences)
    return {
        "targets": (~np.isnan(differences)).sum(axis=0),
        **mean_with_interval("difference", differences),
        "p": p,
        "p_holm": holm(p),
        "rank_biserial": rank_biserial(differences),
    }
