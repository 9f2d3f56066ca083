"""A rough RMSD between many models, at a thousandth of the cost of a search."""

import numpy as np

from foldgauge.geometry.restraints import separations

_DISTANCES = 256
_RMSD_A_DIFFERENCE = 1.3  # A distance shows only the part of a shift that lies along it.
_UNRELATED = 100.0  # Å


def sampled_distances(ca: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Return the same `count` distances in each of N traces, (N, L, 3); NaN at a gap."""
    first, second = rng.choice(np.flatnonzero(np.isfinite(ca[:, :, 0]).any(axis=0)), (2, count))
    return np.array([separations(trace, first, second) for trace in ca], dtype=np.float64)


class Sketches:
    """N traces, shape (N, L, 3), each kept as a few of its distances."""

    def __init__(self, ca: np.ndarray) -> None:
        distances = sampled_distances(ca, _DISTANCES, np.random.default_rng(0))
        self._known, self._values = np.isfinite(distances).astype(float), np.nan_to_num(distances)

    def rmsd(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Return about the RMSD in Å of each model of `rows` to each of `columns`."""
        ours, theirs = self._values[rows], self._values[columns]
        we_have, they_have = self._known[rows], self._known[columns]
        squares = ours**2 @ they_have.T + we_have @ (theirs**2).T - 2 * ours @ theirs.T
        shared = we_have @ they_have.T
        rmsd = _RMSD_A_DIFFERENCE * np.sqrt(squares.clip(0) / shared.clip(1))
        return np.where(shared > 0, rmsd, _UNRELATED)
