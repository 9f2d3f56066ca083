"""All-atom lDDT, as OpenStructure computes it without stereochemistry checks.

References
----------
Mariani, Biasini, Barbato and Schwede (2013), Bioinformatics 29, 2722-2728.
"""

import numpy as np

from foldgauge.geometry.jit import inner_kernel, kernel
from foldgauge_schemas.records import Structure
from foldgauge_schemas.residues import ATOM_NAMES, RESIDUE_NAMES, SLOTS, residue_types

INCLUSION_RADIUS = 15.0
_RING_FLIP = ("CD1 CD2", "CE1 CE2")
_SYMMETRIC_NAMES = {
    "ASP": ("OD1 OD2",),
    "GLU": ("OE1 OE2",),
    "ARG": ("NH1 NH2",),
    "VAL": ("CG1 CG2",),
    "LEU": ("CD1 CD2",),
    "PHE": _RING_FLIP,
    "TYR": _RING_FLIP,
}


def _swapped_slots() -> np.ndarray:
    slots = np.tile(np.arange(SLOTS), (len(RESIDUE_NAMES), 1))
    for name, pairs in _SYMMETRIC_NAMES.items():
        row = RESIDUE_NAMES.index(name)
        for pair in pairs:
            a, b = map(ATOM_NAMES[row].index, pair.split())
            slots[row, [a, b]] = b, a
    return slots


_SWAPPED_SLOTS = _swapped_slots()


@kernel
def _list_contacts(
    atoms: np.ndarray, near: np.ndarray, contacts: np.ndarray, distances: np.ndarray
) -> int:
    """List the atom pairs of the residue pairs in `near`, as far as they fit; return the count."""
    count = 0
    for p in range(len(near)):
        for a in range(near[p, 0] * SLOTS, (near[p, 0] + 1) * SLOTS):
            if np.isnan(atoms[a, 0]):
                continue
            for b in range(near[p, 1] * SLOTS, (near[p, 1] + 1) * SLOTS):
                square = 0.0
                for axis in range(3):
                    square += (atoms[a, axis] - atoms[b, axis]) ** 2
                if square < INCLUSION_RADIUS**2:
                    if count < len(distances):
                        contacts[count, 0], contacts[count, 1] = a, b
                        distances[count] = np.sqrt(square)
                    count += 1
    return count


@inner_kernel
def _count_passes(
    atoms: np.ndarray, contacts: np.ndarray, distances: np.ndarray, passes: np.ndarray
) -> None:
    """Add each contact's passed tests, 0 to 4, to both its atoms. NaN passes none."""
    for c in range(len(distances)):
        a, b = contacts[c, 0], contacts[c, 1]
        dx, dy, dz = atoms[a, 0] - atoms[b, 0], atoms[a, 1] - atoms[b, 1], atoms[a, 2] - atoms[b, 2]
        off = abs(np.sqrt(dx * dx + dy * dy + dz * dz) - distances[c])
        passed = np.int64(off <= 0.5) + (off <= 1.0) + (off <= 2.0) + (off <= 4.0)
        passes[a] += passed
        passes[b] += passed


class LddtReference:
    """A native, prepared once for scoring many models."""

    def __init__(self, native: Structure) -> None:
        self._shape = native.atoms.shape
        self._swapped = _SWAPPED_SLOTS[residue_types(native.sequence)]
        self._symmetric = self._swapped != np.arange(SLOTS)
        atoms = np.array(native.atoms, dtype=np.float32).reshape(-1, 3)
        near = _near_residues(native)
        count = _list_contacts(atoms, near, np.empty((0, 2), np.uint32), np.empty(0, np.float32))
        contacts, distances = np.empty((count, 2), np.uint32), np.empty(count, np.float32)
        _list_contacts(atoms, near, contacts, distances)
        self._all = contacts, distances
        # Names are chosen by the contacts between a symmetric atom and one that is not.
        ends = self._symmetric.ravel()[contacts]
        deciding = ends[:, 0] != ends[:, 1]
        self._deciding = contacts[deciding], distances[deciding]
        tests = 4 * np.bincount(contacts.ravel(), minlength=len(atoms))
        self._tests = tests.reshape(-1, SLOTS).sum(axis=1)

    def score(self, model: Structure) -> tuple[float, np.ndarray]:
        """Return the lDDT of `model`, and that of each residue.

        `model` is laid out on the native's sequence. Both scores are on 0-1, higher being
        better, and an atom that the model lacks fails its tests. A residue gets NaN if either
        structure lacks it or it has no contacts.
        """
        if model.atoms.shape != self._shape:
            raise ValueError(f"Expected atoms of shape {self._shape}, got {model.atoms.shape}.")
        renamed = np.take_along_axis(model.atoms, self._swapped[:, :, None], axis=1)
        gain = _passes(renamed, *self._deciding) - _passes(model.atoms, *self._deciding)
        swap = (gain * self._symmetric).sum(axis=1) > 0
        passes = _passes(np.where(swap[:, None, None], renamed, model.atoms), *self._all)
        with np.errstate(invalid="ignore"):
            residues = np.where(model.present, passes.sum(axis=1) / self._tests, np.nan)
            return float(passes.sum() / self._tests.sum()), residues


def _passes(atoms: np.ndarray, contacts: np.ndarray, distances: np.ndarray) -> np.ndarray:
    passes = np.zeros(atoms.shape[:2], dtype=np.int64)
    _count_passes(np.array(atoms, np.float32).reshape(-1, 3), contacts, distances, passes.ravel())
    return passes


def _near_residues(native: Structure) -> np.ndarray:
    """Return the pairs of residues, shape (P, 2), whose atoms could be within the radius."""
    offsets = np.linalg.norm(native.atoms - native.ca[:, None], axis=2)
    reach = np.nan_to_num(offsets).max(axis=1) + INCLUSION_RADIUS / 2
    pairs = []
    for i, ca in enumerate(native.ca):
        partners = np.linalg.norm(native.ca[:i] - ca, axis=1) < reach[:i] + reach[i]
        pairs.append(np.flatnonzero(partners))
    rows = np.repeat(np.arange(len(pairs)), [len(partners) for partners in pairs])
    return np.column_stack([rows, np.concatenate(pairs)])
