"""Hydrogen bonds and touching atoms, in a crystal structure."""

import numpy as np
import pytest

from foldgauge.geometry.dssp import assign_secondary_structure
from foldgauge.geometry.neighbours import find_neighbours
from foldgauge.methods.features.chemistry import chemistry
from training.targets import read_targets


@pytest.fixture(scope="module")
def crystal(pools):
    return read_targets(pools / "T0861-D1")[0].native


def of_buried(structure, scale=1.0):
    centres = structure.ca[:, None]
    neighbours = find_neighbours(structure.atoms + np.float32(scale - 1) * centres)
    return chemistry(structure.sequence, neighbours, np.ones(len(neighbours.points)))


def test_helices_bond_nearby_and_strands_far_away(crystal):
    letters = np.array(list(assign_secondary_structure(crystal).letters))

    near, far = of_buried(crystal).bonds[:, :2].T

    assert near[letters == "H"].mean() > 0.9 > 5 * far[letters == "H"].mean()
    assert far[letters == "E"].mean() > 0.8 > 5 * near[letters == "E"].mean()


def test_a_swollen_structure_loses_its_bonds_and_its_fit(crystal):
    given, swollen = of_buried(crystal), of_buried(crystal, 1.15)

    assert swollen.bonds.sum() < given.bonds.sum() / 5
    assert swollen.unbonded.sum() > 1.5 * given.unbonded.sum()
    assert swollen.snug.sum() < given.snug.sum() / 2
