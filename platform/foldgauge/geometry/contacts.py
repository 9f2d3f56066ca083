"""A complex, prepared once to be compared with many: its contacts between chains.

Two complexes can be compared if their chains' entities, and their residues' positions in those,
mean the same. A *mapping* gives each chain of the reference a chain of the model, or -1.
"""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np

from foldgauge.geometry.frames import lengths
from foldgauge.geometry.jit import also_in_kernels, inlined, kernel
from foldgauge.geometry.neighbours import (
    NearPairs,
    enclose,
    is_piled_up,
    near_residues,
    pairs_within,
    squared_distance,
)
from foldgauge_schemas.errors import InputError
from foldgauge_schemas.records import ReadOnlyArrays, Structure
from foldgauge_schemas.residues import (
    CA,
    CB,
    NUCLEOTIDE_BACKBONE,
    OXT,
    POLYMER_LETTERS,
    UNKNOWN,
    C,
    N,
    polymer_types,
)

CB_CONTACT = 12.0  # Å between CB atoms, for QS-score
ATOM_CONTACT = 5.0  # Å between heavy atoms, for ICS, IPS and DockQ
_LARGEST_PILE = 3000  # Residues; a pile has a contact for each two.
_P = NUCLEOTIDE_BACKBONE.index("P")  # A strand's last nucleotide may have only its phosphate.
_SUGAR = [NUCLEOTIDE_BACKBONE.index(name) for name in ("O5'", "C5'", "C4'", "C3'", "O3'")]
_WITHOUT_CB = np.array([letter in "GX" or letter.islower() for letter in POLYMER_LETTERS])


@also_in_kernels
def qs_weight(distance: Any) -> Any:
    """Return the weight of CB contacts in QS-score: 1 up to 5 Å, and nearly 0 at 12 Å."""
    return np.exp(-2 * (np.maximum(distance - np.float64(5), 0) / 4.28) ** 2)


@also_in_kernels
def qs_agreement(distance: Any, other: Any) -> Any:
    """Return the share of its weight that a contact earns, which both complexes have."""
    return 1 - np.abs(distance - other) / np.float64(CB_CONTACT)


@dataclass(frozen=True, eq=False)
class ContactIndex(ReadOnlyArrays):
    """The CB contacts of a complex, so arranged that two complexes' are matched in one pass.

    Each contact is listed in both directions, in the order of `keys`.

    Attributes
    ----------
    chain_pairs : ndarray, shape (I, 2)
        The chains that have CB contacts, the lower slot first.
    sides : ndarray, shape (C + 1, C + 1)
        2 i for the two chains of pair i in that order, 2 i + 1 in the other; else, and at -1, -1.
    keys : ndarray, shape (n,)
        Equal for the contacts between the same two positions of the same two entities.
    side_of, distances, weights : ndarray, shape (n,)
    """

    chain_pairs: np.ndarray
    sides: np.ndarray
    keys: np.ndarray
    side_of: np.ndarray
    distances: np.ndarray
    weights: np.ndarray


