"""Ranks in which ties share their mean."""

import numpy as np

from foldgauge.geometry.jit import kernel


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


def tied_ranks(scores: np.ndarray) -> np.ndarray:
    """Rank along the last axis from 0 for the highest score. NaN stays."""
    return np.where(np.isnan(scores), np.nan, mean_ranks(-scores) - 1)
