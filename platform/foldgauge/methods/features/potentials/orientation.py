"""How two rigid groups stand to each other: 26 directions from each side, and 4 twists."""

from dataclasses import dataclass

import numpy as np

from foldgauge.geometry.jit import kernel

# Each axis is cut in three. The middle cell of the 27 stays empty.
DIRECTIONS, TWISTS = 27, 4
AXIS_EDGE = float(np.sin(np.pi / 8))
STEP = 1 / 16  # kT; energies are kept as whole steps


@dataclass(frozen=True, eq=False)
class Contacts:
    """Pairs of residues, each with its cell in a table: a tuple of index arrays."""

    first: np.ndarray
    second: np.ndarray
    cells: tuple[np.ndarray, ...]

    def energies(
        self, table: np.ndarray, length: int, weights: float | np.ndarray = 1.0
    ) -> np.ndarray:
        """Look up each pair's energy, and share it equally between two of `length` residues."""
        halves = table[self.cells] * (weights / 2)
        return np.bincount(self.first, halves, length) + np.bincount(self.second, halves, length)


def orientations(
    origins: np.ndarray, frames: np.ndarray, first: np.ndarray, second: np.ndarray
) -> np.ndarray:
    """Return the second's direction from the first, the reverse, and the twist, shape (3, n)."""
    origins = np.array(origins, dtype=np.float32, order="C")
    return _classify(origins, frames, first.astype(np.uint32), second.astype(np.uint32))


@kernel
def _classify(
    origins: np.ndarray, frames: np.ndarray, first: np.ndarray, second: np.ndarray
) -> np.ndarray:
    cells = np.empty((3, len(first)), np.int64)
    for pair in range(len(first)):
        i, j = first[pair], second[pair]
        x, y, z = (
            origins[j, 0] - origins[i, 0],
            origins[j, 1] - origins[i, 1],
            origins[j, 2] - origins[i, 2],
        )
        scale = 1 / np.sqrt(x * x + y * y + z * z + 1e-12)
        x, y, z = x * scale, y * scale, z * scale
        forth = back = 0
        ours = theirs = 0.0
        for axis in range(2, -1, -1):
            ours = frames[i, axis, 0] * x + frames[i, axis, 1] * y + frames[i, axis, 2] * z
            theirs = frames[j, axis, 0] * x + frames[j, axis, 1] * y + frames[j, axis, 2] * z
            forth = 3 * forth + 1 + (ours > AXIS_EDGE) - (ours < -AXIS_EDGE)
            back = 3 * back + 1 + (theirs < -AXIS_EDGE) - (theirs > AXIS_EDGE)
        # The quadrant of the torsion between the two x axes, about the joining line.
        a, b, c = frames[i, 0, 0], frames[i, 0, 1], frames[i, 0, 2]
        d, e, f = frames[j, 0, 0], frames[j, 0, 1], frames[j, 0, 2]
        cosine = a * d + b * e + c * f - ours * theirs
        sine = x * (b * f - c * e) + y * (c * d - a * f) + z * (a * e - b * d)
        cells[0, pair], cells[1, pair] = forth, back
        cells[2, pair] = 2 * (cosine + sine > 0) + (cosine - sine > 0)
    return cells
