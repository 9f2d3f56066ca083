"""How well predicted per-residue errors agree with true distances. Arrays in, arrays out.

The thresholds are those of CASP's assessors: a residue is wrong beyond 3.8 Å, and an unreliable
local region (ULR) is three or more wrong residues in a row. Regions one residue apart are joined,
and a predicted one is right if both its ends are within two residues of a true one's.
"""

import numpy as np

from foldgauge.geometry.jit import kernel

WRONG_BEYOND = 3.8
S_SCORE_SCALE = 5.0
DISTANCE_BINS = 21
"""True distances are binned by the Å; the last bin is open-ended."""
_REGION_LENGTH, _REGION_SLACK = 3, 2
_UNKNOWN = np.uint32(0xFFFFFFFF)


@kernel
def _regions(values: np.ndarray, distances: np.ndarray, ends: np.ndarray) -> int:
    count = run = 0
    for i in range(len(values)):
        run = run + 1 if values[i] > WRONG_BEYOND and not np.isnan(distances[i]) else 0
        if run == _REGION_LENGTH and (count == 0 or i - run - ends[count - 1, 1] > 1):
            ends[count, 0] = i - run + 1
            count += 1
        if run >= _REGION_LENGTH:
            ends[count - 1, 1] = i
    return count


@kernel
def _region_f1(errors: np.ndarray, distances: np.ndarray, ends: np.ndarray) -> float:
    true, predicted = _regions(distances, distances, ends[0]), _regions(errors, distances, ends[1])
    if true == 0:
        return np.nan
    right = t = 0
    for p in range(predicted):
        while t < true and ends[0, t, 0] < ends[1, p, 0] - _REGION_SLACK:
            t += 1
        if t < true:
            first, last = ends[0, t, 0] - ends[1, p, 0], ends[0, t, 1] - ends[1, p, 1]
            if abs(first) <= _REGION_SLACK and abs(last) <= _REGION_SLACK:
                right += 1
                t += 1
    return 2 * right / (true + predicted)


@kernel
def _measure(
    errors: np.ndarray,
    distances: np.ndarray,
    models: np.ndarray,
    ends: np.ndarray,
    found: np.ndarray,
    bins: np.ndarray,
) -> None:
    scale = S_SCORE_SCALE**2
    for row in range(len(errors)):
        predicted, true = errors[row], distances[models[row]]
        n = x0 = y0 = x = y = xx = xy = yy = gap = 0.0
        for i in range(len(predicted)):
            e, d = np.float64(predicted[i]), np.float64(true[i])
            if np.isnan(e + d):
                continue
            if n == 0:
                x0, y0 = e, d
            n += 1
            x += e - x0
            y += d - y0
            xx += (e - x0) * (e - x0)
            xy += (e - x0) * (d - y0)
            yy += (d - y0) * (d - y0)
            gap += abs(scale * (d * d - e * e) / ((scale + e * e) * (scale + d * d)))
            cell = min(int(d), DISTANCE_BINS - 1)
            bins[0, cell] += 1
            bins[1, cell] += e
            bins[2, cell] += abs(e - d)
        found[0, row] = n
        if n >= 3 and yy > 0:
            spread = (n * xx - x * x) * (n * yy - y * y)
            found[1, row] = (n * xy - x * y) / np.sqrt(spread) if spread > 0 else 0
        found[2, row] = 100 * (1 - gap / n)
        found[4, row] = _region_f1(predicted, true, ends)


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
    ends = np.zeros((2, errors.shape[1], 2), np.int64)
    _measure(errors, distances, models.astype(np.int64), ends, found, bins)
    # Positive floats sort as their bits do, so the label can ride in place of the sign.
    true = distances[models]
    keys = errors.view(np.uint32) << 1 | (true > np.float64(WRONG_BEYOND))
    keys[np.isnan(errors + true)] = _UNKNOWN
    keys.sort()
    _sorted_auc(keys, found[3])
    return found, bins
