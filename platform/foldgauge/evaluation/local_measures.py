"""How well predicted per-residue errors agree with true distances. Arrays in, arrays out.

The thresholds are those of CASP's assessors: a residue is wrong beyond 3.8 Å, and an unreliable
local region (ULR) is three or more wrong residues in a row. Regions one residue apart are joined,
and a predicted one is right if both its ends are within two residues of a true one's.
"""

import numpy as np

from foldgauge.geometry.jit import fast_kernel, kernel

WRONG_BEYOND = 3.8
S_SCORE_SCALE = 5.0
DISTANCE_BINS = 21
"""True distances are binned by the Å; the last bin is open-ended."""
_REGION_LENGTH, _REGION_SLACK = 3, 2
_UNKNOWN = np.uint32(0xFFFFFFFF)


@kernel
def _regions(values: np.ndarray, distances: np.ndarray, ends: np.ndarray) -> int:
    """Write the ends of each region to the rows of `ends` from 1 on, and return their number."""
    # Without branches, which noisy predictions would make the slowest part of all.
    count = run = 0
    last = -_REGION_LENGTH
    for i in range(len(values)):
        run = (run + 1) * ((values[i] > WRONG_BEYOND) & (distances[i] >= 0))
        ends[count + 1, 0] = i - run + 1
        count += (run == _REGION_LENGTH) & (i - run - last > 1)
        last = i if run >= _REGION_LENGTH else last
        ends[count, 1] = last
    return count


@kernel
def _region_f1(errors: np.ndarray, distances: np.ndarray, ends: np.ndarray) -> float:
    true, predicted = _regions(distances, distances, ends[0]), _regions(errors, distances, ends[1])
    if true == 0:
        return np.nan
    right, t = 0, 1
    for p in range(1, predicted + 1):
        while t <= true and ends[0, t, 0] < ends[1, p, 0] - _REGION_SLACK:
            t += 1
        if t <= true:
            first, last = ends[0, t, 0] - ends[1, p, 0], ends[0, t, 1] - ends[1, p, 1]
            if abs(first) <= _REGION_SLACK and abs(last) <= _REGION_SLACK:
                right += 1
                t += 1
    return 2 * right / (true + predicted)


@fast_kernel
def _agreement(errors: np.ndarray, distances: np.ndarray) -> tuple[float, float, float]:
    """Return the residues compared, Pearson r and ASE."""
    first = 0
    while first < len(errors) - 1 and np.isnan(errors[first] + distances[first]):
        first += 1
    x0, y0, scale = errors[first], distances[first], S_SCORE_SCALE**2
    n = x = y = xx = xy = yy = gap = 0.0
    for i in range(len(errors)):
        e, d = np.float64(errors[i]), np.float64(distances[i])
        known = e + d >= 0
        dx, dy = (e - x0 if known else 0.0), (d - y0 if known else 0.0)
        n += 1.0 if known else 0.0
        x, y, xx, xy, yy = x + dx, y + dy, xx + dx * dx, xy + dx * dy, yy + dy * dy
        apart = abs(scale * (d * d - e * e) / ((scale + e * e) * (scale + d * d)))
        gap += apart if known else 0.0
    spread = (n * xx - x * x) * (n * yy - y * y)
    r = (n * xy - x * y) / np.sqrt(spread) if spread > 0 else 0.0
    return n, r if n >= 3 and yy > 0 else np.nan, 100 * (1 - gap / n)


@kernel
def _measure(
    errors: np.ndarray,
    distances: np.ndarray,
    models: np.ndarray,
    ends: np.ndarray,
    found: np.ndarray,
    bins: np.ndarray,
) -> None:
    for row in range(len(errors)):
        predicted, true = errors[row], distances[models[row]]
        found[0, row], found[1, row], found[2, row] = _agreement(predicted, true)
        found[4, row] = _region_f1(predicted, true, ends)
        for i in range(len(predicted)):
            e, d = predicted[i], true[i]
            if e + d >= 0:
                cell = np.uint32(min(d, DISTANCE_BINS - 1))
                bins[0, cell] += 1
                bins[1, cell] += e
                bins[2, cell] += abs(np.float64(e) - d)


@kernel
def _sorted_auc(keys: np.ndarray, areas: np.ndarray) -> None:
    for row in range(len(keys)):
        right = wrong = tied_right = area = 0.0
        for i in range(keys.shape[1]):
            key = keys[row, i]
            if key == _UNKNOWN:
                break
            if i > 0 and key >> 1 != keys[row, i - 1] >> 1:
                tied_right = 0
            is_wrong = key & 1
            wrong += is_wrong
            right += 1 - is_wrong
            tied_right += 1 - is_wrong
            area += is_wrong * (right - tied_right / 2)
        areas[row] = area / (right * wrong)


def local_measures(
    errors: np.ndarray, distances: np.ndarray, models: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Measure one method on k models of a target.

    Parameters
    ----------
    errors : ndarray of float32, shape (k, L)
    distances : ndarray of float32, shape (N, L)
        Both in Å, finite and not negative; NaN for none.
    models : ndarray of int, shape (k,)
        The row of `distances` for each row of `errors`.

    Returns
    -------
    found : ndarray, shape (5, k)
        Residues compared, Pearson r, ASE, AUC and ULR F1; NaN where the truth cannot tell.
    bins : ndarray, shape (3, DISTANCE_BINS)
        By true distance: residues, summed predicted error, summed absolute difference.
    """
    if errors.shape != (len(models), distances.shape[1]):
        raise ValueError(f"Expected errors of shape (k, L), got {errors.shape}.")
    errors, distances = np.abs(errors, dtype=np.float32), np.abs(distances, dtype=np.float32)
    found, bins = np.full((5, len(errors)), np.nan), np.zeros((3, DISTANCE_BINS))
    ends = np.zeros((2, errors.shape[1] + 2, 2), np.int64)
    _measure(errors, distances, models.astype(np.int64), ends, found, bins)
    # Positive floats sort as their bits do, so the label can ride in place of the sign.
    true = distances[models]
    keys = errors.view(np.uint32) << 1 | (true > np.float64(WRONG_BEYOND))
    keys[np.isnan(errors + true)] = _UNKNOWN
    keys.sort()
    _sorted_auc(keys, found[3])
    return found, bins


def lddt_measures(errors: np.ndarray, lddts: np.ndarray, models: np.ndarray) -> np.ndarray:
    """Return the `found` of `local_measures`, against local lDDT in place of distances.

    A predicted error is set against an lDDT as its S-score. So a residue is wrong under an lDDT of
    0.63, which is the S-score of 3.8 Å.
    """
    as_distances = S_SCORE_SCALE * np.sqrt(1 / lddts.clip(1e-6, 1) - 1)
    found, _ = local_measures(errors, as_distances, models)
    found[1] = local_measures(1 / (1 + (errors / S_SCORE_SCALE) ** 2), lddts, models)[0][1]
    return found
