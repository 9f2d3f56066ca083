"""Moving points as little as possible, so that distances between them fall within bounds."""

from dataclasses import dataclass

import numpy as np

from foldgauge.geometry.frames import lengths
from foldgauge.geometry.jit import fast_kernel
from foldgauge_schemas.records import ReadOnlyArrays


@dataclass(frozen=True, eq=False)
class Restraints(ReadOnlyArrays):
    """P pairs of points, each with the least and the greatest distance allowed, in Å.

    Attributes
    ----------
    pairs : ndarray of int64, shape (P, 2)
    bounds : ndarray, shape (P, 2)
    """

    pairs: np.ndarray
    bounds: np.ndarray


def restrain(
    first: np.ndarray,
    second: np.ndarray,
    low: float | np.ndarray,
    high: float | np.ndarray | None = None,
) -> Restraints:
    """Hold each of `first` between `low` and `high` from its `second`; by default at `low`."""
    pairs, bounds = np.empty((len(first), 2), np.int64), np.empty((len(first), 2))
    pairs[:, 0], pairs[:, 1] = first, second
    bounds[:, 0], bounds[:, 1] = low, low if high is None else high
    return Restraints(pairs, bounds)


def joined(*groups: Restraints) -> Restraints:
    """Return the groups as one. Where they conflict, the later one wins."""
    return Restraints(
        np.concatenate([group.pairs for group in groups]),
        np.concatenate([group.bounds for group in groups]),
    )


def separations(points: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return the distance from each of the points `first` to its `second`."""
    return lengths(points.take(first, axis=0) - points.take(second, axis=0))


def satisfy(
    points: np.ndarray, restraints: Restraints, sweeps: int, mobility: np.ndarray | None = None
) -> np.ndarray:
    """Return `points`, shape (n, 3), after projecting on each restraint in turn, `sweeps` times.

    A correction is shared between its two points in proportion to their `mobility`.

    References
    ----------
    Müller, Heidelberger, Hennix and Ratcliff (2007), J. Vis. Commun. Image R. 18, 109-118.
    """
    moved = np.array(points, dtype=np.float64, order="C")
    mobility = np.ones(len(moved)) if mobility is None else np.array(mobility, dtype=np.float64)
    pairs = restraints.pairs
    if moved.shape[1:] != (3,) or len(mobility) != len(moved):
        raise ValueError(f"Expected (n, 3) points and n mobilities, got {moved.shape}.")
    if pairs.size and not 0 <= pairs.min() <= pairs.max() < len(moved):
        raise ValueError("A restraint names a point that does not exist.")
    _project(moved, pairs, restraints.bounds, mobility, sweeps)
    return moved


@fast_kernel
def _project(
    points: np.ndarray, pairs: np.ndarray, bounds: np.ndarray, mobility: np.ndarray, sweeps: int
) -> None:
    for _ in range(sweeps):
        for pair in range(len(pairs)):
            i, j = pairs[pair, 0], pairs[pair, 1]
            x = points[j, 0] - points[i, 0]
            y = points[j, 1] - points[i, 1]
            z = points[j, 2] - points[i, 2]
            squared = x * x + y * y + z * z
            low, high = bounds[pair, 0], bounds[pair, 1]
            total = mobility[i] + mobility[j]
            # Written so that a pair with a missing point, NaN, is passed over.
            if (squared < low * low or squared > high * high) and squared > 0 and total > 0:
                distance = np.sqrt(squared)
                excess = (distance - min(max(distance, low), high)) / (distance * total)
                forward, back = excess * mobility[i], excess * mobility[j]
                points[i, 0] += x * forward
                points[i, 1] += y * forward
                points[i, 2] += z * forward
                points[j, 0] -= x * back
                points[j, 1] -= y * back
                points[j, 2] -= z * back
