import functools

import numpy as np
import polars as pl
import pytest

from foldgauge.geometry import pairs
from foldgauge.geometry.q_score import mean_residue_q
from foldgauge.geometry.spicker import spicker_model
from foldgauge.geometry.superposition import superpose
from foldgauge.methods.base import CannotScore
from foldgauge.pipeline.in_memory import score_pool
from training.targets import compare_pool

SEVEN = [
    "apollo",
    "davis",
    "pcons",
    "modfoldclust",
    "modfoldclustq",
    "modfoldclust2",
    "multicom-refine",
]


@pytest.fixture(scope="module")
def scored(load_pool):
    @functools.cache
    def score(target):
        pool = load_pool(target)
        results = score_pool(pool.target, pool.names, pool.structures, SEVEN)
        files = [item.parts[-1] for item in pool.items]
        return {name: dict(zip(files, r.outcomes, strict=True)) for name, r in results.items()}

    return score


def test_apollo_matches_the_original(data, scored):
    expected = pl.read_csv(data / "reference/apollo.csv")
    actual = [scored(t)["apollo"][m].score for t, m in expected.select("target", "model").rows()]
    assert len(actual) == 112
    assert actual == pytest.approx(expected["apollo"].to_list(), abs=1e-4)


def test_pcons_tracks_the_original_and_the_truth(data, scored):
    table = pl.read_csv(data / "reference/pcons.csv").join(
        pl.read_csv(data / "reference/truth.csv"), on=["target", "model"]
    )
    ours = [scored(t)["pcons"][m].score for t, m in table.select("target", "model").rows()]
    by_pool = table.with_columns(ours=pl.Series(ours)).group_by("target")
    agreement = by_pool.agg(original=pl.corr("ours", "pcons"), truth=pl.corr("ours", "gdt_ts"))
    assert agreement.height == 20
    assert agreement["original"].median() >= 0.98
    assert agreement["truth"].mean() >= 0.808


def test_pcons_residues_track_the_original(data, scored):
    lines = [line.split() for line in (data / "scores/T0644.pcons.qa").read_text().splitlines()]
    correlations = []
    for name, _, *local in (words for words in lines if len(words) == 168):
        theirs = np.array([np.nan if value == "X" else float(value) for value in local])
        ours = 1 / (1 + scored("T0644")["pcons"][name].errors ** 2 / 5)
        both = np.isfinite(ours + theirs)
        correlations.append(np.corrcoef(ours[both], theirs[both])[0, 1])
    assert len(correlations) == 246
    assert np.median(correlations) > 0.98


def test_modfoldclust_and_davis_follow_their_definitions(load_pool, scored):
    pool = load_pool("T0759")
    model, *others = (structure.ca for structure in pool.structures)
    fits = [superpose(model, other) for other in others]
    distances = np.array([fit.distances for fit in fits])
    counted = (distances <= 3.9) & np.array([[fit.tm_score > 0.2] for fit in fits])
    local = np.where(counted, 1 / (1 + (distances / 3.9) ** 2), 0).mean(axis=0)
    present = pool.structures[0].present
    ours = {name: next(iter(outcomes.values())) for name, outcomes in scored("T0759").items()}

    assert ours["modfoldclust"].score == pytest.approx(
        np.mean([f.tm_score for f in fits]), abs=1e-5
    )
    expected = np.minimum(15, 3.9 * np.sqrt(1 / np.maximum(local, 1e-9) - 1))
    assert ours["modfoldclust"].errors[present] == pytest.approx(
        expected[present], abs=0.01, rel=0.012
    )
    assert ours["davis"].errors[present] == pytest.approx(
        np.nanmean(distances[:, present], axis=0), abs=0.01, rel=0.012
    )
    assert np.isnan(ours["davis"].errors[~present]).all()
    both = ours["modfoldclust"].score + ours["modfoldclustq"].score
    assert ours["modfoldclust2"].score == pytest.approx(both / 2)


@pytest.mark.parametrize("references", [np.arange(20), np.array([0, 3, 7])])
def test_q_score_equals_its_plain_twin(load_pool, references):
    ca = np.array([structure.ca for structure in load_pool("T0759").structures])
    r = np.linalg.norm(ca[:, :, None] - ca[:, None], axis=3)
    q = np.nan_to_num(np.exp(-((r[:, None] - r[references]) ** 2))) * (1 - np.eye(ca.shape[1]))
    expected = [
        q[i, references != i].sum(axis=2).mean(axis=0) / (ca.shape[1] - 1) for i in range(20)
    ]
    assert mean_residue_q(ca, references) == pytest.approx(np.array(expected), abs=1e-5)


def test_spicker_picks_the_middle_of_the_largest_cluster(load_pool):
    rng, native = np.random.default_rng(0), load_pool("T1006").native.ca
    cluster = [native + rng.normal(scale=s, size=native.shape) for s in (1, 1, 0.1, 1, 1, 1)]
    strays = [native + rng.normal(scale=9, size=native.shape) for _ in range(4)]
    fragment = np.where(np.arange(len(native))[:, None] < 30, native, np.nan)
    ca = np.array([fragment, *strays, *cluster])
    assert spicker_model(ca, compare_pool(ca).rmsd) == 7


def test_one_model_has_no_consensus(load_pool):
    pool = load_pool("T0759")
    results = score_pool(pool.target, pool.names[:1], pool.structures[:1], SEVEN)
    assert [type(result.outcomes[0]) for result in results.values()] == [CannotScore] * 7


def test_reference_subset_agrees_with_the_full_matrix(load_pool, scored, monkeypatch):
    pool, full = load_pool("T0865"), scored("T0865")
    monkeypatch.setattr(pairs, "FULL_MATRIX_LIMIT", 100)
    monkeypatch.setattr(pairs, "REFERENCE_SUBSET", 60)
    for name, result in score_pool(pool.target, pool.names, pool.structures, SEVEN).items():
        ours, theirs = ([o.score for o in each] for each in (result.outcomes, full[name].values()))
        assert 0.9 < np.corrcoef(ours, theirs)[0, 1] < 0.99999
