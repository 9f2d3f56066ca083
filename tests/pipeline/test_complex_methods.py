"""Which methods run on complexes, and what the store keeps of their pairs."""

import shutil

import numpy as np
import pytest

import foldgauge
from foldgauge.methods.applying import protein_targets
from foldgauge.pipeline import predictions
from foldgauge.pipeline.in_memory import score_pool
from foldgauge.simulation import simulate_target, write_target
from foldgauge.simulation.complexes import simulate_complex
from foldgauge_schemas.errors import UsageError
from training.targets import read_targets


@pytest.fixture(scope="module")
def ring():
    return simulate_complex(group="C3", length=40, models=6)


@pytest.fixture
def store(tmp_path):
    return tmp_path / "store.duckdb"


def rows(store, query):
    return foldgauge.sql(query, store=store).rows()


def test_only_what_applies_is_run_and_nothing_else_is_listed(ring, tmp_path, store, monkeypatch):
    predicted, predict = [], predictions.try_prediction
    monkeypatch.setattr(
        predictions,
        "try_prediction",
        lambda target, **k: predicted.append(target) or predict(target, **k),
    )
    foldgauge.run(write_target(ring, tmp_path), store=store, workers=1)
    methods = {method for (method,) in rows(store, "SELECT method FROM model_scores")}
    assert methods == {"gauge", "gauge-single", "consensus-tm", "consensus-qs"}
    assert rows(store, "FROM not_run") == []
    assert [len(target.sequence) for target in predicted] == [40]


def test_one_more_model_costs_only_its_pairs_and_changes_nothing_else(ring, tmp_path, store):
    folder = write_target(ring, tmp_path)
    late = shutil.move(next((folder / "models").iterdir()), tmp_path)
    options = {"methods": "gauge,consensus-qs", "workers": 1}
    foldgauge.run(folder, store=store, **options)
    shutil.move(late, folder / "models")
    foldgauge.run(folder, store=store, **options)
    assert rows(store, "SELECT count(*), count(qs_global) FROM model_similarity") == [(36, 36)]
    assert "11" in str(rows(store, "SELECT computed FROM runs ORDER BY run")[-1])

    foldgauge.run(folder, store=tmp_path / "fresh.duckdb", **options)
    for view in ("model_scores", "interface_scores", "interface_residue_scores"):
        query = f"FROM {view} ORDER BY ALL"
        assert rows(store, query) == rows(tmp_path / "fresh.duckdb", query) != []


def test_a_named_method_for_chains_scores_each_chain_and_says_so(ring, tmp_path, store, caplog):
    folder = write_target(ring, tmp_path)
    foldgauge.run(folder, methods="dope,apollo", store=store, workers=1)
    assert "says nothing of how they bind" in caplog.text
    assert "apollo judges single chains" in caplog.text
    query = "SELECT DISTINCT method, chains_alone, interface_score FROM model_scores"
    assert rows(store, query) == [("dope", True, None)]

    chains = [ring.structures[0].chain(slot) for slot in range(3)]
    (protein,) = protein_targets(read_targets(folder)[0].target).values()
    expected = [o.score for o in score_pool(protein, "abc", chains, ["dope"])["dope"].outcomes]
    of_first = f"WHERE model = '{ring.names[0]}'"
    found = np.ravel(rows(store, f"SELECT score FROM chain_scores {of_first} ORDER BY chain"))
    assert found == pytest.approx(expected, abs=1e-3)
    assert rows(store, f"SELECT score FROM model_scores {of_first}")[0] == pytest.approx(
        [found.mean()]
    )


def test_a_method_for_the_other_kind_of_target_is_refused_with_a_remedy(ring):
    with pytest.raises(UsageError, match="consensus-tm"):
        score_pool(ring.target, ring.names, ring.structures, ["apollo"])
    chain = simulate_target(length=40, models=2)
    with pytest.raises(UsageError, match="judges complexes"):
        score_pool(chain.target, chain.names, chain.structures, ["ipsae"])


def test_plddt_scores_the_chains_that_have_it_and_is_silent_on_the_rest(decoys, tmp_path, store):
    folder = tmp_path / "target"
    shutil.copytree(decoys / "af2_esmfold" / "1c9o", folder)
    foldgauge.run(folder, methods="plddt", b_factors=["alphafold*=plddt", "esm*=none"], store=store)
    assert rows(
        store,
        "SELECT model, round(score - plddt / 100, 6) FROM model_scores "
        "JOIN model_confidence USING (model)",
    ) == [("alphafold2", 0)]
    assert rows(store, "FROM not_run") == []
    foldgauge.run(folder, methods="plddt", b_factors="none", store=store)
    assert rows(store, "FROM model_scores") == []
