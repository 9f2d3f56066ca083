"""The learnt methods, the hybrids and gauge, on real pools."""

import functools
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from foldgauge.geometry.pairs import compare_pool
from foldgauge.methods import features
from foldgauge.methods.base import CannotScore, Model, Pool
from foldgauge.methods.features import agreement, held_out
from foldgauge.methods.features.pair_agreement import pair_sums
from foldgauge.methods.features.sequence import classes
from foldgauge.methods.features.sequence.prediction import predict_sequence
from foldgauge.methods.registry import built_in_methods
from foldgauge.methods.single import proq2, qprob
from foldgauge_ingest.targets.profiles import read_profile
from foldgauge_schemas.records import Estimate, Structure, Target
from training.corpus import real_pool
from training.ridge import pool_weights

METHODS = built_in_methods()
PER_RESIDUE = ["proq2", "multicom-cluster", "multicom-novel", "gauge-single"]
SINGLES = ["modelevaluator", "modelcheck2", "selectpro", "qprob", *PER_RESIDUE]


@pytest.fixture(scope="module")
def known(pools):
    return functools.cache(lambda name: real_pool(pools / name))


@pytest.fixture
def domain(known):
    return known("T0893-D2")


@pytest.fixture
def best(domain):
    return list(domain.models())[domain.gdt_ts.argmax()]


def with_atoms(model, atoms):
    structure = Structure(model.target.sequence, np.array(atoms, dtype=np.float32))
    return replace(model, structure=structure, memo={})


def pool_of(models, needs):
    def outcome(name, model):
        try:
            return METHODS[name].score(model)
        except CannotScore as cause:
            return cause

    return Pool(
        target=models[0].target,
        prediction=models[0].prediction,
        names=[model.name for model in models],
        structures=[model.structure for model in models],
        pair_table=compare_pool(np.array([model.structure.ca for model in models])),
        estimates={name: [outcome(name, model) for model in models] for name in needs},
    )


def outcomes(name, models):
    return METHODS[name].score(pool_of(models, METHODS[name].needs)).outcomes


def scores(name, models):
    return np.array([estimate.score for estimate in outcomes(name, models)])


@pytest.mark.parametrize("name", SINGLES)
def test_scores_follow_gdt_ts_on_a_held_out_target(name, domain):
    found = [METHODS[name].score(model).score for model in domain.models()]

    assert np.corrcoef(found, domain.gdt_ts)[0, 1] > 0.8
    assert 0 < min(found) < max(found) < 1


@pytest.mark.parametrize("name", PER_RESIDUE)
def test_errors_follow_the_true_distances_and_only_where_there_are_residues(name, domain, best):
    errors = METHODS[name].score(best).errors

    np.testing.assert_array_equal(np.isfinite(errors), best.structure.present)
    true = domain.distances[domain.gdt_ts.argmax()]
    assert np.corrcoef(errors[best.target.modelled], true)[0, 1] > 0.3


@pytest.mark.parametrize("name", SINGLES)
def test_moving_a_model_changes_nothing_and_cutting_it_costs(name, best):
    atoms = best.structure.atoms
    moved = atoms @ Rotation.random(rng=0).as_matrix() + 40
    half = np.where(np.arange(len(atoms))[:, None, None] < 160, np.nan, atoms)

    whole, turned, cut = (
        METHODS[name].score(with_atoms(best, a)).score for a in (atoms, moved, half)
    )

    assert turned == pytest.approx(whole, abs=0.02)  # Areas are sampled on points fixed in space.
    assert cut < 0.6 * whole


@pytest.mark.parametrize(
    "kept", [np.s_[100:101], np.s_[100:103], np.s_[::2], np.s_[:, 1], np.s_[:, :4]]
)
def test_fragments_and_bare_traces_get_finite_scores(kept, best):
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


def test_the_mirror_image_is_a_wrong_fold(best):
    score = METHODS["gauge-single"].score
    assert score(with_atoms(best, -best.structure.atoms)).score < score(best).score - 0.2


def test_a_model_without_side_chains_has_a_low_lddt(best):
    atoms = best.structure.atoms.copy()
    atoms[:, 4:] = np.nan

    whole, bare = outcomes("gauge", [best, with_atoms(best, atoms)])

    assert bare.details["lddt"] < 0.4 * whole.details["lddt"]


def test_pair_sums_match_plain_numpy(best):
    predicted = best.predicted
    beta = classes.beta_positions(best.structure.atoms[predicted.residues])
    first, second = np.triu_indices(len(beta), 6)
    chance = classes.nearer_than((predicted.distances[first, second - first - 1] / 255) ** 2, 8)
    touching = np.linalg.norm(beta[first] - beta[second], axis=1) < 8

    sums = pair_sums(best)

    for found, terms in [
        (sums.contacts, touching),
        (sums.foreseen, chance * touching),
        (sums.expected_order, chance * (second - first)),
    ]:
        expected = np.bincount(np.r_[first, second], np.r_[terms, terms])
        np.testing.assert_allclose(found, expected, rtol=1e-4, atol=1e-4)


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
    model = next(known("T1006").models())
    profile = read_profile((data / "profiles" / "T1006.aln").read_text(), model.target.sequence)
    informed = replace(model, target=replace(model.target, profile=profile), memo={})

    changes = {
        n: abs(METHODS[n].score(informed).score - METHODS[n].score(model).score) for n in SINGLES
    }

    assert {n for n in SINGLES if changes[n]} == {"modelcheck2", "proq2", "multicom-novel"}
    assert max(changes.values()) < 0.1


