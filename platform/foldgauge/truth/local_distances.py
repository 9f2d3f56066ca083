"""lDDT against one native, without and with the stereochemistry checks."""

import functools

import numpy as np

from foldgauge.geometry.lddt import LddtCounts, LddtReference
from foldgauge.geometry.stereochemistry import sound_atoms
from foldgauge_schemas.records import Structure, lay_out

Counts = tuple[LddtCounts, LddtCounts]
"""Over all pairs of atoms, and over those between chains."""


class LddtJudge:
    """A native over its own residues, with their `positions` in their chains' sequences."""

    def __init__(self, native: Structure, positions: np.ndarray) -> None:
        self._native = native
        self._follows = (np.diff(positions) == 1) & (positions[:-1] >= 0)
        self._plain = LddtReference(native)

    @functools.cached_property
    def _checked(self) -> LddtReference:
        native = self._native
        atoms = sound_atoms(native, self._follows)
        if np.array_equal(atoms, native.atoms, equal_nan=True):
            return self._plain
        return LddtReference(Structure(native.sequence, atoms, native.chains))

    def count(self, model: Structure, rows: np.ndarray) -> Counts:
        """Test the model's residue `rows[i]` against the native's i; -1 is none."""
        return self._plain.count(self._laid_out(model, rows))

    def count_checked(self, model: Structure, rows: np.ndarray, plain: Counts) -> Counts:
        """As `count`, whose result is `plain`, once both have lost their faulty atoms."""
        atoms = sound_atoms(model)
        if self._checked is self._plain and np.array_equal(atoms, model.atoms, equal_nan=True):
            return plain
        return self._checked.count(self._laid_out(Structure(model.sequence, atoms), rows))

    def _laid_out(self, model: Structure, rows: np.ndarray) -> np.ndarray:
        places = np.full(len(model.sequence) + 1, -1)
        places[rows] = np.arange(len(rows))
        return lay_out(model, places[:-1], self._native.sequence).atoms
