"""Fit one `Calibration`: its coefficients, and its margins on targets left out in turn."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from foldgauge.methods.features.calibration import Calibration, map_inputs
from foldgauge.methods.features.learnt import FARTHEST
from training.ridge import moments, solve

PENALTY = 0.02
RESIDUES_PER_POOL = 600
KNOTS = 7


@dataclass(frozen=True)
class Examples:
    """Rows of [inputs, 1, truth] from one pool, and their `moments`."""

    rows: np.ndarray
    second_moments: np.ndarray


def model_examples(inputs: np.ndarray, truth: np.ndarray) -> Examples:
    """Take inputs of shape (N, k) and a true value for each model."""
    rows = np.c_[inputs, np.ones(len(inputs)), truth]
    return Examples(rows, moments(rows, rows - rows.mean(axis=0)))


def residue_examples(inputs: np.ndarray, distances: np.ndarray) -> Examples:
    """Take inputs of shape (N, n, k) and true distances of shape (N, n), with NaN for none."""
    known = np.isfinite(distances)
    truth = np.log1p(np.minimum(distances, FARTHEST))
    table = np.where(known[..., None], np.dstack([inputs, np.ones(known.shape), truth]), 0)
    means = table.sum(axis=1) / np.maximum(known.sum(axis=1), 1)[:, None]
    cells = np.argwhere(known)
    model, residue = cells[np.linspace(0, len(cells) - 1, RESIDUES_PER_POOL).astype(int)].T
    rows = table[model, residue]
    return Examples(rows, moments(rows, rows - means[model]))


def fit_calibration(
    pools: Sequence[Examples],
    shares: np.ndarray,
    proteins: Sequence[str | None],
    tail: float = 0.05,
    flattens: bool = False,
) -> Calibration:
    """Fit on pools of the given weights. Simulated ones have None for their protein."""
    weighted = shares[:, None, None] * np.array([pool.second_moments for pool in pools])
    # A new target is off by more than a fitted one, so each is predicted by the others.
    without = {
        protein: _coefficients(weighted[[p is None or p != protein for p in proteins]].sum(axis=0))
        for protein in {*proteins, None}
    }
    values = np.concatenate(
        [
            map_inputs(e.rows[:, :-2], without[p], flattens)
            for e, p in zip(pools, proteins, strict=True)
        ]
    )
    truths = np.concatenate([pool.rows[:, -1] for pool in pools])
    sizes = np.array([len(pool.rows) for pool in pools])
    return Calibration(
        without[None],
        _margins(values, truths - values, np.repeat(shares / sizes, sizes), tail),
        flattens,
    )


def _coefficients(total: np.ndarray) -> np.ndarray:
    total = total / total[-2, -2]
    variances = np.diag(total)[:-1] - total[-2, :-1] ** 2
    return solve(total, PENALTY * variances)


def _margins(
    values: np.ndarray, offsets: np.ndarray, weights: np.ndarray, tail: float
) -> np.ndarray:
    """Return knots, and the tails of the offsets among the examples whose value is near each."""
    ends = np.quantile(values, [0.01, 0.99], weights=weights, method="inverted_cdf")
    knots, order = np.linspace(ends[0], ends[1], KNOTS), np.argsort(offsets)
    nearness = np.exp(-(((values[order] - knots[:, None]) / (knots[1] - knots[0])) ** 2))
    running = np.cumsum(nearness * weights[order], axis=1)
    tails = np.array(
        [np.searchsorted(row, row[-1] * np.array([tail, 1 - tail])) for row in running]
    )
    below, above = offsets[order][tails.T]
    return np.array([knots, np.minimum(below, 0), np.maximum(above, 0)])
