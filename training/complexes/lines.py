"""Fitting a line of a few weights on a few pools, and its interval."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from foldgauge.network import sigmoid

TAILS = 0.04, 0.96
"""A little past 5% and 95%, since the few families here show less than all that can happen."""
_LEVELS, _RANK_REACH = np.linspace(0.1, 0.9, 5), 0.12


@dataclass(frozen=True, eq=False)
class Rows:
    """One pool's examples: inputs of shape (n, k), and for each a truth and a weight.

    The line's value is multiplied by `scales` and added to `offsets`.
    """

    inputs: np.ndarray
    truths: np.ndarray
    weights: np.ndarray
    offsets: np.ndarray | float = 0.0
    scales: np.ndarray | float = 1.0


def fit_line(
    pools: Sequence[Rows],
    priors: Sequence[tuple[float, float]],
    *,
    logistic: bool = True,
    pool_spread: float = 0.0,
) -> np.ndarray:
    """Return the likeliest weights and then the intercept, given each one's prior mean and spread.

    With `pool_spread`, each pool may be off as a whole by about so much. The weights then learn
    from the differences within pools, which decide a ranking, and the intercept is fitted after.
    """
    known = [np.isfinite(p.truths + p.inputs.sum(axis=1) + p.offsets) for p in pools]
    owners = np.repeat(np.arange(len(pools)), [keep.sum() for keep in known])
    inputs, truths, weights, offsets = (
        np.concatenate([array[keep] for array, keep in zip(arrays, known, strict=True)])
        for arrays in (
            [(p.scales * np.c_[p.inputs, np.ones(len(p.truths))].T).T for p in pools],
            [p.truths for p in pools],
            [p.weights for p in pools],
            [p.offsets + np.zeros(len(p.truths)) for p in pools],
        )
    )
    means, spreads = np.array(priors, dtype=float).T

    def solve(means: np.ndarray, spreads: np.ndarray, pool_spread: float) -> np.ndarray:
        def cost(steps: np.ndarray) -> tuple[float, np.ndarray]:
            line, shifts = means + spreads * steps[: len(means)], pool_spread * steps[len(means) :]
            values = inputs @ line + offsets + shifts[owners]
            if logistic:
                losses, slopes = np.logaddexp(0, values) - truths * values, sigmoid(values) - truths
            else:
                losses, slopes = (values - truths) ** 2 / 2, values - truths
            slopes = weights * slopes
            by_pool = np.bincount(owners, slopes, len(pools))
            gradient = np.r_[spreads * (slopes @ inputs), pool_spread * by_pool]
            return weights @ losses + steps @ steps / 2, gradient + steps

        found = minimize(cost, np.zeros(len(means) + len(pools)), jac=True, method="L-BFGS-B")
        return np.asarray(means + spreads * found.x[: len(means)])

    line = solve(means, spreads, pool_spread)
    return (
        solve(line, spreads * (np.arange(len(line)) == len(line) - 1), 0) if pool_spread else line
    )


def fit_bounds(values: np.ndarray, truths: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return some levels of the values, and how far off the truth's `TAILS` are at each.

    The shape is (3, levels). Each level learns from the examples whose rank is near its own.
    """
    order = np.argsort(values)
    order = order[np.isfinite(values + truths)[order]]
    values, misses, weights = values[order], (truths - values)[order], weights[order]
    ranks = weights.cumsum() / weights.sum()
    nearness = np.exp(-(((ranks - _LEVELS[:, None]) / _RANK_REACH) ** 2) / 2)
    offsets = [
        np.quantile(misses, TAILS, weights=weights * n, method="inverted_cdf") for n in nearness
    ]
    levels = np.interp(_LEVELS, ranks, values)
    # A higher value never has a lower bound.
    low, high = levels + np.transpose(offsets)
    low, high = np.minimum.accumulate(low[::-1])[::-1], np.maximum.accumulate(high)
    return np.array([levels, low - levels, high - levels])
