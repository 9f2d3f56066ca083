import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from foldgauge.geometry.accessibility import RADII, accessible_areas
from foldgauge.geometry.neighbours import CLOSE, REACH, find_neighbours, is_piled_up, pairs_within
from foldgauge_schemas.residues import CA, SLOTS


def as_set(first, second):
    return set(zip(first.tolist(), second.tolist(), strict=True))


def closer_than(points, cutoff):
    return as_set(*np.nonzero(np.triu(cdist(points, points) < cutoff, 1)))


@given(st.integers(0, 700), st.sampled_from([1, 10, 40]))
def test_pairs_are_those_that_brute_force_finds(size, spread):
    points = np.random.default_rng(size).integers(-spread, spread + 1, (size, 3)).astype(float)
    points[::7] = np.nan

    pairs = pairs_within(points, 6.5)

    distances = cdist(points, points)
    first, second = np.nonzero(np.triu(distances < 6.5, 1))
    np.testing.assert_array_equal([pairs.first, pairs.second], [first, second])
    np.testing.assert_allclose(pairs.distances, distances[first, second], atol=1e-5)


def test_no_close_atoms_or_residues_in_reach_are_missed(load_pool):
    found = find_neighbours(load_pool("T1006").native.atoms)

    atoms = as_set(found.atom_pairs.first, found.atom_pairs.second)
    assert (
        closer_than(found.points, CLOSE - 1e-3) <= atoms <= closer_than(found.points, CLOSE + 1e-3)
    )
    owners = found.residues.tolist()
    needed = {(owners[a], owners[b]) for a, b in closer_than(found.points, REACH - 1e-3)}
    missed = needed - as_set(found.residue_pairs.first, found.residue_pairs.second)
    assert all(i == j for i, j in missed)


@given(st.floats(0.5, 9), st.integers(0, 100))
def test_two_spheres_have_the_area_that_geometry_gives(distance, seed):
    direction = np.random.default_rng(seed).normal(size=3)
    atoms = np.full((2, SLOTS, 3), np.nan, dtype=np.float32)
    atoms[:, CA] = [[0, 0, 0], distance * direction / np.linalg.norm(direction)]
    radius = RADII[CA]

    areas = accessible_areas(find_neighbours(atoms))

    exact = 2 * np.pi * radius * (radius + min(distance / 2, radius))
    # One point is 0.5 Å², and a cap's edge can fall either side of a few.
    assert areas[:, CA] == pytest.approx([exact, exact], abs=3.5)


def test_only_collapsed_coordinates_are_a_pile(load_pool):
    ca = load_pool("T0861-D1").native.ca

    assert [is_piled_up(ca * scale) for scale in (1, 0.6, 0.1, 0)] == [False, False, True, True]