def test_each_real_target_is_scored_by_the_variant_that_left_it_out(pools, load_pool):
    class Stub:
        def __init__(self, folder):
            self.protein = folder.name.partition("-")[0]

    folders = sorted(pools.iterdir())
    stubs = [Stub(folder) for folder in folders]
    weights = pool_weights(stubs, 1.0)

    for folder, stub in zip(folders, stubs, strict=True):
        target = load_pool(folder.name).target
        domain = "".join(np.array(list(target.sequence))[target.modelled])
        left_out = weights[held_out.variant(target.sequence)] == 0
        assert left_out.tolist() == [other.protein == stub.protein for other in stubs]
        assert held_out.variant(domain) == held_out.variant(target.sequence), folder.name
    assert weights[held_out.variant("MQIFVKTLTGKTITLEVEPSDTIENVKAKIQDKEGIPPDQQRLIFAGKQ")].all()


def test_qapro_weighs_by_modelevaluator_and_with_equal_weights_is_apollo(domain):
    pool = pool_of(list(domain.models())[:3], [])
    gdt_ts = pool.pairs.gdt_ts

    def found(*given):
        weighted = replace(pool, estimates={"modelevaluator": given})
        return [estimate.score for estimate in METHODS["qapro"].score(weighted).outcomes]

    apollo = [estimate.score for estimate in METHODS["apollo"].score(pool).outcomes]
    assert found(*[Estimate(0.4)] * 3) == pytest.approx(apollo)
    first = found(Estimate(0.2), Estimate(0.6), CannotScore("failed"))[0]
    assert first == pytest.approx(0.6 * gdt_ts[0, 1] + 0.4 * gdt_ts[0, 2])


def test_multicom_construct_is_qapro_with_errors(domain):
    models = list(domain.models())[:4]

    found = outcomes("multicom-construct", models)

    assert [estimate.score for estimate in found] == scores("qapro", models).tolist()
    assert all(np.isfinite(e.errors).sum() == domain.target.modelled.sum() for e in found)


def test_gauge_finds_the_one_good_model_where_consensus_fails(known):
    pool = known("T0860-D1")
    models = list(pool.models())

    assert pool.gdt_ts[scores("apollo", models).argmax()] < 0.2
    assert scores("gauge", models).argmax() == pool.gdt_ts.argmax()


def test_near_copies_of_a_poor_model_hardly_move_gauge(domain):
    models, random = list(domain.models()), np.random.default_rng(0)
    poor = models[np.argsort(domain.gdt_ts)[5]]
    shifts = random.normal(0, 0.15, (40, len(poor.structure.atoms), 1, 3))
    flooded = [*models, *(with_atoms(poor, poor.structure.atoms + shift) for shift in shifts)]

    after = scores("gauge", flooded)

    assert after[: len(models)] == pytest.approx(scores("gauge", models), abs=0.02)
    assert after.argmax() == domain.gdt_ts.argmax()
    assert flooded[scores("apollo", flooded).argmax()].name == poor.name


@pytest.mark.parametrize("copies", [1, 5])
def test_gauge_on_one_model_or_its_copies_is_gauge_single(copies, best):
    alone = METHODS["gauge-single"].score(best)

    for estimate in outcomes("gauge", [best] * copies):
        assert estimate.score == pytest.approx(alone.score, abs=1e-4)
        assert estimate.details == pytest.approx(alone.details, abs=1e-4)


def test_gauge_keeps_a_failure_and_puts_each_estimate_inside_its_interval(domain, best):
    collapsed = with_atoms(best, best.structure.atoms * 0)

    failure, *estimates = outcomes("gauge", [collapsed, *domain.models()])

    assert isinstance(failure, CannotScore)
    for estimate in estimates:
        details, (low, high) = estimate.details, estimate.error_bounds[:, domain.target.modelled]
        errors = estimate.errors[domain.target.modelled]
        assert 0 <= details["score_low"] <= estimate.score <= details["score_high"] <= 1
        assert 0 <= details["lddt_low"] <= details["lddt"] <= details["lddt_high"] <= 1
        assert ((low <= errors) & (errors <= high)).all()


def test_many_good_models_that_agree_are_not_called_perfect(known):
    pool = known("T0951")
    good = [model for model, true in zip(pool.models(), pool.gdt_ts, strict=True) if true > 0.9]

    top = max(outcomes("gauge", good[::2]), key=lambda estimate: estimate.score)

    assert top.score < 0.99
    assert top.details["score_low"] < pool.gdt_ts.max()
