"""All-atom lDDT, as OpenStructure computes it without stereochemistry checks.

References
----------
Mariani, Biasini, Barbato and Schwede (2013), Bioinformatics 29, 2722-2728.
"""

import numpy as np

from foldgauge.geometry.jit import inlined, inner_kernel
from foldgauge.geometry.lanes import WIDTH, Lanes, absolute, fill, lane, load, sqrt, where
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


@inlined
def _distances(rows: np.ndarray, i: int, atom: int, columns: np.ndarray, j: int) -> Lanes:
    dx = load(columns, 3 * j * WIDTH) - rows[i, 0, atom]
    dy = load(columns, (3 * j + 1) * WIDTH) - rows[i, 1, atom]
    dz = load(columns, (3 * j + 2) * WIDTH) - rows[i, 2, atom]
    return sqrt(dx * dx + dy * dy + dz * dz)


@inner_kernel
def _count(
    native: tuple[np.ndarray, ...],
    model: tuple[np.ndarray, np.ndarray],
    reach: np.ndarray,
    near: np.ndarray,
    counts: np.ndarray,
) -> None:
    """Count each residue's passes and tests, from its atoms in the first array to the second's.

    The arrays are (L, 3, 16): a residue's atoms fill one vector. NaN in the native takes an atom
    out, and in the model fails its tests.
    """
    for i in range(len(reach)):
        count = 0
        for j in range(len(reach)):
            square = np.float32(0)
            for axis in range(3):
                square += (reach[i, axis] - reach[j, axis]) ** 2
            near[count] = j
            count += (square < (reach[i, 3] + reach[j, 3]) ** 2) & (i != j)
        passes = tests = fill(np.float32(0))
        for atom in range(SLOTS):
            if np.isnan(native[0][i, 0, atom]):
                continue
            for j in near[:count]:
                true = _distances(native[0], i, atom, native[1], j)
                off = absolute(_distances(model[0], i, atom, model[1], j) - true)
                passed = where(off <= 4.0, fill(np.float32(1)), 0.0)
                passed = where(
                    off <= 0.5, 4.0, where(off <= 1.0, 3.0, where(off <= 2.0, 2.0, passed))
                )
                passes = where(true < INCLUSION_RADIUS, passes + passed, passes)
                tests = where(true < INCLUSION_RADIUS, tests + 4.0, tests)
        for k in range(WIDTH):
            counts[0, i] += lane(passes, k)
            counts[1, i] += lane(tests, k)


def _in_lanes(atoms: np.ndarray) -> np.ndarray:
    lanes = np.full((len(atoms), 3, WIDTH), np.nan, dtype=np.float32)
    lanes[:, :, :SLOTS] = atoms.transpose(0, 2, 1)
    return lanes


class LddtReference:
    """A native, prepared once for scoring many models."""

    def __init__(self, native: Structure) -> None:
        self._swapped = _SWAPPED_SLOTS[residue_types(native.sequence)]
        symmetric = (self._swapped != np.arange(SLOTS))[:, :, None]
        self._all = (_in_lanes(native.atoms),) * 2
        # Names are chosen by the contacts between a symmetric atom and one that is not.
        self._deciding = (
            _in_lanes(np.where(symmetric, native.atoms, np.nan)),
            _in_lanes(np.where(symmetric, np.nan, native.atoms)),
        )
        radii = np.nan_to_num(np.linalg.norm(native.atoms - native.ca[:, None], axis=2)).max(axis=1)
        self._reach = np.column_stack([native.ca, radii + INCLUSION_RADIUS / 2]).astype(np.float32)

    def score(self, model: Structure) -> tuple[float, np.ndarray]:
        """Return the lDDT of `model`, and that of each residue.

        `model` is laid out on the native's sequence. Both scores are on 0-1, higher being
        better, and an atom that the model lacks fails its tests. A residue gets NaN if either
        structure lacks it or it has no contacts.
        """
        if model.atoms.shape != (*self._swapped.shape, 3):
            raise ValueError(f"Expected {len(self._reach)} residues, got {model.atoms.shape}.")
        given = _in_lanes(model.atoms)
        renamed = _in_lanes(model.atoms[np.arange(len(given))[:, None], self._swapped])
        swap = (
            self._counts(self._deciding, renamed, given)[0]
            > self._counts(self._deciding, given, given)[0]
        )
        chosen = np.where(swap[:, None, None], renamed, given)
        passes, tests = self._counts(self._all, chosen, chosen)
        with np.errstate(invalid="ignore"):
            return float(passes.sum() / tests.sum()), np.where(
                model.present, passes / tests, np.nan
            )

    def _counts(
        self, native: tuple[np.ndarray, ...], rows: np.ndarray, columns: np.ndarray
    ) -> np.ndarray:
        counts = np.zeros((2, len(rows)))
        _count(native, (rows, columns), self._reach, np.empty(len(rows) + 1, np.int64), counts)
        return counts
