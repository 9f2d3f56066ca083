"""The learnt methods and the hybrids, on real pools."""

from dataclasses import replace

import numpy as np
import pytest

from foldgauge.methods import features
from foldgauge.methods.base import CannotScore, Model
from foldgauge.methods.features import agreement
from foldgauge.methods.features.pair_agreement import pair_sums
from foldgauge.methods.features.sequence import classes
from foldgauge.methods.features.sequence.prediction import predict_sequence
from foldgauge.methods.registry import built_in_methods
from foldgauge.methods.single import proq2, qprob
from foldgauge.pipeline.in_memory import score_pool
from foldgauge_ingest.targets.profiles import read_profile
from foldgauge_schemas.records import Estimate, Structure, Target

METHODS = built_in_methods()
PER_RESIDUE = ["proq2", "multicom-cluster", "multicom-novel", "gauge-single"]
SINGLES = ["modelevaluator", "modelcheck2", "selectpro", "qprob", *PER_RESIDUE]


@pytest.mark.parametrize("name", SINGLES)
def test_scores_follow_gdt_ts(name, domain):
    found = [METHODS[name].score(model).score for model in domain.models]

    assert np.corrcoef(found, domain.gdt_ts)[0, 1] > 0.8
    assert 0 < min(found) < max(found) < 1


@pytest.mark.parametrize("name", PER_RESIDUE)
def test_errors_follow_the_true_distances_and_only_where_there_are_residues(name, domain, best):
    errors = METHODS[name].score(best).errors

    np.testing.assert_array_equal(np.isfinite(errors), best.structure.present)
    true = domain.distances[domain.gdt_ts.argmax()]
    assert np.corrcoef(errors[best.target.modelled], true)[0, 1] > 0.3


@pytest.mark.parametrize("name", SINGLES)
def test_cutting_a_model_costs(name, best, with_atoms):
    atoms = best.structure.atoms
    half = np.where(np.arange(len(atoms))[:, None, None] < 160, np.nan, atoms)

    assert METHODS[name].score(with_atoms(best, half)).score < 0.6 * METHODS[name].score(best).score


@pytest.mark.parametrize(
    "kept", [np.s_[100:101], np.s_[100:103], np.s_[::2], np.s_[:, 1], np.s_[:, :4]]
)
def test_fragments_and_bare_traces_get_finite_scores(kept, best, with_atoms):
    atoms = np.full_like(best.structure.atoms, np.nan)
    atoms[kept] = best.structure.atoms[kept]
    model = with_atoms(best, atoms)

    for name in SINGLES:
        estimate = METHODS[name].score(model)
        assert 0 <= estimate.score <= features.coverage(model), name
        assert np.isfinite(list(estimate.details.values())).all(), name
        if name in PER_RESIDUE:
            assert (estimate.errors[model.structure.present] > 0).all(), name


def test_a_peptide_of_unknown_residues_is_scored(best):
    target = Target("t", "AXG", np.ones(3, dtype=bool))
    atoms = best.structure.atoms[100:103].copy()
    atoms[:, 4:] = np.nan
    structure = Structure("AXG", atoms)
    model = Model(target=target, prediction=predict_sequence(target), name="m", structure=structure)

    assert all(0 <= METHODS[name].score(model).score <= 1 for name in SINGLES)


def test_pair_sums_match_plain_numpy(best):
    predicted = best.predicted
    beta = classes.beta_positions(best.structure.atoms[predicted.residues])
    first, second = np.triu_indices(len(beta), 6)
    chance = classes.nearer_than((predicted.distances[first, second - first - 1] / 255) ** 2, 8)
    touching = np.clip((8.4 - np.linalg.norm(beta[first] - beta[second], axis=1)) / 0.8, 0, 1)

    sums = pair_sums(best)

    for found, terms in [
        (sums.contacts, touching),
        (sums.foreseen, chance * touching),
        (sums.expected_order, chance * (second - first)),
    ]:
        expected = np.bincount(np.r_[first, second], np.r_[terms, terms])
        np.testing.assert_allclose(found, expected, rtol=1e-4, atol=0.15)  # Steps of 1/16 Å.


def test_windows_are_padded_with_zeros():
    values = np.array([1.0, 2, 3])
    assert agreement.windows(values, 3).tolist() == [[0, 1, 2], [1, 2, 3], [2, 3, 0]]
    assert agreement.window_sums(values, 3).tolist() == [3, 6, 5]


def test_proq2_has_its_174_inputs_and_shares_that_add_up(best):
    inputs = proq2.inputs(best)

    assert inputs.shape[1] == 174
    for block in np.split(inputs, [91, 112, 136], axis=1)[:3]:
        assert 0.9 < np.median(block.sum(axis=1)) <= 1


def test_qprob_takes_the_mode_and_not_the_mean():
    found = qprob.likeliest(np.array([0.2, 0.22, 0.9]), np.full(3, 0.05), np.ones(3))
    assert found == pytest.approx(0.21, abs=1e-3)


def test_a_users_alignment_is_read_by_the_methods_that_have_profiles(known, data):
    model = known("T1006").models[0]
    profile = read_profile((data / "profiles" / "T1006.aln").read_text(), model.target.sequence)
    informed = replace(model, target=replace(model.target, profile=profile), memo={})

    changes = {
        n: abs(METHODS[n].score(informed).score - METHODS[n].score(model).score) for n in SINGLES
    }

    assert {n for n in SINGLES if changes[n]} == {"modelcheck2", "proq2", "multicom-novel"}
    assert max(changes.values()) < 0.1


def test_only_gauge_was_trained_on_the_casp_pools_and_nothing_on_the_families_set_aside(
    pools, load_pool, modern
):
    def trained(sequence):
        return {name for name in SINGLES if METHODS[name].trained_on(sequence)}

    def sequence_of(target):
        return (modern / "anti_crispr" / target / "sequence.fasta").read_text().split()[-1]

    for folder in pools.iterdir():
        assert trained(load_pool(folder.name).target.sequence) == {"gauge-single"}, folder.name
    assert trained(sequence_of("6IUF_A")) == set(SINGLES)
    assert not trained(sequence_of("6ANW_A"))


def test_qapro_weighs_every_model_and_itself_by_modelevaluator(domain, pool_of):
    pool = pool_of(domain.models[:3], [])
    given = Estimate(0.2), Estimate(0.6), CannotScore("failed")

    found = METHODS["qapro"].score(replace(pool, estimates={"modelevaluator": given})).outcomes

    expected = pool.pairs.gdt_ts @ [0.2, 0.6, 0.4] / 1.2
    assert [estimate.score for estimate in found] == pytest.approx(expected)


def test_multicom_construct_is_qapro_with_errors(domain, scores):
    models = domain.models[:4]

    names, structures = zip(*((model.name, model.structure) for model in models), strict=True)
    found = score_pool(domain.target, names, structures, ["multicom-construct"])[
        "multicom-construct"
    ].outcomes

    assert [estimate.score for estimate in found] == scores("qapro", models).tolist()
    assert all(np.isfinite(e.errors).sum() == domain.target.modelled.sum() for e in found)
