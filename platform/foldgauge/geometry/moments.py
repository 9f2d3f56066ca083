"""Rigid fits and RMSDs of many sets of atoms, from sums that can be added set by set.

The *moments* of some point pairs are the sixteen sums of `lane_fit`, and then the sum of the
points' squared lengths. Those of a union are the sum of its parts'. The squared deviation of any
set under a given fit is linear in the set's moments, so no atom is ever moved.
"""

import numpy as np

from foldgauge.geometry.jit import kernel
from foldgauge.geometry.lane_fit import fit_lanes
from foldgauge.geometry.lanes import WIDTH

COUNT, SQUARES, MOMENTS = 15, 16, 17


def pair_moments(
    moving: np.ndarray, fixed: np.ndarray, moving_sets: np.ndarray, fixed_sets: np.ndarray
) -> np.ndarray:
    """Return the moments of each of P pairs of point sets, shape (P, 17).

    Parameters
    ----------
    moving, fixed : ndarray, shapes (A, k, 3) and (B, k, 3)
        Sets of k points each. A point that is NaN in either is left out.
    moving_sets, fixed_sets : ndarray of int, shape (P,)
        Which sets to pair. A pair whose moving set is -1 is empty.
    """
    if moving.shape[1:] != fixed.shape[1:] or moving_sets.shape != fixed_sets.shape:
        raise ValueError(f"Expected sets of one size, got {moving.shape} and {fixed.shape}.")
    if (moving_sets >= len(moving)).any() or (fixed_sets >= len(fixed)).any():
        raise ValueError("A pair names a set that does not exist.")
    return _pair_moments(
        np.array(moving, dtype=np.float32, order="C"),
        np.array(fixed, dtype=np.float32, order="C"),
        np.stack([moving_sets, fixed_sets]).astype(np.int64),
    )


def best_fits(moments: np.ndarray) -> np.ndarray:
    """Return the least-squares fit of each of (n, 17) moments, as 17 weights.

    The dot product of a fit with any moments is their points' summed squared deviation under it.
    """
    return _best_fits(np.array(moments, dtype=np.float64, order="C").reshape(-1, MOMENTS))


def rmsds(moments: np.ndarray, fitted_on: np.ndarray | None = None) -> np.ndarray:
    """Return the RMSD in Å of each of (n, 17) moments, after a fit on itself or on `fitted_on`.

    NaN if either set is empty.
    """
    fitted_on = moments if fitted_on is None else fitted_on
    squares = np.maximum(0, np.einsum("nk,nk->n", best_fits(fitted_on), moments))
    filled = (moments[:, COUNT] > 0) & (fitted_on[:, COUNT] > 0)
    return np.asarray(np.sqrt(squares / np.where(filled, moments[:, COUNT], np.nan)))


@kernel
def _pair_moments(moving: np.ndarray, fixed: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    moments = np.zeros((pairs.shape[1], MOMENTS))
    for pair in range(len(moments)):
        sums = moments[pair]
        for k in range(moving.shape[1] if pairs[0, pair] >= 0 else 0):
            x, y = moving[pairs[0, pair], k], fixed[pairs[1, pair], k]
            if np.isnan(x[0] + y[0]):
                continue
            for a in range(3):
                x_a, y_a = np.float64(x[a]), np.float64(y[a])
                sums[a] += x_a
                sums[3 + a] += y_a
                sums[SQUARES] += x_a * x_a + y_a * y_a
                for b in range(3):
                    sums[6 + 3 * a + b] += y_a * x[b]
            sums[COUNT] += 1
    return moments


@kernel
def _best_fits(moments: np.ndarray) -> np.ndarray:
    weights = np.zeros((len(moments), MOMENTS))
    batch, fits = np.empty((16, WIDTH)), np.empty((3, 4, WIDTH), np.float32)
    for start in range(0, len(moments), WIDTH):
        for k in range(WIDTH):
            for row in range(16):
                batch[row, k] = moments[min(start + k, len(moments) - 1), row]
            batch[COUNT, k] = max(batch[COUNT, k], 1.0)
        fit_lanes(batch, fits)
        for k in range(min(WIDTH, len(moments) - start)):
            out = weights[start + k]
            for a in range(3):
                shift = batch[3 + a, k]
                for b in range(3):
                    # One step of Newton-Schulz makes the rotation orthogonal in double precision,
                    # without which an RMSD near 0 would drown in rounding.
                    entry = 1.5 * fits[a, b, k]
                    for c in range(3):
                        for d in range(3):
                            entry -= 0.5 * fits[a, c, k] * fits[d, c, k] * fits[d, b, k]
                    out[6 + 3 * a + b] = -2 * entry
                    shift -= entry * batch[b, k]
                shift /= batch[COUNT, k]
                out[3 + a] = -2 * shift
                out[COUNT] += shift * shift
                for b in range(3):
                    out[b] -= shift * out[6 + 3 * a + b]
            out[SQUARES] = 1
    return weights
