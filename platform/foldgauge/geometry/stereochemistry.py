"""The stereochemistry checks that CASP applies before lDDT: clashes, bonds and angles.

The rules are OpenStructure's. Its tables are not: those of amino acids are measured on
experimental chains by ``python -m training stereochemistry``.

References
----------
Mariani, Biasini, Barbato and Schwede (2013), Bioinformatics 29, 2722-2728.
"""

import functools
from typing import NamedTuple

import numpy as np

from foldgauge.fitted import load_weights
from foldgauge.geometry.frames import dihedrals
from foldgauge.geometry.jit import inlined, kernel
from foldgauge.geometry.neighbours import enclose, near_residues, squared_distance
from foldgauge_schemas.records import Structure
from foldgauge_schemas.residues import (
    CA,
    NUCLEOTIDE_BACKBONE,
    NUCLEOTIDE_SLOTS,
    OXT,
    POLYMER_ATOM_NAMES,
    POLYMER_LETTERS,
    UNKNOWN,
    C,
    N,
    O,
    polymer_types,
)

WEIGHTS_FILE = "stereochemistry"
TOLERANCE = 12  # Standard deviations
NEXT = NUCLEOTIDE_SLOTS  # Added to a slot, it names the atom of the following residue.
# The tables hold the residue types, and then these kinds of link to the following residue.
PEPTIDE, TO_GLYCINE, TO_PROLINE, TO_CIS_PROLINE, PHOSPHODIESTER, NO_LINK = (
    len(POLYMER_LETTERS) + kind for kind in range(6)
)
_OVERLAP = 1.5  # Å by which unbonded atoms may overlap
_RADII = {"C": 1.70, "N": 1.55, "O": 1.52, "P": 1.80, "S": 1.80, "": np.nan}
_SHORTEST_DISULFIDE = 1.03
_LONGEST_CLASH = 2 * max(_RADII["P"], _RADII["S"]) - _OVERLAP
_GLYCINE, _PROLINE, _CYSTEINE = map(POLYMER_LETTERS.index, "GPC")
_SG = POLYMER_ATOM_NAMES[_CYSTEINE].index("SG")


class _Tables(NamedTuple):
    """The bonds and angles of type t are the rows from `starts[t]` to `starts[t + 1]`."""

    starts: np.ndarray
    slots: np.ndarray  # (n, 3); a bond's third is -1
    bounds: np.ndarray  # (n, 2), of a squared length or of a cosine
    bonded: np.ndarray  # By type and two slots
    radii: np.ndarray  # By type and slot


@functools.cache
def _tables() -> _Tables:
    stored = load_weights(WEIGHTS_FILE)
    kinds, slots = stored["kinds"].astype(np.int64), stored["slots"].astype(np.int64)
    limits = stored["means"][:, None] + TOLERANCE * stored["deviations"][:, None] * [-1, 1]
    bond = slots[:, 2] < 0
    cosines = np.cos(np.radians(np.clip(limits[:, ::-1], 0, 180)))
    bonded = np.zeros((NO_LINK + 1, 2 * NEXT, 2 * NEXT), dtype=bool)
    bonded[kinds[bond], slots[bond, 0], slots[bond, 1]] = True
    radii = np.array([[_RADII[name[:1]] for name in names] for names in POLYMER_ATOM_NAMES])
    radii[: UNKNOWN + 1, OXT] = np.nan  # It is not checked: the tables have no bond for it.
    return _Tables(
        np.searchsorted(kinds, np.arange(NO_LINK + 2)),
        slots,
        np.where(bond[:, None], limits**2, cosines),
        bonded | bonded.transpose(0, 2, 1),
        radii,
    )


