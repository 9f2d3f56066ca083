"""Contact areas, nearest residues and local agreement, against plain NumPy and closed forms."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from foldgauge.geometry.accessibility import RADII, accessible_areas
from foldgauge.geometry.backbone import ideal_cb
from foldgauge.geometry.contact_areas import contact_areas
from foldgauge.geometry.local_agreement import RADIUS, local_agreement
from foldgauge.geometry.neighbours import find_neighbours
from foldgauge.geometry.surroundings import FARTHEST, NEAREST, find_surroundings
from foldgauge_schemas.residues import CB


@pytest.fixture(scope="module")
def models(load_pool):
    return load_pool("T1006").structures[:3]


def test_two_atoms_share_the_disc_in_which_their_spheres_meet():
    atoms = np.full((2, 15, 3), np.nan)
    atoms[:, CB] = [[0, 0, 0], [1, 2, 3]]

    cells = contact_areas(find_neighbours(atoms))

    # 96 rays an atom give a face to about a tenth.
    assert cells.areas == pytest.approx([np.pi * (RADII[CB] ** 2 - 14 / 4)], rel=0.12)


def test_the_cells_outer_faces_are_the_accessible_surface(models):
    neighbours = find_neighbours(models[0].atoms)

    ours = np.bincount(neighbours.residues, contact_areas(neighbours).solvent)

    theirs = accessible_areas(neighbours).sum(axis=1)[: len(ours)]
    assert ours.sum() == pytest.approx(theirs.sum(), rel=0.02)
    assert np.corrcoef(ours, theirs)[0, 1] > 0.995


@pytest.mark.parametrize("size", [3, 60])
def test_surroundings_are_the_nearest_residues(models, size):
    atoms = models[0].atoms[:size]
    distances = cdist(ideal_cb(atoms), ideal_cb(atoms))

    around = find_surroundings(atoms, np.arange(size))

    expected = np.pad(np.sort(distances)[:, 1:], [(0, 0), (0, NEAREST)], constant_values=FARTHEST)
    assert around.distances == pytest.approx(expected[:, :NEAREST].clip(max=FARTHEST), abs=1e-3)
    heard = around.weights > 0
    found = np.take_along_axis(distances, around.rows, axis=1)
    assert found[heard] == pytest.approx(around.distances[heard], abs=1e-3)


def test_local_agreement_matches_plain_numpy(models):
    has = np.array([model.present for model in models])
    ours, theirs = (cdist(model.ca, model.ca) for model in models[:2])
    weights = np.nan_to_num(np.clip(RADIUS - theirs, 0, 1) * (theirs > 0) * np.isfinite(ours))
    expected = np.nansum(weights / (1 + (ours - theirs) ** 2), axis=1) / weights.sum(axis=1)

    found = local_agreement(models, has, np.array([1]), np.ones((3, 1)))

    np.testing.assert_allclose(found[0, :, 0], expected, atol=1e-4)
    np.testing.assert_allclose(found[1, has[1]], 1, atol=1e-4)
