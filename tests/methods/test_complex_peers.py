"""The consensus and confidence methods for complexes, against the originals' values."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from foldgauge.geometry import pairs
from foldgauge.geometry.complex_pairs import binding_mode_similarity, compare_complexes
from foldgauge.geometry.superposition import superpose
from foldgauge.methods.base import CannotScore
from foldgauge.pipeline.in_memory import score_pool
from foldgauge.simulation.complexes import simulate_complex
from foldgauge_ingest.targets.pools import read_pool
from foldgauge_schemas.records import Confidence

SCRIPT = {"ipsae": "ipSAE", "pdockq": "pDockQ", "pdockq2": "pDockQ2", "lis": "LIS"}
CONSENSUS = ["consensus-tm", "consensus-qs"]


def outcomes(pool, methods, structures=None, confidences=()):
    structures = structures or pool.structures
    names = pool.names[: len(structures)]
    results = score_pool(
        pool.target, names, structures, methods, confidences=confidences, workers=1
    )
    return {method: list(results[method].outcomes) for method in methods}


def scores(found):
    return np.array([[each.score for each in own] for own in found.values()])


@pytest.fixture(scope="module")
def ring():
    return simulate_complex(group="C4", length=80, models=12)


def rearranged(structure, order, seed=0):
    atoms = np.concatenate([structure.atoms[structure.chains[slot].rows] for slot in order])
    moved = atoms @ Rotation.random(rng=seed).as_matrix() + 30
    return replace(structure, atoms=moved.astype(np.float32))


def without(structure, slot):
    atoms = structure.atoms.copy()
    atoms[structure.chains[slot].rows] = np.nan
    return replace(structure, atoms=atoms)


def compared(first, second):
    """Return TM-score, QS-global and RMSD of the first on the second."""
    return compare_complexes(np.arange(2), [first, second], np.array([[0, 1]])).values[0]


def test_four_scores_match_the_ipsae_script(complexes):
    script = pl.read_csv(complexes / "reference/ipsae.csv").filter(Type="max")
    assert script.height == 20
    for (target,), rows in script.group_by("target"):
        pool = read_pool([complexes / target / "models" / model for model in rows["model"]])
        found = outcomes(pool, list(SCRIPT), confidences=pool.confidences)
        for row in rows.to_dicts():
            place = pool.names.index(row["model"][:-4])
            for method, column in SCRIPT.items():
                own = found[method][place]
                expected = pytest.approx(row[column], abs=1e-3)
                assert [own.score, own.interface_score, own.parts[0, 1]] == [expected] * 3


def test_stated_figures_are_passed_on(complexes):
    pool = read_pool([complexes / "7RK7" / "models"])
    found = outcomes(pool, ["plddt", "iptm", "lis"], confidences=pool.confidences)
    own = pool.confidences[0]
    assert found["plddt"][0].score == pytest.approx(own.plddt / 100)
    assert found["iptm"][0].score == own.iptm
    assert found["iptm"][0].parts[0, 1] == pytest.approx(own.chain_pair_iptm[0, 1])
    assert "no predicted aligned error" in str(found["lis"][0])


def test_plddt_counts_a_lacking_chain_as_nothing(ring):
    stated = Confidence(plddt=80.0, plddts=np.full(320, 80.0))
    found = outcomes(ring, ["plddt"], [ring.native, without(ring.native, 3)], [stated] * 2)
    assert scores(found)[0] == pytest.approx([0.8, 0.6])


@pytest.mark.parametrize("target", ["T1187o", "T1109o"])
def test_consensus_matches_the_published_columns(complexes, target):
    # Every third model: the published means are over all of them, which only makes this harder.
    pool = read_pool(sorted((complexes / target / "models").iterdir())[::3])
    published = pl.read_csv(complexes / "reference/published_casp15.csv")
    theirs = pl.DataFrame({"model": pool.names}).join(published, on="model", maintain_order="left")
    for method, own in zip(CONSENSUS, scores(outcomes(pool, CONSENSUS)), strict=True):
        assert np.corrcoef(own, theirs[method.replace("-", "_")])[0, 1] > 0.97


@given(order=st.permutations(range(4)), seed=st.integers(0, 9))
def test_a_pair_is_the_same_in_any_order_of_chains_and_any_place(ring, order, seed):
    first, second = ring.structures[:2]
    found = compared(rearranged(first, order, seed), second)
    assert found == pytest.approx(compared(first, second), abs=0.01)


def test_tm_score_of_a_sample_of_residues_is_that_of_all(ring):
    noise = np.random.default_rng(0).normal(0, 2.5, (320, 1, 3)).astype(np.float32)
    noisy = replace(ring.native, atoms=ring.native.atoms + noise)
    expected = superpose(noisy.ca, ring.native.ca).tm_score
    assert compared(noisy, ring.native)[0] == pytest.approx(expected, abs=0.015)


def test_a_model_of_fewer_chains_pays_for_them(ring):
    fewer = without(ring.native, 0)
    assert compared(fewer, ring.native)[:2] == pytest.approx([0.75, 0.5], abs=0.02)
    assert compared(ring.native, fewer)[:2] == pytest.approx([1, 0.5], abs=0.02)


def test_models_that_bind_nothing_agree_on_nothing(ring):
    apart = np.repeat(200.0 * np.arange(4), 80)[:, None, None].astype(np.float32)
    loose = [replace(model, atoms=model.atoms + apart) for model in ring.structures[:2]]
    piled = replace(ring.native, atoms=ring.native.atoms / 100)
    assert not scores(outcomes(ring, ["consensus-qs"], [*loose, piled])).any()


def test_one_model_has_no_consensus(ring):
    assert isinstance(outcomes(ring, CONSENSUS, [ring.native])["consensus-qs"][0], CannotScore)


def test_a_large_pool_is_compared_with_a_subset(ring, monkeypatch):
    full = binding_mode_similarity(ring.structures)[1]
    monkeypatch.setattr(pairs, "COMPLEX_LIMITS", (10, 7))
    references, similarity = binding_mode_similarity(ring.structures)
    assert len(references) == 7
    assert similarity == pytest.approx(full[:, references])
    others = np.arange(12)[:, None] != references
    expected = (similarity * others).sum(axis=1) / others.sum(axis=1)
    assert scores(outcomes(ring, ["consensus-qs"]))[0] == pytest.approx(expected, abs=1e-6)
