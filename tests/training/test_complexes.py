"""The simulation and the fits behind `gauge` for complexes."""

import numpy as np
import pytest

from foldgauge.fitted import load_weights
from foldgauge.methods.features import interface_physics
from foldgauge.network import sigmoid
from foldgauge_ingest.targets.pools import read_pool
from training.complexes.docking import WRONG_POSES
from training.complexes.lines import Rows, fit_bounds, fit_line
from training.complexes.partners import Partners, as_complex
from training.complexes.physics import simulate
from training.complexes.pools import real_pool


def test_shipped_physics_finds_the_right_pose_of_a_pair_that_it_never_saw(complexes):
    model = read_pool([complexes / "7LEW/models/af2_7LEW.pdb"]).structures[0]
    chains = sorted(map(model.chain, range(2)), key=lambda chain: -len(chain.sequence))
    decoys = simulate(Partners("7LEW", 0, "chains", as_complex(*chains)), 0)
    assert decoys.truths[0] > 0.8
    assert np.median(decoys.truths[-WRONG_POSES:]) < 0.1
    odds = decoys.inputs @ load_weights(interface_physics.WEIGHTS_FILE)["line"][:-1]
    assert decoys.truths[odds.argmax()] > 0.6


def test_no_model_of_alphafold_3_is_fitted_on(complexes):
    for name, left in (("8K00", ["af2_8K00"]), ("1Y8H", [])):
        assert [model.name for model in real_pool(complexes / name).to_fit_on().models] == left


def test_a_line_learns_from_differences_within_pools():
    rng = np.random.default_rng(0)
    # The pools with the larger inputs are the worse ones, though in each pool larger is better.
    pools = [
        Rows(inputs[:, None] + level, sigmoid(inputs - level), np.full(200, 5.0))
        for level in (-1, 0, 1)
        for inputs in [rng.normal(0, 0.5, 200)]
    ]
    priors = [(0, 3), (0, 3)]
    assert fit_line(pools, priors)[0] < 0
    assert fit_line(pools, priors, pool_spread=2)[0] == pytest.approx(1, abs=0.05)


def test_bounds_hold_nine_in_ten():
    values, noise = np.random.default_rng(0).normal(size=(2, 4000))
    _, low, high = fit_bounds(values, values + noise, np.ones(4000))
    assert np.r_[-low, high] == pytest.approx(1.75, abs=0.15)
