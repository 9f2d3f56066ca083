"""All-atom lDDT of a chain or a complex, as OpenStructure computes it.

No stereochemistry is checked here: `stereochemistry.sound_atoms` does that beforehand.

References
----------
Mariani, Biasini, Barbato and Schwede (2013), Bioinformatics 29, 2722-2728.
"""

from dataclasses import dataclass

import numpy as np

from foldgauge.geometry.jit import inlined, inner_kernel
from foldgauge.geometry.lanes import WIDTH, Lanes, absolute, fill, load, sqrt, sum_lanes, where
from foldgauge.geometry.neighbours import enclose, near_residues
from foldgauge_schemas.records import ReadOnlyArrays, Structure
from foldgauge_schemas.residues import (
    NUCLEOTIDES,
    POLYMER_ATOM_NAMES,
    POLYMER_LETTERS,
    polymer_types,
)

INCLUSION_RADIUS = 15.0
_RING_FLIP = "CD1 CD2 CE1 CE2"
# Names that may be swapped, two by two.
_SYMMETRIC_NAMES = {
    "D": "OD1 OD2",
    "E": "OE1 OE2",
    "R": "NH1 NH2",
    "V": "CG1 CG2",
    "L": "CD1 CD2",
    "F": _RING_FLIP,
    "Y": _RING_FLIP,
    **dict.fromkeys(NUCLEOTIDES, "OP1 OP2"),
}
_ONE_PAIR = 1 << 16  # One integer counts pairs of atoms in its upper half, and passes in its lower.


def _symmetric_slots() -> np.ndarray:
    slots = np.full((len(POLYMER_LETTERS), 4), -1)
    for letter, names in _SYMMETRIC_NAMES.items():
        kind = POLYMER_LETTERS.index(letter)
        found = [POLYMER_ATOM_NAMES[kind].index(name) for name in names.split()]
        slots[kind, : len(found)] = found
    return slots


_SYMMETRIC_SLOTS = _symmetric_slots()


@dataclass(frozen=True, eq=False)
class LddtCounts(ReadOnlyArrays):
    """Passes (row 0) and tests (row 1). Their ratio is an lDDT.

    Attributes
    ----------
    residues : ndarray, shape (2, L)
        Over the pairs of atoms that have one in the residue.
    chains : ndarray, shape (2, C, C)
        Over those within each chain, on the diagonal, and between two, above it.
    """

    residues: np.ndarray
    chains: np.ndarray

    @property
    def lddt(self) -> float:
        """The share of all tests that pass; NaN if there are none."""
        return float(share_passed(self.residues.sum(axis=1)))


def share_passed(counts: np.ndarray) -> np.ndarray:
    """Return passes over tests; NaN where there are no tests."""
    with np.errstate(invalid="ignore"):
        return np.asarray(counts[0] / counts[1])


@inlined
def _distances(rows: np.ndarray, i: int, atom: int, columns: np.ndarray, j: int) -> Lanes:
    dx = load(columns, 3 * j * WIDTH) - rows[i, 0, atom]
    dy = load(columns, (3 * j + 1) * WIDTH) - rows[i, 1, atom]
    dz = load(columns, (3 * j + 2) * WIDTH) - rows[i, 2, atom]
    return sqrt(dx * dx + dy * dy + dz * dz)


@inner_kernel
def _count(
    native: tuple[np.ndarray, np.ndarray],
    model: tuple[np.ndarray, np.ndarray],
    pairs: np.ndarray,
    chain_of: np.ndarray,
    by_end: np.ndarray,
    by_chains: np.ndarray,
) -> None:
    """Test each pair's atoms: the first residue's in the first array, the second's in the second.

    The arrays are (R, 3, 16): a residue's atoms fill one vector. NaN in the native takes an atom
    out, and in the model fails its tests. The counts are added for each end of the pair.
    """
    previous, size = -1, 0
    for pair in range(pairs.shape[1]):
        i, j = pairs[0, pair], pairs[1, pair]
        if i != previous:
            previous, size = i, WIDTH
            while size and np.isnan(native[0][i, 0, size - 1]):
                size -= 1
        counts = fill(np.int32(0))
        for atom in range(size):
            true = _distances(native[0], i, atom, native[1], j)
            off = absolute(_distances(model[0], i, atom, model[1], j) - true)
            passed = where(off <= 4.0, fill(np.int32(_ONE_PAIR + 1)), _ONE_PAIR)
            passed = where(off <= 2.0, _ONE_PAIR + 2, passed)
            passed = where(off <= 1.0, _ONE_PAIR + 3, passed)
            passed = where(off <= 0.5, _ONE_PAIR + 4, passed)
            counts = where(true < INCLUSION_RADIUS, counts + passed, counts)
        total = sum_lanes(counts)
        for kind, count in enumerate((total & (_ONE_PAIR - 1), 4 * (total >> 16))):
            by_end[0, kind, i] += count
            by_end[1, kind, j] += count
            by_chains[kind, chain_of[i], chain_of[j]] += count


def _in_lanes(atoms: np.ndarray, vectors: int) -> np.ndarray:
    """Return (L, slots, 3) atoms as (L * vectors, 3, 16)."""
    lanes = np.full((len(atoms), vectors, 3, WIDTH), np.nan, dtype=np.float32)
    for vector in range(vectors):
        part = atoms[:, vector * WIDTH : (vector + 1) * WIDTH]
        lanes[:, vector, :, : part.shape[1]] = part.transpose(0, 2, 1)
    return lanes.reshape(-1, 3, WIDTH)


