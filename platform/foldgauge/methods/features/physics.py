"""Simple all-atom energies without hydrogens, for each modelled residue. Low is good."""

from typing import NamedTuple

import numpy as np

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
    kinds = atoms.classes[atoms.first] * atom.CLASSES + atoms.classes[atoms.second]
    rows = atoms.rows[atoms.first], atoms.rows[atoms.second]

    def by_residue(values: np.ndarray) -> np.ndarray:
        return np.bincount(rows[0], values, size) + np.bincount(rows[1], values, size)

    touching = _TOUCHING.take(kinds)
    closeness = touching / np.maximum(atoms.distances, touching)
    closeness *= closeness * closeness
    overlap = np.clip(touching - 0.3 - atoms.distances, 0, 1.5)
    coulomb = np.outer(CHARGES, CHARGES).take(kinds) / np.maximum(atoms.distances, 2.7) ** 2

    bonds = np.flatnonzero(BONDING.take(kinds) & (atoms.distances < LONGEST_BOND))
    areas = features.atom_areas(model)[features.neighbours(model).residues, atoms.slots]
    unbonded = POLAR[atoms.classes] & (areas < 1)
    unbonded[atoms.first[bonds]] = unbonded[atoms.second[bonds]] = False
    backbone = atoms.classes <= atom.MAIN_O
    return Energies(
        repulsion=np.log1p(by_residue(overlap * overlap)),
        attraction=-by_residue(closeness * closeness),
        electrostatics=by_residue(coulomb),
        solvation=np.bincount(atoms.rows, areas * APOLAR[atoms.classes], size) / 100,
        unbonded_side_chain=np.bincount(atoms.rows, unbonded & ~backbone, size),
        unbonded_backbone=np.bincount(atoms.rows, unbonded & backbone, size),
    )