def sound_atoms(structure: Structure, follows: np.ndarray | None = None) -> np.ndarray:
    """Return the structure's atoms, with NaN for those that fail the checks.

    A clash, or a bond or angle over 12 standard deviations off, removes its atoms' side chains,
    or their whole residues if they are in the backbone.

    Parameters
    ----------
    follows : ndarray of bool, shape (L - 1,), optional
        Whether each residue comes straight before the next row's, and so must be bonded to it. By
        default all do, within a chain.
    """
    atoms = np.array(structure.atoms, dtype=np.float32, order="C")
    types, spheres = polymer_types(structure.sequence), enclose(atoms)
    near = near_residues(spheres, _LONGEST_CLASH)
    links = _links(structure, types, follows)
    flagged = np.zeros(atoms.shape[:2], dtype=bool)
    _flag_bonds_and_angles(atoms, types, links, _tables(), flagged)
    first, second = near.first.astype(np.int64), near.second.astype(np.int64)
    _flag_clashes(atoms, spheres, types, links, first, second, _tables(), flagged)
    rows = np.flatnonzero(flagged.any(axis=1))
    backbone_size = np.where(types[rows] > UNKNOWN, len(NUCLEOTIDE_BACKBONE), O + 1)
    side_chain = np.arange(atoms.shape[1]) >= backbone_size[:, None]
    lost = side_chain | (flagged[rows] & ~side_chain).any(axis=1, keepdims=True)
    atoms[rows] = np.where(lost[:, :, None], np.nan, atoms[rows])
    return atoms


def _links(structure: Structure, types: np.ndarray, follows: np.ndarray | None) -> np.ndarray:
    """Return the kind of each residue's link to the next."""
    atoms, nucleic, links = structure.atoms, types > UNKNOWN, np.full(len(types), NO_LINK)
    links[:-1] = np.where(nucleic[1:], PHOSPHODIESTER, PEPTIDE)
    links[:-1][types[1:] == _GLYCINE] = TO_GLYCINE
    at = np.flatnonzero(types[1:] == _PROLINE)
    omega = dihedrals(atoms[at, CA], atoms[at, C], atoms[at + 1, N], atoms[at + 1, CA])
    links[at] = np.where(np.abs(omega) < np.pi / 2, TO_CIS_PROLINE, TO_PROLINE)
    links[[chain.start + chain.length - 1 for chain in structure.chains]] = NO_LINK
    if follows is not None:
        links[:-1][~follows] = NO_LINK
    return links


@inlined
def _place(residue: int, slot: int) -> tuple[int, int]:
    return (residue + 1, slot - NEXT) if slot >= NEXT else (residue, slot)


@kernel
def _flag_bonds_and_angles(
    atoms: np.ndarray, types: np.ndarray, links: np.ndarray, tables: _Tables, flagged: np.ndarray
) -> None:
    for i in range(len(atoms)):
        for kind in (types[i], links[i]):
            for row in range(tables.starts[kind], tables.starts[kind + 1]):
                a, b = _place(i, tables.slots[row, 0]), _place(i, tables.slots[row, 1])
                value, c = squared_distance(atoms[a], atoms[b]), b
                if tables.slots[row, 2] >= 0:
                    c = _place(i, tables.slots[row, 2])
                    other = squared_distance(atoms[b], atoms[c])
                    across = squared_distance(atoms[a], atoms[c])
                    value = (value + other - across) / (2 * np.sqrt(value * other))
                if value < tables.bounds[row, 0] or value > tables.bounds[row, 1]:
                    flagged[a] = flagged[b] = flagged[c] = True


@kernel
def _flag_clashes(
    atoms: np.ndarray,
    spheres: np.ndarray,
    types: np.ndarray,
    links: np.ndarray,
    first: np.ndarray,
    second: np.ndarray,
    tables: _Tables,
    flagged: np.ndarray,
) -> None:
    slots = atoms.shape[1]
    for pair in range(-len(atoms), len(first)):  # First each residue against itself.
        i = j = len(atoms) + pair
        if pair >= 0:
            i, j = first[pair], second[pair]
        if flagged[i, CA] and flagged[j, CA]:  # Both are lost. This keeps a pile of atoms quick.
            continue
        kind = types[i] if i == j else links[i] if j == i + 1 else NO_LINK
        reach = (spheres[j, 3] + _LONGEST_CLASH) ** 2
        for a in range(slots):
            if not squared_distance(atoms[i, a], spheres[j]) < reach:
                continue
            for b in range(a + 1 if i == j else 0, slots):
                square = squared_distance(atoms[i, a], atoms[j, b])
                if square < _LONGEST_CLASH**2 and not tables.bonded[kind, a, b + NEXT * (i != j)]:
                    least = tables.radii[types[i], a] + tables.radii[types[j], b] - _OVERLAP
                    if types[i] == types[j] == _CYSTEINE and a == b == _SG:
                        least = _SHORTEST_DISULFIDE
                    if square < least * least:
                        flagged[i, a] = flagged[j, b] = True
