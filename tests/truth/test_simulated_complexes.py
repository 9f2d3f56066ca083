"""Complexes whose right answer is known by construction."""

import functools
import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from foldgauge.geometry import chain_mapping
from foldgauge.geometry.chain_mapping import map_by_contacts, map_rigidly
from foldgauge.geometry.contacts import PreparedComplex
from foldgauge.geometry.dockq import capri_class
from foldgauge.geometry.moments import pair_moments, rmsds
from foldgauge.simulation.complexes import assembled, shaken, symmetric_copies
from foldgauge.truth.judge import judge_of
from foldgauge_schemas.errors import InputError
from foldgauge_schemas.records import Native
from foldgauge_schemas.residues import CA, CB


@pytest.fixture(scope="module")
def chain(load_pool):
    return load_pool("T1006").whole_native.structure


@pytest.fixture(scope="module")
def copies(chain):
    return functools.cache(lambda group: symmetric_copies(chain, group))


def judged(chain, model, native, **options):
    positions = np.tile(np.arange(len(chain.sequence)), len(native))
    judge = judge_of(Native(assembled(chain.sequence, native), positions), **options)
    return judge(assembled(chain.sequence, model))


def prepared(chain, *complexes):
    return [PreparedComplex(assembled(chain.sequence, copies)) for copies in complexes]


def plain_qs(reference, model):
    """QS-global by its definition, for chains that are already in the same order."""
    chain_of = np.repeat(np.arange(len(reference)), reference.shape[1])
    distances = []
    for atoms in map(np.concatenate, (reference, model)):
        cb = np.where(np.isnan(atoms[:, CB]), atoms[:, CA], atoms[:, CB])
        distances.append(np.linalg.norm(cb[:, None] - cb, axis=2)[chain_of[:, None] < chain_of])
    near, far = np.minimum(*distances), np.maximum(*distances)
    weights = np.where(near < 12, np.exp(-2 * (np.maximum(near - 5, 0) / 4.28) ** 2), 0)
    return (weights * (far < 12) * (1 - (far - near) / 12)).sum() / weights.sum()


@pytest.mark.parametrize("group", ["C2", "D3", "I"])
def test_a_native_in_another_order_is_a_perfect_model(chain, copies, group):
    native = shaken(copies(group), 0.5, np.random.default_rng(0))
    order = np.random.default_rng(3).permutation(len(native))
    truth = judged(chain, native[order], native)

    assert list(truth.mapping.values()) == np.argsort(order).tolist()
    for name, value in truth.measures.items():
        assert value == pytest.approx(0 if name == "rmsd" else 1, abs=1e-3), name


def test_the_mapping_is_the_best_by_the_definition_of_qs_score(chain, copies):
    native, model = (shaken(copies("C4"), 3, np.random.default_rng(seed)) for seed in (1, 2))
    scores = {o: plain_qs(native, model[list(o)]) for o in itertools.permutations(range(4))}
    found = map_by_contacts(*prepared(chain, native, model))

    assert tuple(found.mapping) == max(scores, key=scores.get)
    assert found.qs_global == pytest.approx(max(scores.values()), abs=1e-5)
    assert judged(chain, model, native).measures["qs_global"] == pytest.approx(found.qs_global)


@pytest.mark.parametrize("seed", range(8))
def test_the_search_for_many_chains_finds_what_trying_all_does(chain, copies, seed, monkeypatch):
    rng = np.random.default_rng(seed)
    native, model = shaken(copies("D3"), 1, rng), rng.permutation(shaken(copies("D3"), 6, rng))
    pair = prepared(chain, native[: 6 - seed % 2], model[: 6 - seed % 3])
    best, rigid = map_by_contacts(*pair), map_rigidly(*pair)
    monkeypatch.setattr(chain_mapping, "_choices", lambda sizes: None)

    assert map_by_contacts(*pair).qs_global == pytest.approx(best.qs_global)
    assert map_rigidly(*pair).tolist() == rigid.tolist()


@given(
    group=st.sampled_from(["C2", "D2", "D3", "O"]),
    error=st.sampled_from([0.5, 4, 15, 60]),
    native_error=st.sampled_from([0, 0.5]),
    lacking=st.integers(0, 1),
    seed=st.integers(0, 1000),
)
def test_order_and_place_change_no_score(chain, copies, group, error, native_error, lacking, seed):
    # An exactly symmetric native, and a model with no native contact, are all ties.
    rng = np.random.default_rng(seed)
    native, model = shaken(copies(group), native_error, rng), shaken(copies(group), error, rng)
    model[:lacking] = np.nan
    moved = rng.permutation(model) @ Rotation.random(rng=rng).as_matrix() + rng.normal(0, 50, 3)
    first, second = (judged(chain, m, native).measures for m in (model, moved))

    # Rounding can move one residue across a threshold.
    assert second == pytest.approx(first, abs=0.004, nan_ok=True)


