"""gauge and gauge-single on complexes. The shipped lines have seen some of these pools, so the
tests are of behaviour; `python -m training.complexes` measures the held-out accuracy."""

import functools
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from foldgauge.geometry.contacts import PreparedComplex
from foldgauge.geometry.patches import interface_residues
from foldgauge.methods.applying import was_trained_on
from foldgauge.methods.registry import built_in_methods
from foldgauge.pipeline.in_memory import score_pool
from foldgauge.truth.judge import judge_of
from foldgauge_ingest.targets.catalogue import Choices
from foldgauge_ingest.targets.pools import read_pool
from foldgauge_schemas.records import Confidence
from training.targets import read_targets

METHODS = ("gauge-single", "gauge")
ACCEPTABLE = 0.23  # DockQ


@pytest.fixture(scope="module")
def load(complexes):
    return functools.cache(lambda name: read_targets(complexes / name)[0])


def gauged(pool, structures=None, confidences=None):
    confidences = confidences or (() if structures else pool.confidences)
    structures = structures or pool.structures
    names = [f"model{k:03}" for k in range(len(structures))]
    results = score_pool(
        pool.target, names, structures, ["gauge"], confidences=confidences, workers=1
    )
    return [list(results[method].outcomes) for method in METHODS]


def interface_scores(estimates):
    return np.array([each.interface_score for each in estimates])


def moved(structure, slot, change):
    atoms, rows = structure.atoms.copy(), structure.chains[slot].rows
    atoms[rows] = change(atoms[rows])
    return replace(structure, atoms=atoms)


@pytest.mark.parametrize("name", ["1HSG", "8E3R", "H1202"])
def test_every_output_is_there_and_they_agree(load, name):
    pool = load(name)
    proteins = {
        k for k, c in enumerate(pool.target.chains) if pool.target.sequence[c.start].isupper()
    }
    for estimates in gauged(pool):
        for each, structure in zip(estimates, pool.structures, strict=True):
            for field in ("score", "interface_score"):
                low, high = each.details[f"{field}_low"], each.details[f"{field}_high"]
                assert 0 <= low < getattr(each, field) < high <= 1
            assert {a for a, b in each.parts if b is None} == proteins
            interfaces = [score for (_, b), score in each.parts.items() if b is not None]
            assert min(interfaces) - 1e-3 <= each.interface_score <= max(interfaces) + 1e-3
            inside = interface_residues(PreparedComplex(structure))
            assert (np.isfinite(each.interface_chances) == inside).all()
            has = structure.present
            assert (np.isfinite(each.errors) == has).all()
            assert (each.error_bounds[0, has] <= each.errors[has]).all()
            assert (each.errors[has] <= each.error_bounds[1, has]).all()


def test_packing_alone_knows_a_true_interface_from_damaged_ones(load):
    pool = load("7LEW")
    true = pool.structures[0]
    centres = [np.nanmean(true.ca[chain.rows], axis=0) for chain in true.chains]
    axis = (centres[0] - centres[1]) / np.linalg.norm(centres[0] - centres[1])
    turn = Rotation.from_rotvec(2 * axis).as_matrix()
    damages = [
        lambda atoms: (atoms - centres[1]) @ turn + centres[1],
        lambda atoms: atoms + 6 * axis,
        lambda atoms: atoms - 60 * axis,
        lambda atoms: atoms * np.nan,
    ]
    for estimates in gauged(pool, [true, *(moved(true, 1, damage) for damage in damages)]):
        scores = interface_scores(estimates)
        assert scores[0] > ACCEPTABLE > scores[1:].max()
        assert scores[3:].tolist() == [0, 0]
        assert np.argmax([each.score for each in estimates]) == 0


def test_paired_strands_of_dna_are_an_interface(load):
    pool = load("8E3R")
    strands = [
        k for k, c in enumerate(pool.target.chains) if pool.target.sequence[c.start].islower()
    ]
    assert all(each.parts[tuple(strands)] > 0.5 for each in gauged(pool)[1])


def test_neither_the_order_of_chains_nor_the_place_matters(load):
    pool = load("1HSG")
    turn = Rotation.random(rng=0).as_matrix().astype(np.float32)
    others = [replace(s, atoms=np.roll(s.atoms, 99, axis=0) @ turn + 40) for s in pool.structures]
    for before, after in zip(gauged(pool, pool.structures), gauged(pool, others), strict=True):
        assert interface_scores(after) == pytest.approx(interface_scores(before), abs=0.01)


def test_near_copies_of_one_model_are_judged_as_it_is_alone(load):
    pool = load("1HSG")
    copies = [replace(pool.structures[3], atoms=pool.structures[3].atoms + k) for k in range(6)]
    alone, together = gauged(pool, copies)
    assert interface_scores(together) == pytest.approx(interface_scores(alone), abs=0.005)


def test_one_good_model_outlasts_a_crowd_of_a_wrong_one(load):
    pool, rng = load("1HSG"), np.random.default_rng(0)
    good, wrong = pool.structures[0], pool.structures[4]
    crowd = [moved(wrong, 1, lambda atoms: atoms + rng.normal(0, 0.3, 3)) for _ in range(25)]
    assert interface_scores(gauged(pool, [*crowd, good])[1]).argmax() == 25


def boasts(size):
    """The highest confidence, as three kinds of forger would state it, and then none at all."""
    noise, pae = np.random.default_rng(0).uniform(-1, 1, size), np.zeros((size, size))
    for plddts in (np.full(size, 100.0), np.full(size, 96.0), 98.8 + noise):
        yield Confidence(plddt=plddts.mean(), iptm=1.0, plddts=plddts, pae=pae)
    yield Confidence()


@pytest.mark.parametrize(("name", "step"), [("1HSG", 1), ("8K00", 1), ("T1187o", 6)])
def test_a_poor_model_with_the_highest_confidence_does_not_come_first(load, name, step):
    pool = load(name)
    structures, judge = pool.structures[::step], judge_of(pool.whole_native, ["dockq_wave"])
    poor = np.array([judge(model).measures["dockq_wave"] < 0.1 for model in structures])
    # The poor model that packs best is the most dangerous.
    forger = (interface_scores(gauged(pool, structures)[0]) * poor).argmax()
    for boast in boasts(len(pool.target.sequence)):
        stated = pool.confidences[::step]
        stated[forger] = boast
        estimates = gauged(pool, structures, stated)[1]
        assert interface_scores(estimates).argmax() != forger
        assert np.argmax([each.score for each in estimates]) != forger
        assert ("confidence_ignored" in estimates[forger].details) == bool(boast.plddt)


def test_boasting_gains_nothing_among_models_that_admit_their_doubt(complexes):
    files = sorted((complexes / "without_native/H1140/models").iterdir())[::8]
    pool = read_pool(files, Choices(b_factors="plddt"))
    forger = np.argsort(interface_scores(gauged(pool)[1]))[len(files) // 3]
    stated = [*pool.confidences]
    stated[forger] = next(boasts(len(pool.target.sequence)))
    assert interface_scores(gauged(pool, confidences=stated)[1]).argmax() != forger


def test_a_believable_confidence_counts(load):
    pool = load("1HSG")
    sure, unsure = pool.confidences[0], pool.confidences[4]
    scores = [
        gauged(pool, pool.structures[:1], [own])[1][0].interface_score for own in (sure, unsure)
    ]
    assert scores[0] > scores[1] + 0.3


def test_complexes_that_were_fitted_on_are_marked(load):
    for name in METHODS:
        method = built_in_methods()[name].on_complexes
        assert was_trained_on(method, load("1HSG").target)
        assert not was_trained_on(method, load("7RK7").target)
