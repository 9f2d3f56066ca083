"""Bootstrap intervals, Wilcoxon's signed-rank test and Holm's correction. NaN marks a gap.

Rows are targets. Targets of one protein are not independent evidence, so where `proteins` names
each row's protein, they are resampled together and tested as one.
"""

import functools
import math
from collections.abc import Hashable, Iterable, Sequence

import numpy as np
from threadpoolctl import ThreadpoolController

from foldgauge.evaluation.measures import known_mean
from foldgauge.selection.ranks import mean_ranks

RESAMPLES = 2000
_SEED = 2014
_ROUNDING = 1e-14
# Up to these sizes the null distribution is counted out, as in scipy.stats.wilcoxon.
_EXACT_UNTIED, _EXACT_TIED = 50, 13


def _numbered(proteins: np.ndarray) -> np.ndarray:
    """Number the proteins from 0, in the order in which they first come."""
    numbers: dict[str, int] = {}
    return np.array([numbers.setdefault(name, len(numbers)) for name in proteins.tolist()], int)


def by_protein(values: np.ndarray, proteins: np.ndarray | None) -> np.ndarray:
    """Return a row a protein: the mean of its targets' `values` (T, K)."""
    if proteins is None or len(set(proteins.tolist())) == len(proteins):
        return values
    numbers = _numbered(proteins)
    return weighted_means((numbers == np.unique(numbers)[:, None]).astype(float), values)


def protein_counts(values: np.ndarray, proteins: np.ndarray | None) -> np.ndarray:
    """Return how many proteins each column of `values` (T, K) has a value for."""
    counts: np.ndarray = (~np.isnan(by_protein(values, proteins))).sum(axis=0)
    return counts


def bootstrap_draws(targets: int, proteins: np.ndarray | None = None) -> np.ndarray:
    """Return how often each resample draws each target, shape (RESAMPLES, targets)."""
    numbers = np.arange(targets) if proteins is None else _numbered(proteins)
    draws = _draws(int(numbers.max(initial=-1)) + 1)
    return draws if draws.shape[1] == targets else draws.take(numbers, axis=1)


@functools.lru_cache(maxsize=16)
def _draws(proteins: int) -> np.ndarray:
    if proteins < 2:
        return np.zeros((RESAMPLES, proteins))  # One protein has no interval.
    drawn = np.random.default_rng(_SEED).integers(proteins, size=(RESAMPLES, proteins))
    drawn += proteins * np.arange(RESAMPLES)[:, None]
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


def mean_with_interval(
    name: str, values: np.ndarray, scale: float = 1, *, proteins: np.ndarray | None = None
) -> dict[str, np.ndarray]:
    """Return the columns `name`, `name_low` and `name_high` for the means of `values` (T, K)."""
    several = np.where(protein_counts(values, proteins) > 1, values, np.nan)
    low, high = interval(weighted_means(bootstrap_draws(len(values), proteins), several))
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


def wilcoxon(differences: np.ndarray, proteins: np.ndarray | None = None) -> np.ndarray:
    """Return the two-sided p-value of each column of paired differences, shape (T, K).

    Zeros are dropped and tied sizes share their rank. With no pairs it is NaN; with only zeros, 1.
    """
    differences = by_protein(differences, proteins)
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


def holm(p: np.ndarray, claims: Sequence[Hashable] | None = None) -> np.ndarray:
    """Return p-values corrected for being tested together (Holm 1979, Scand J Stat 6, 65).

    Tests that have the same entry in `claims` and the same p-value are one test, and count once.
    One whose entry is None tests nothing, and keeps its p-value.
    """
    if claims is not None:
        keys = zip(claims, p.tolist(), strict=True)
        tests: dict[object, int] = {}
        first = np.array([tests.setdefault(key, k) for k, key in enumerate(keys)], int)
        is_idle = np.array([claim is None for claim in claims], bool)
        counted = np.where((first == np.arange(len(p))) & ~is_idle, p, np.nan)
        return np.where(is_idle, p, holm(counted)[first])
    order = np.argsort(p)[: (~np.isnan(p)).sum()]
    corrected = np.full(len(p), np.nan)
    corrected[order] = np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return corrected


def paired_test(
    differences: np.ndarray,
    proteins: np.ndarray | None = None,
    claims: Sequence[Hashable] | None = None,
) -> dict[str, np.ndarray]:
    """Return columns for the mean of each column of differences, its interval and its p-values."""
    merged = by_protein(differences, proteins)
    p = wilcoxon(merged)
    return {
        "targets": (~np.isnan(differences)).sum(axis=0),
        **mean_with_interval("difference", differences, proteins=proteins),
        "p": p,
        "p_holm": holm(p, claims),
        "rank_biserial": rank_biserial(merged),
        "proteins": (~np.isnan(merged)).sum(axis=0),
    }