class LddtReference:
    """A native, prepared once for scoring many models. These are laid out on its sequence."""

    def __init__(self, native: Structure) -> None:
        self._shape = native.atoms.shape
        # A nucleotide needs two vectors, and the names that may be swapped are in its first.
        self._vectors = vectors = -(-self._shape[1] // WIDTH)
        self._lanes = lanes = _in_lanes(native.atoms, vectors)
        lengths = [chain.length for chain in native.chains] or [len(native.sequence)]
        self._chain_count = len(lengths)
        self._chain_of = np.repeat(np.arange(len(lengths)), vectors * np.array(lengths))

        slots = _SYMMETRIC_SLOTS[polymer_types(native.sequence)]
        residues, self._ranks = np.nonzero(slots >= 0)
        self._rows, self._slots = vectors * residues, slots[residues, self._ranks]
        self._twins = slots[residues, self._ranks ^ 1]
        # Names are chosen by the contacts between a symmetric atom and one that is not.
        plain = lanes.copy()
        plain[self._rows, :, self._slots] = np.nan
        self._deciding = self._symmetric_atoms(lanes, self._slots), plain

        spheres = enclose(lanes.transpose(0, 2, 1))
        next_residue = (np.arange(len(lanes)) // vectors + 1) * vectors
        near = near_residues(spheres, INCLUSION_RADIUS + 0.01, next_residue)
        self._pairs = np.stack([near.first, near.second]).view(np.int32)
        between = self._chain_of.take(near.first) != self._chain_of.take(near.second)
        self._pairs_between = self._pairs.compress(between, axis=1)
        self._naming_within = self._naming_pairs(self._pairs.compress(~between, axis=1))
        self._naming_between = self._naming_pairs(self._pairs_between)

    def score(self, model: Structure) -> tuple[float, np.ndarray]:
        """Return the lDDT of `model`, and that of each residue.

        Both scores are on 0-1, higher being better, and an atom that the model lacks fails its
        tests. A residue gets NaN if either structure lacks it or it has no contacts.
        """
        counts, _ = self.count(model.atoms)
        return counts.lddt, np.where(model.present, share_passed(counts.residues), np.nan)

    def count(self, atoms: np.ndarray) -> tuple[LddtCounts, LddtCounts]:
        """Test a model on all pairs of atoms, and again on only those between chains.

        Each time, a residue's symmetric names are swapped if it then passes more of those tests.
        """
        if atoms.shape != self._shape:
            raise ValueError(f"Expected atoms of shape {self._shape}, got {atoms.shape}.")
        given = _in_lanes(atoms, self._vectors)
        kept, swapped = (self._symmetric_atoms(given, at) for at in (self._slots, self._twins))
        gain_within, gain_between = (
            self._tally(self._deciding, (swapped, given), pairs)[0][0, 0]
            - self._tally(self._deciding, (kept, given), pairs)[0][0, 0]
            for pairs in (self._naming_within, self._naming_between)
        )
        return (
            self._count_renamed(given, gain_within + gain_between > 0, self._pairs),
            self._count_renamed(given, gain_between > 0, self._pairs_between),
        )

    def _symmetric_atoms(self, lanes: np.ndarray, slots: np.ndarray) -> np.ndarray:
        """Return only the symmetric atoms, moved to the first lanes."""
        chosen = np.full_like(lanes, np.nan)
        chosen[self._rows, :, self._ranks] = lanes[self._rows, :, slots]
        return chosen

    def _naming_pairs(self, pairs: np.ndarray) -> np.ndarray:
        """Return the pairs, in either direction, whose first residue has symmetric atoms."""
        symmetric = np.bincount(self._rows, minlength=len(self._lanes)) > 0
        both = np.concatenate([pairs, pairs[::-1]], axis=1)
        both = both.compress(symmetric.take(both[0]), axis=1)
        # The kernel is fastest if a residue's pairs come together; 16 bits sort in linear time.
        return both.take(np.argsort(both[0].astype(np.uint16), kind="stable"), axis=1)

    def _count_renamed(self, given: np.ndarray, swap: np.ndarray, pairs: np.ndarray) -> LddtCounts:
        chosen, at = given.copy(), np.flatnonzero(swap[self._rows])
        chosen[self._rows[at], :, self._slots[at]] = given[self._rows[at], :, self._twins[at]]
        by_end, by_chains = self._tally((self._lanes, self._lanes), (chosen, chosen), pairs)
        by_row = by_end[0] + by_end[1]
        return LddtCounts(by_row.reshape(2, -1, self._vectors).sum(axis=2), by_chains)

    def _tally(
        self,
        native: tuple[np.ndarray, np.ndarray],
        model: tuple[np.ndarray, np.ndarray],
        pairs: np.ndarray,
    ) -> tuple[np.ndarray, np.ndarray]:
        by_end = np.zeros((2, 2, len(self._lanes)), dtype=np.int64)
        by_chains = np.zeros((2, self._chain_count, self._chain_count), dtype=np.int64)
        _count(native, model, pairs, self._chain_of, by_end, by_chains)
        return by_end, by_chains
