"""Simple all-atom energies without hydrogens, for each modelled residue. Low is good."""

from typing import NamedTuple

import numpy as np

from foldgauge.geometry.jit import fast_kernel
from foldgauge.methods import features
from foldgauge.methods.base import Model, shared
from foldgauge.methods.features import atom_classes as atom

_KINDS = np.arange(atom.CLASSES)
DONOR = np.isin(_KINDS, [atom.MAIN_N, atom.NH, atom.NH2, atom.HYDROXYL])
ACCEPTOR = np.isin(_KINDS, [atom.MAIN_O, atom.ACID_O, atom.AMIDE_O, atom.HYDROXYL])
POLAR = DONOR | ACCEPTOR
APOLAR = np.isin(_KINDS, [atom.METHYL, atom.CARBON, atom.SULFUR])
BONDING = np.outer(DONOR, ACCEPTOR) | np.outer(ACCEPTOR, DONOR)
_RADII = np.where(POLAR, 1.55, 1.85)
_TOUCHING = np.where(BONDING, 2.7, _RADII[:, None] + _RADII).astype(np.float32)
_TOUCHING[atom.SULFUR, atom.SULFUR] = 2.0
CHARGES = 0.5 * (_KINDS == atom.NH2) - 0.5 * (_KINDS == atom.ACID_O)
LONGEST_BOND = 3.5  # Å between donor and acceptor


class Energies(NamedTuple):
    """Each has shape (n,), in arbitrary units. A pair counts for both its residues."""

    repulsion: np.ndarray
    attraction: np.ndarray
    electrostatics: np.ndarray
    solvation: np.ndarray
    """The exposed area of apolar atoms, in units of 100 Å²."""
    unbonded_side_chain: np.ndarray
    """The buried donors and acceptors that have no partner."""
    unbonded_backbone: np.ndarray


@shared
def energies(model: Model) -> Energies:
    """Sum the terms over each residue's atoms."""
    atoms, size = atom.atom_contacts(model), len(model.predicted.residues)
    sums, bonded = np.zeros((3, size)), np.zeros(len(atoms.classes), dtype=bool)
    _add_pairs(atoms.classes, atoms.rows, atoms.first, atoms.second, atoms.distances, sums, bonded)
    areas = features.atom_areas(model)[features.neighbours(model).residues, atoms.slots]
    unbonded = POLAR[atoms.classes] & (areas < 1) & ~bonded
    backbone = atoms.classes <= atom.MAIN_O
    return Energies(
        repulsion=np.log1p(sums[0]),
        attraction=-sums[1],
        electrostatics=sums[2],
        solvation=np.bincount(atoms.rows, areas * APOLAR[atoms.classes], size) / 100,
        unbonded_side_chain=np.bincount(atoms.rows, unbonded & ~backbone, size),
        unbonded_backbone=np.bincount(atoms.rows, unbonded & backbone, size),
    )


@fast_kernel
def _add_pairs(
    classes: np.ndarray,
    rows: np.ndarray,
    first: np.ndarray,
    second: np.ndarray,
    distances: np.ndarray,
    sums: np.ndarray,
    bonded: np.ndarray,
) -> None:
    for pair in range(len(first)):
        a, b, distance = first[pair], second[pair], distances[pair]
        touching = _TOUCHING[classes[a], classes[b]]
        overlap = min(max(touching - 0.3 - distance, 0), 1.5)
        closeness = (touching / max(distance, touching)) ** 6
        coulomb = CHARGES[classes[a]] * CHARGES[classes[b]] / max(distance, 2.7) ** 2
        for term, value in enumerate((overlap * overlap, np.float64(closeness), coulomb)):
            sums[term, rows[a]] += value
            sums[term, rows[b]] += value
        if distance < LONGEST_BOND and BONDING[classes[a], classes[b]]:
            bonded[a] = bonded[b] = True