class PreparedComplex:
    """A complex of C chains and L residues. Whatever is searched for is kept for the next use.

    Parameters
    ----------
    positions : ndarray, shape (L,), optional
        Each residue's index in its entity's sequence, or below 0 if it has none. By default
        each chain runs over its whole entity, as a model's does.

    Attributes
    ----------
    structure : Structure
        Without OXT, which counts in no measure of a complex.
    chain_of : ndarray, shape (L,)
    entities, starts : ndarray, shape (C,)
    cb : ndarray, shape (L, 3)
        CB, glycine's CA or a nucleotide's C3'. NaN for a residue with gaps in its backbone, which
        counts in neither QS-score, ICS nor IPS, unless most of its chain is like that.
    chains_in_order : list of int
        The chains that have residues, in an order that depends on the shape alone. Searches take
        them in this order, so that no tie is broken by a chain's name or place in its file.
    """

    def __init__(self, structure: Structure, positions: np.ndarray | None = None) -> None:
        sizes = np.array([chain.length for chain in structure.chains], dtype=np.int64)
        if not len(sizes) or sizes.sum() != len(structure.atoms):
            raise ValueError("Expected a structure whose chains cover all its residues.")
        if len(structure.atoms) > _LARGEST_PILE and is_piled_up(structure.ca):
            raise InputError("many of its residues lie in one place. Check its coordinates.")
        present, types = structure.present, polymer_types(structure.sequence)
        self.nucleic = types > UNKNOWN
        self.atoms = np.array(structure.atoms, dtype=np.float32, order="C")
        self.atoms[~self.nucleic, OXT] = np.nan
        self.structure = Structure(structure.sequence, self.atoms, structure.chains)
        self.chain_of = np.repeat(np.arange(len(sizes)), sizes)
        self.entities = np.array([chain.entity for chain in structure.chains])
        self.starts = np.cumsum(sizes) - sizes
        self._next_chain = (self.starts + sizes)[self.chain_of]
        if positions is None:
            positions = np.arange(len(self.atoms)) - self.starts[self.chain_of]
        known = (positions >= 0) & (self.entities[self.chain_of] >= 0)
        self.positions = np.where(known, positions, -1).astype(np.int64)

        self.sizes = self.by_chain(present)
        self._placed = known & ~np.isnan(np.fmax(self.atoms[:, CA, 0], self.atoms[:, _P, 0]))
        placed = np.flatnonzero(self._placed)
        # The last row and the last column answer -1.
        self._row_at = np.full((len(sizes) + 1, self.positions.max() + 2), -1, dtype=np.int32)
        self._row_at[self.chain_of[placed], self.positions[placed]] = placed
        self.cb = self._contact_points(types)
        self.chains_in_order = self._order_by_shape(np.flatnonzero(present))

    def by_chain(self, values: np.ndarray) -> np.ndarray:
        """Sum an array of shape (L, ...) over each chain."""
        return np.asarray(np.add.reduceat(values, self.starts, axis=0, dtype=np.float64))

    def by_interface(self, contacts: NearPairs, weights: np.ndarray | None = None) -> np.ndarray:
        """Count or sum the contacts of each two chains: symmetric, shape (C + 1, C + 1)."""
        side = len(self.starts) + 1
        cells = self.chain_of.take(contacts.first) * side + self.chain_of.take(contacts.second)
        sums = np.bincount(cells, weights, side * side).reshape(side, side)
        return np.asarray(sums + sums.T)

    def rows_at(self, chains: np.ndarray, positions: np.ndarray) -> np.ndarray:
        """Return the row of each position of each chain, or -1 if there is no such residue."""
        return np.asarray(self._row_at[chains, np.minimum(positions, self._row_at.shape[1] - 1)])

    def counterparts(self, model: "PreparedComplex", mapping: np.ndarray) -> np.ndarray:
        """Return the row of `model` that answers each residue of this complex, or -1."""
        rows = model.rows_at(mapping[self.chain_of], self.positions)
        return np.where(self._placed, rows, -1).astype(np.int64)

    def ca_at(self, rows: np.ndarray) -> np.ndarray:
        """Return the CA positions of `rows`; NaN at -1."""
        return np.where((rows >= 0)[..., None], self.atoms[rows, CA], np.nan)

    @functools.cached_property
    def spheres(self) -> np.ndarray:
        """The centre and radius of each residue, shape (L, 4)."""
        return enclose(self.atoms)

    @functools.cached_property
    def cb_contacts(self) -> NearPairs:
        """The residues of different chains whose `cb` are within `CB_CONTACT`."""
        near = pairs_within(self.cb, CB_CONTACT, partners_from=self._next_chain)
        return NearPairs(near.first.copy(), near.second.copy(), near.distances.copy())

    @functools.cached_property
    def cb_weights(self) -> np.ndarray:
        """The weight of each of `cb_contacts` in QS-score."""
        return np.asarray(qs_weight(self.cb_contacts.distances))

    @functools.cached_property
    def atom_contacts(self) -> NearPairs:
        """The residues of different chains that have heavy atoms within `ATOM_CONTACT`."""
        return self.residues_within(ATOM_CONTACT)

    def residues_within(self, cutoff: float) -> NearPairs:
        """Return the residues of different chains that have heavy atoms within `cutoff` Å."""
        near = near_residues(self.spheres, cutoff + 0.01, self._next_chain)
        return near.where(_touching(self.atoms, self.spheres, near.first, near.second, cutoff))

    @functools.cached_property
    def contact_index(self) -> ContactIndex:
        """`cb_contacts`, arranged for mapping chains."""
        contacts = self.cb_contacts
        touching = self.by_interface(contacts)
        chain_pairs = np.argwhere(np.triu(touching))
        sides = np.full(touching.shape, -1)
        sides[chain_pairs[:, 0], chain_pairs[:, 1]] = 2 * np.arange(len(chain_pairs))
        sides[chain_pairs[:, 1], chain_pairs[:, 0]] = 2 * np.arange(len(chain_pairs)) + 1

        first = np.concatenate([contacts.first, contacts.second])
        second = np.concatenate([contacts.second, contacts.first])
        places = np.where(self.positions < 0, -1, self.entities[self.chain_of] << 20)
        places |= self.positions
        keys = places.take(first) << 32 | places.take(second)
        order = np.argsort(keys)[np.count_nonzero(keys < 0) :]
        own = order % max(1, len(contacts.first))
        return ContactIndex(
            chain_pairs.copy(),
            sides,
            keys[order],
            sides[self.chain_of.take(first[order]), self.chain_of.take(second[order])],
            contacts.distances[own],
            self.cb_weights[own],
        )

    def _contact_points(self, types: np.ndarray) -> np.ndarray:
        has = ~np.isnan(self.atoms[:, :, 0])
        use_cb = has[:, CB] & ~_WITHOUT_CB[types]
        peptide = has[:, N] & has[:, CA] & has[:, C] & (use_cb | _WITHOUT_CB[types])
        complete = np.where(self.nucleic, has[:, _SUGAR].all(axis=1), peptide)
        # A model of only the backbone, or only CA, would otherwise have no interface at all.
        complete |= (2 * self.by_chain(complete) < self.sizes)[self.chain_of]
        points = np.where(use_cb[:, None], self.atoms[:, CB], self.atoms[:, CA])
        points[~complete] = np.nan
        return points

    def _order_by_shape(self, rows: np.ndarray) -> list[int]:
        ca = self.atoms[rows, CA].astype(np.float64)
        spread = lengths(ca - ca.sum(axis=0) / max(1, len(ca))) * (self.positions[rows] + 2)
        keys = np.bincount(self.chain_of[rows], spread, len(self.sizes))
        return [chain for chain in np.argsort(keys, kind="stable").tolist() if self.sizes[chain]]


@inlined
def residues_touch(atoms: np.ndarray, spheres: np.ndarray, i: int, j: int, cutoff: float) -> bool:
    """Say whether two residues have heavy atoms within `cutoff`. Only kernels can call this."""
    reach = cutoff + spheres[j, 3] + 0.01
    if not squared_distance(spheres[i], spheres[j]) <= (reach + spheres[i, 3]) ** 2:
        return False
    for a in range(atoms.shape[1]):
        if squared_distance(atoms[i, a], spheres[j]) <= reach * reach:
            for b in range(atoms.shape[1]):
                if squared_distance(atoms[i, a], atoms[j, b]) <= cutoff * cutoff:
                    return True
    return False


@kernel
def _touching(
    atoms: np.ndarray, spheres: np.ndarray, first: np.ndarray, second: np.ndarray, cutoff: float
) -> np.ndarray:
    touching = np.empty(len(first), np.bool_)
    for pair in range(len(first)):
        touching[pair] = residues_touch(atoms, spheres, first[pair], second[pair], cutoff)
    return touching