def test_a_partner_that_is_moved_away_keeps_only_its_own_fold(chain, copies):
    model = copies("C2").copy()
    model[1, :, :, 2] += 80
    truth = judged(chain, model, copies("C2"))

    for name in ("qs_global", "ics", "ips", "ilddt"):
        assert truth.measures[name] == 0
    assert truth.measures["dockq_wave"] < 0.01
    assert truth.measures["gdt_ts"] == 0.5
    assert truth.parts[0, 1]["lrmsd"] == pytest.approx(80, abs=1e-3)
    assert truth.parts[1, None]["gdt_ts"] == truth.parts[1, None]["lddt"] == 1


def test_a_native_with_more_copies_is_cut_to_the_interface_that_was_modelled(chain, copies):
    native = shaken(copies("D2"), 0.3, np.random.default_rng(0))
    interfaces = judged(chain, native, native).contacts
    assert len(interfaces) > 2
    for slots in interfaces:
        cut = judged(chain, native[list(slots)], native)
        whole = judged(chain, native[list(slots)], native, whole_native=True)

        assert cut.mapping == dict(zip(slots, (0, 1), strict=True))
        assert (cut.measures["qs_global"], cut.measures["lddt"]) == pytest.approx((1, 1))
        assert list(whole.mapping.values()).count(None) == 2
        assert whole.measures["tm_score"] == pytest.approx(0.5, abs=1e-4)
        assert whole.measures["qs_best"] > 0.9 > whole.measures["qs_global"]


def test_a_wrong_model_cannot_choose_copies_that_do_not_touch(chain, copies):
    native = np.concatenate([copies("C2"), copies("C2") + 100])
    truth = judged(chain, native[[0, 3]], native)

    assert set(truth.mapping) in ({0, 1}, {2, 3})
    assert truth.measures["dockq_wave"] < 0.01


def test_a_model_that_lacks_a_chain_of_its_target_pays_for_it(chain, copies):
    model = copies("C4").copy()
    model[2] = np.nan
    measures = judged(chain, model, copies("C4")).measures

    assert measures["tm_score"] == pytest.approx(0.75, abs=1e-4)
    assert measures["dockq_wave"] == pytest.approx(0.5, abs=0.01)
    assert measures["qs_global"] == pytest.approx(0.5, abs=0.01)


def test_a_model_of_only_ca_atoms_has_interfaces(chain, copies):
    model = np.full_like(copies("C2"), np.nan)
    model[:, :, CA] = copies("C2")[:, :, CA]
    truth = judged(chain, model, copies("C2"))

    assert truth.measures["tm_score"] == pytest.approx(1)
    assert truth.measures["qs_global"] > 0.5
    assert truth.parts[0, 1]["irmsd"] < 0.01


def test_a_large_pile_of_chains_is_refused(chain, copies):
    with pytest.raises(InputError, match="lie in one place"):
        judged(chain, copies("I")[[0] * 60], copies("I"))


@given(st.integers(0, 1000), st.sampled_from([0, 0.01, 3]))
def test_rmsd_from_moments_is_that_of_moving_the_points(seed, noise):
    rng = np.random.default_rng(seed)
    fixed = rng.normal(300, 10, (2, 9, 3)).astype(np.float32)
    moving = fixed @ Rotation.random(rng=rng).as_matrix() + rng.normal(-200, noise, fixed.shape)
    moving = moving.astype(np.float32)
    x, y = (points - points[0].mean(axis=0, dtype=float) for points in (moving, fixed))
    turn = Rotation.align_vectors(y[0], x[0])[0].as_matrix()
    moments = pair_moments(moving, fixed, np.arange(2), np.arange(2))

    expected = np.sqrt(((x @ turn.T - y) ** 2).sum(axis=2).mean(axis=1))
    assert rmsds(moments, fitted_on=moments[[0, 0]]) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(
    ("fnat", "irmsd", "lrmsd", "expected"),
    [
        (0.5, 1.0, 9, "high"),
        (0.49, 0.5, 0.5, "medium"),
        (0.9, 4.5, 10, "acceptable"),
        (0.09, 1, 1, "incorrect"),
        (0, np.nan, np.nan, "incorrect"),
    ],
)
def test_capri_classes(fnat, irmsd, lrmsd, expected):
    assert capri_class(fnat, irmsd, lrmsd) == expected
