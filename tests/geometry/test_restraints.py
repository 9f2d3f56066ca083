import numpy as np
import pytest

from foldgauge.geometry.restraints import restrain, satisfy, separations


def test_a_chain_gets_its_bond_lengths_and_keeps_its_centre():
    points = np.random.default_rng(0).normal(0, 5, (20, 3))
    first, second = np.arange(19), np.arange(1, 20)

    moved = satisfy(points, restrain(first, second, 3.8), sweeps=500)

    assert separations(moved, first, second) == pytest.approx(3.8, abs=1e-3)
    assert moved.mean(axis=0) == pytest.approx(points.mean(axis=0))


def test_fixed_missing_and_satisfied_points_stay_where_they_are():
    points = np.array([[0, 0, 0], [1, 0, 0], [np.nan] * 3, [0, 9, 0]])
    apart = restrain(np.zeros(3, int), np.arange(1, 4), 3.0, np.inf)

    moved = satisfy(points, apart, sweeps=5, mobility=np.array([0, 1, 1, 1]))

    np.testing.assert_allclose(moved, [[0, 0, 0], [3, 0, 0], [np.nan] * 3, [0, 9, 0]])


def test_a_restraint_on_a_point_that_does_not_exist_is_refused():
    with pytest.raises(ValueError, match="does not exist"):
        satisfy(np.zeros((2, 3)), restrain(np.array([0]), np.array([2]), 1.0), sweeps=1)
