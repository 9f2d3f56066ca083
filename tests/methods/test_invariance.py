"""No score depends on where a model lies."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from foldgauge.pipeline.in_memory import score_pool
from foldgauge_schemas.records import Structure

# These are of ranks or of Z-scores, which any change between two nearly equal models can move.
OF_ORDER = {"consensus-6", "consensus-14", "multicom", "mean-z"}


@pytest.fixture(scope="module")
def scored(known):
    pool = known("T0922-D1")
    models = [pool.models[row] for row in np.argsort(-pool.gdt_ts)[::3]]

    def score(move):
        moved = [np.float32(move(model.structure.atoms)) for model in models]
        structures = [Structure(pool.target.sequence, atoms) for atoms in moved]
        results = score_pool(pool.target, list("abcdefg")[: len(models)], structures, workers=1)
        return {
            name: [outcome.score for outcome in result.outcomes]
            for name, result in results.items()
            if name != "plddt"
        }

    return score(lambda atoms: atoms), score


@settings(max_examples=8)
@given(seed=st.integers(0, 2**32 - 1))
def test_a_rigid_motion_of_each_model_moves_no_method(scored, seed):
    (before, score), random = scored, np.random.default_rng(seed)

    after = score(lambda a: a @ Rotation.random(rng=random).as_matrix() + random.normal(0, 100, 3))

    assert len(after) >= 29
    for name, values in after.items():
        assert values == pytest.approx(before[name], abs=0.002), name


@settings(max_examples=4)
@given(seed=st.integers(0, 2**32 - 1))
def test_noise_as_small_as_a_files_rounding_moves_no_method_far(scored, seed):
    (before, score), random = scored, np.random.default_rng(seed)

    after = score(lambda atoms: atoms + random.normal(0, 0.001, atoms.shape))

    for name in after.keys() - OF_ORDER:
        limit = 0.002 if name.startswith("gauge") else 0.01
        assert after[name] == pytest.approx(before[name], abs=limit), name
