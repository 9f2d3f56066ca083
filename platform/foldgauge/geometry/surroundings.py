"""Each residue's nearest residues, and how their backbones lie as seen from its own."""

from dataclasses import dataclass

import numpy as np

from foldgauge.geometry.backbone import ideal_cb
from foldgauge.geometry.frames import residue_frames
from foldgauge.geometry.jit import fast_kernel
from foldgauge_schemas.records import ReadOnlyArrays
from foldgauge_schemas.residues import CA, N, O

NEAREST, FARTHEST = 20, 16.0  # residues; Å
_FADE = 1.5  # Å
_BINS, _STEPS = 8, 4
COLUMNS = 16 + _BINS + 9 + 2 * _STEPS


@dataclass(frozen=True, eq=False)
class Surroundings(ReadOnlyArrays):
    """The `NEAREST` neighbours of each of n residues, by the distance of ideal CB atoms.

    Attributes
    ----------
    rows, distances : ndarray, shape (n, 20)
    weights : ndarray, shape (n, 20)
        On 0-1. They fade out towards the first residue that is left out, so nothing jumps when
        two change places, and are 0 where there are too few neighbours.
    views : ndarray, shape (n, 20, `COLUMNS`)
        The closeness of each pair of N, CA, O and CB; the CB distance, in soft bins; the
        neighbour's direction and two of its axes; and its offset along the chain, up to 4.
    """

    rows: np.ndarray
    distances: np.ndarray
    weights: np.ndarray
    views: np.ndarray


def find_surroundings(atoms: np.ndarray, positions: np.ndarray) -> Surroundings:
    """Take n residues with whole backbones, shape (n, 15, 3), and their places in the chain."""
    points = np.concatenate([atoms[:, [N, CA, O]], ideal_cb(atoms)[:, None]], 1, dtype=np.float32)
    rows = np.zeros((len(atoms), NEAREST + 1), dtype=np.int64)
    squares = np.full(rows.shape, FARTHEST**2, dtype=np.float32)
    _find_nearest(points[:, 3].copy(), rows, squares)
    distances = np.sqrt(squares)
    views = np.zeros((len(atoms), NEAREST, COLUMNS), dtype=np.float32)
    _describe(
        np.ascontiguousarray(points), residue_frames(atoms), np.array(positions, np.int64),
        rows, distances, views,
    )  # fmt: skip
    weights = np.minimum((distances[:, -1:] - distances[:, :-1]) / _FADE, 1)
    return Surroundings(rows[:, :-1], distances[:, :-1], weights, views)


@fast_kernel
def _find_nearest(points: np.ndarray, rows: np.ndarray, squares: np.ndarray) -> None:
    for i in range(len(points)):
        x, y, z = points[i, 0], points[i, 1], points[i, 2]
        for j in range(len(points)):
            square = (points[j, 0] - x) ** 2 + (points[j, 1] - y) ** 2 + (points[j, 2] - z) ** 2
            if square < squares[i, NEAREST] and i != j:
                k = NEAREST
                while k and squares[i, k - 1] > square:
                    rows[i, k], squares[i, k] = rows[i, k - 1], squares[i, k - 1]
                    k -= 1
                rows[i, k], squares[i, k] = j, square


@fast_kernel
def _describe(
    points: np.ndarray,
    frames: np.ndarray,
    positions: np.ndarray,
    rows: np.ndarray,
    distances: np.ndarray,
    views: np.ndarray,
) -> None:
    for i in range(len(points)):
        for k in range(NEAREST):
            j, distance = rows[i, k], distances[i, k]
            for a in range(4):
                for b in range(4):
                    square = np.float32(25)
                    for axis in range(3):
                        square += (points[i, a, axis] - points[j, b, axis]) ** 2
                    views[i, k, 4 * a + b] = np.float32(100) / square - np.float32(1.3)
            for bin_ in range(_BINS):
                views[i, k, 16 + bin_] = max(2 - abs(distance - 3.5 - 1.2 * bin_) / 0.6, 0)
            for own in range(3):
                for axis in range(3):
                    turn, first = frames[i, own, axis], 16 + _BINS + own
                    views[i, k, first] += turn * (points[j, 3, axis] - points[i, 3, axis]) / 5
                    views[i, k, first + 3] += turn * (points[j, 3, axis] - points[j, 1, axis])
                    views[i, k, first + 6] += turn * frames[j, 0, axis]
            offset = positions[j] - positions[i]
            if 0 < abs(offset) <= _STEPS:
                views[i, k, COLUMNS - _STEPS + offset - (offset > 0)] = 2
