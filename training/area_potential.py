"""Adds up the contact areas of crystal structures, for `potentials.areas`."""

from collections.abc import Sequence

import numpy as np

from foldgauge.geometry.contact_areas import contact_areas
from foldgauge.geometry.neighbours import find_neighbours
from foldgauge.methods.features.potentials.areas import area_contacts, burial
from foldgauge.methods.features.potentials.atomic import TYPE_COUNT, atom_types
from foldgauge_schemas.records import Structure

PSEUDO_AREA = 150.0  # Å²
TYPES = TYPE_COUNT + 1


def area_tables(structures: Sequence[Structure]) -> dict[str, np.ndarray]:
    """Return -ln(observed / expected) for each kind of face, and each buried type's usual volume.

    Areas are expected as if the atom types shared them out at random.
    """
    observed, (solvent, volumes, buried) = np.zeros((2, TYPES, TYPES)), np.zeros((3, TYPES))
    for structure in structures:
        neighbours = find_neighbours(structure.atoms)
        types, cells = atom_types(structure.sequence, neighbours), contact_areas(neighbours)
        contacts, areas = area_contacts(types, neighbours, cells)
        np.add.at(observed, contacts.cells, areas)
        solvent += np.bincount(types, cells.solvent, TYPES)
        volumes += np.bincount(types, cells.volumes * burial(cells), TYPES)
        buried += np.bincount(types, burial(cells), TYPES)
    observed += observed.swapaxes(1, 2)
    touching = observed.sum(axis=(0, 1))
    shares = (touching + solvent) / (touching + solvent).sum()
    expected = observed.sum(axis=(1, 2), keepdims=True) * np.outer(shares, shares)
    tables = {
        "contacts": np.log((expected + PSEUDO_AREA) / (observed + PSEUDO_AREA)),
        "solvent": np.log((solvent.sum() * shares + PSEUDO_AREA) / (solvent + PSEUDO_AREA)),
        "volumes": volumes / np.maximum(buried, 1e-9),
    }
    return {name: table.astype(np.float16) for name, table in tables.items()}
