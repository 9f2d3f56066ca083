import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from foldgauge.geometry.dssp import assign_secondary_structure
from foldgauge.geometry.side_chains import missing_atoms
from foldgauge.geometry.superposition import superpose
from foldgauge.selection.soundness import count_faults
from foldgauge.simulation import simulate_target, write_dataset
from foldgauge_schemas.casp_names import submission_of
from foldgauge_schemas.errors import UsageError


def true_gdt_ts(simulated):
    return np.array([superpose(m.ca, simulated.native.ca).gdt_ts for m in simulated.structures])


@given(length=st.integers(30, 600), seed=st.integers(0, 1000))
def test_a_native_is_a_compact_unbroken_full_atom_chain(length, seed):
    native = simulate_target(length=length, models=1, seed=seed).native

    faults = count_faults(native)
    assert native.present.sum() == length
    assert not missing_atoms(native).any()
    assert (faults.ca_clashes, faults.breaks) == (0, 0)
    # Real globular proteins have a radius of gyration near 2.2 L^0.38.
    assert 0.85 < np.sqrt(native.ca.var(axis=0).sum()) / (2.2 * length**0.38) < 1.7


def test_the_longest_target_has_helices_sheets_and_an_oily_core():
    native = simulate_target(length=5000, models=1).native

    letters = assign_secondary_structure(native).letters
    crowding = np.array([(np.linalg.norm(native.ca - ca, axis=1) < 10).sum() for ca in native.ca])
    oily = np.isin(list(native.sequence), list("AVILMFC"))
    assert letters.count("H") > 1000
    assert letters.count("E") > 500
    assert oily[crowding > 20].mean() > 2 * oily[crowding < 14].mean()


def test_a_seed_fixes_the_pool():
    first, again, other = (simulate_target(length=50, models=6, seed=s) for s in (3, 3, 4))

    for model, twin in zip(first.structures, again.structures, strict=True):
        np.testing.assert_array_equal(model.atoms, twin.atoms)
    assert first.target.sequence == again.target.sequence != other.target.sequence


def test_difficulty_runs_from_nearly_right_to_the_wrong_fold():
    easy, hard = (true_gdt_ts(simulate_target(difficulty=d, models=40)) for d in (0, 1))

    assert np.median(easy) > 0.85
    assert np.median(hard) < 0.4


def test_a_pool_has_named_predictors_partial_models_and_duplicates():
    pool = simulate_target(length=60, models=200)

    assert len({submission_of(name).predictor for name in pool.names}) == 40
    assert 0 < sum(not model.present.all() for model in pool.structures) < 60
    assert 170 < len({model.ca.tobytes() for model in pool.structures}) < 200


def test_written_targets_read_back_and_say_that_they_are_simulated(tmp_path):
    from training.targets import read_targets

    write_dataset(tmp_path, targets=2, models=7, lengths=(40, 50))

    (loaded,) = read_targets(tmp_path / "SIM002")
    assert len(loaded.names) == 7
    assert loaded.native.present.all()
    assert all("SIMULATED" in file.read_text() for file in tmp_path.rglob("*.*"))


@pytest.mark.parametrize(
    "wrong", [{"length": 29}, {"length": 5001}, {"models": 0}, {"difficulty": 2}]
)
def test_arguments_out_of_range_are_refused(wrong):
    with pytest.raises(UsageError, match="simulated"):
        simulate_target(**wrong)
