"""A potential on the areas over which atoms touch each other and the solvent, like VoroMQA's."""

from typing import NamedTuple

import numpy as np

from foldgauge.fitted import load_weights
from foldgauge.geometry.contact_areas import ContactAreas
from foldgauge.geometry.neighbours import Neighbours
from foldgauge.methods.features.potentials.atomic import atom_types
from foldgauge.methods.features.potentials.orientation import Contacts

WEIGHTS_FILE = "area_potential"
DISTANT = 5
"""From this separation in the chain on, contacts have a table of their own."""
_BURIED_AREA = 3.0  # Å²


class Packing(NamedTuple):
    """Sums over each residue's atoms, shape (L,). Energies are in kT Å²; low is good."""

    local_energy: np.ndarray
    distant_energy: np.ndarray
    solvent_energy: np.ndarray
    distant_area: np.ndarray
    looseness: np.ndarray
    """The volume of the buried atoms' cells over the usual, in Å³."""


def area_contacts(
    types: np.ndarray, neighbours: Neighbours, cells: ContactAreas
) -> tuple[Contacts, np.ndarray]:
    """Classify the faces between residues that are not bonded, and return their areas too."""
    first, second = neighbours.residues[cells.first], neighbours.residues[cells.second]
    kept = np.flatnonzero(second - first > 1)
    first, second = first[kept], second[kept]
    kinds = (second - first >= DISTANT).astype(np.intp)
    table_cells = kinds, types[cells.first[kept]], types[cells.second[kept]]
    return Contacts(first, second, table_cells), cells.areas[kept]


def burial(cells: ContactAreas) -> np.ndarray:
    """Return how far each atom is buried, on 0-1."""
    return np.asarray(np.maximum(1 - cells.solvent / _BURIED_AREA, 0))


def packing(sequence: str, neighbours: Neighbours, cells: ContactAreas) -> Packing:
    """Compare a structure's cells with those of crystal structures."""
    tables, types, size = (
        load_weights(WEIGHTS_FILE),
        atom_types(sequence, neighbours),
        len(sequence),
    )
    contacts, areas = area_contacts(types, neighbours, cells)
    distant = areas * contacts.cells[0]
    excess = (cells.volumes - tables["volumes"][types]) * burial(cells)
    return Packing(
        contacts.energies(tables["contacts"], size, areas - distant),
        contacts.energies(tables["contacts"], size, distant),
        np.bincount(neighbours.residues, cells.solvent * tables["solvent"][types], size),
        np.bincount(np.r_[contacts.first, contacts.second], np.r_[distant, distant], size),
        np.bincount(neighbours.residues, excess, size),
    )
