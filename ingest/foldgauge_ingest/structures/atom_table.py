"""The atoms of one MODEL as its file has them, whatever the format."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class AtomTable:
    """n atoms in the file's order, in r runs. A run is neighbouring lines of one residue.

    Attributes
    ----------
    run_of : ndarray, shape (n,)
    names : ndarray of 4 or 8 bytes, shape (n,)
        With any blanks around them.
    altlocs, occupancies, b_factors : ndarray, shape (n,)
    xyz : ndarray of float32, shape (n, 3)
    chains, residue_names : list of bytes
        One a run.
    numbers, insertion_codes, hetero : ndarray, shape (r,)
    sections : ndarray, shape (r,)
        Rises at each TER, and at each new segment.
    """

    run_of: np.ndarray
    names: np.ndarray
    altlocs: np.ndarray
    occupancies: np.ndarray
    b_factors: np.ndarray
    xyz: np.ndarray
    chains: list[bytes]
    residue_names: list[bytes]
    numbers: np.ndarray
    insertion_codes: np.ndarray
    hetero: np.ndarray
    sections: np.ndarray

    def distinct_names(self) -> tuple[list[bytes], np.ndarray]:
        """Return the distinct atom names, and each atom's index among them."""
        codes = self.names.view(f"u{self.names.itemsize}")
        ordered = np.sort(codes)
        distinct = ordered[changes(ordered)]
        return distinct.view(self.names.dtype).tolist(), np.searchsorted(distinct, codes)

    def placeholders(self) -> np.ndarray:
        """Return the atoms that only stand in for unresolved ones, as at 0, 0, 0 or at 9999.

        Real models often have one atom at the origin, and real atoms of occupancy 0.
        """
        x, y, z = self.xyz.T
        is_special = (x == y) & (y == z)
        is_unseen = (self.occupancies <= 0) & (self.occupancies.max() > 0)
        suspects = np.flatnonzero(is_special | is_unseen)
        if not len(suspects):
            return suspects
        _, place, count = np.unique(
            self.xyz[suspects], axis=0, return_inverse=True, return_counts=True
        )
        # Two conformers of one atom may share its place.
        is_piled = count[place] > np.where(self.altlocs[suspects] > ord(" "), 3, 1)
        found: np.ndarray = suspects[is_piled | (is_special & is_unseen)[suspects]]
        return found


def changes(*columns: np.ndarray) -> np.ndarray:
    """Mark the first row, and each that differs in any column from the row before."""
    differs = np.zeros(len(columns[0]), dtype=bool)
    differs[:1] = True
    for column in columns:
        differs[1:] |= column[1:] != column[:-1]
    return differs


def runs_of(starts: np.ndarray, atoms: int) -> np.ndarray:
    """Return each atom's run, given the first atom of each run."""
    return np.repeat(np.arange(len(starts)), np.append(starts[1:], atoms) - starts)
