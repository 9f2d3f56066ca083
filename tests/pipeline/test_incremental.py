import json
import random
import shutil
from dataclasses import replace

import pytest

import foldgauge
from foldgauge.fitted import shipped_weights
from foldgauge.methods.registry import built_in_methods
from foldgauge.pipeline import choosing, workers
from foldgauge.simulation import simulate_target, write_target
from foldgauge.store import pairs as pairs_module
from foldgauge.store import staleness
from foldgauge_schemas.errors import FoldgaugeError, UsageError
from tests.pipeline.snapshots import assert_same_scores

METHODS = ["apollo", "pcons", "modfoldclust2", "multicom-refine", "dfire2"]


@pytest.fixture
def target(tmp_path):
    return write_target(simulate_target("S1", length=50, models=10, seed=1), tmp_path / "data")


@pytest.fixture
def store(tmp_path):
    return tmp_path / "store.duckdb"


def computed(target, store, methods=METHODS, **options):
    foldgauge.run(target, methods=methods, note="recorded even if idle", store=store, **options)
    last = foldgauge.sql("SELECT computed FROM runs ORDER BY run DESC LIMIT 1", store=store)
    return json.loads(last.item())


@pytest.mark.parametrize("seed", range(4))
def test_any_history_ends_as_one_run_from_scratch(seed, target, store, tmp_path):
    rng, live = random.Random(seed), tmp_path / "live" / "data" / "S1"
    methods = METHODS + ["gauge", "multicom", "multicom-construct"] * (seed == 0)
    (live / "models").mkdir(parents=True)
    texts = [file.read_text() for file in sorted((target / "models").iterdir())]
    halves = ["".join(text.splitlines(True)[100:]) for text in texts[:3]]
    natives = [(target / "native.pdb").read_text(), halves[0], "damaged"]
    for name in "ABC":
        (live / f"models/{name}_TS1.pdb").write_text(rng.choice(halves))
    foldgauge.ingest(live, store=store)

    for _ in range(14):
        model = live / f"models/{rng.choice('ABCDEFG')}_TS1.pdb"
        action = rng.choice(["model"] * 4 + ["remove", "native", "remove native", "sequence"])
        if action == "model":
            model.write_text(rng.choice([*texts, *halves, "damaged"]))
        elif action == "native":
            (live / "native.pdb").write_text(rng.choice(natives))
        elif action == "sequence":
            shutil.copy(target / "sequence.fasta", live)
        elif action == "remove" and model.exists():
            model.unlink()
            foldgauge.remove("data", target="S1", models=[model.stem], store=store)
        elif action == "remove native" and (live / "native.pdb").exists():
            (live / "native.pdb").unlink()
            foldgauge.remove("data", target="S1", natives=["S1"], store=store)
        foldgauge.run(live, methods=rng.sample(methods, rng.randrange(len(methods))), store=store)

    for name in "XY":  # Whatever is left, it ends as a pool.
        (live / f"models/{name}_TS1.pdb").write_text(rng.choice(texts))
    foldgauge.run(live, methods=methods, store=store)
    foldgauge.run(live, methods=methods, store=tmp_path / "scratch.duckdb")
    assert foldgauge.sql("FROM model_scores", store=store).height >= 10
    assert_same_scores(store, tmp_path / "scratch.duckdb")


def test_each_change_costs_only_its_own_work(target, store, tmp_path, monkeypatch):
    late_model = shutil.move(max((target / "models").iterdir()), tmp_path)
    late_native = shutil.move(target / "native.pdb", tmp_path)
    before = computed(target, store)
    shapes = round(before["ordered pairs"] ** 0.5)
    assert computed(target, store) == {}

    shutil.move(late_native, target)
    assert computed(target, store) == {"targets ingested": 1, "true scores": 9}

    shutil.move(late_model, target / "models")
    assert computed(target, store) == {
        "targets ingested": 1,
        "ordered pairs": 2 * shapes + 1,
        "true scores": 1,
        "scores": 4 * 10 + 1,
    }

    computed(target, store, ["qapro", *METHODS])
    methods = dict(built_in_methods())
    methods["modelevaluator"] = replace(methods["modelevaluator"], version="changed")
    monkeypatch.setattr(choosing, "built_in_methods", lambda: methods)
    assert computed(target, store, ["qapro", *METHODS]) == {"scores": 2 * 10}


def test_new_weights_make_only_their_methods_stale(target, store, monkeypatch):
    computed(target, store)
    digest = staleness.weights_digest
    monkeypatch.setattr(
        staleness, "weights_digest", lambda n: digest(n) + "new" * (n == "atomic_potentials")
    )
    assert computed(target, store) == {"scores": 10}
    methods = [each for m in built_in_methods().values() for each in (m, m.on_complexes or m)]
    used = {name for method in methods for name in method.weights}
    assert used | {staleness.STEREOCHEMISTRY} == shipped_weights()


def test_pairs_of_another_search_version_are_not_reused(target, store, monkeypatch):
    first = computed(target, store)
    pairs = foldgauge.sql("FROM model_similarity", store=store).height
    for module in (staleness, pairs_module):
        monkeypatch.setattr(module, "SEARCH_VERSION", "next")
    expected = {"ordered pairs": first["ordered pairs"], "scores": 4 * 10, "true scores": 10}
    assert computed(target, store) == expected
    assert foldgauge.sql("FROM model_similarity", store=store).height == pairs


def test_consensus_is_not_judged_on_a_protein_that_a_member_was_trained_on(
    target, store, monkeypatch
):
    methods = dict(built_in_methods())
    methods["proq2"] = replace(methods["proq2"], trained_on=lambda sequence: True)
    monkeypatch.setattr(choosing, "built_in_methods", lambda: methods)
    board = foldgauge.run(target, methods="proq2-apollo", store=store)
    assert dict(board.select("method", "targets").rows()) == {
        "apollo": 1,
        "proq2": 0,
        "proq2-apollo": 0,
    }


def test_repacked_scores_stand_beside_the_plain_ones(target, store):
    foldgauge.run(target, methods=["dfire2"], repack=True, store=store)
    query = "SELECT method, sum(raw_score) FROM model_scores GROUP BY 1"
    energies = dict(foldgauge.sql(query, store=store).rows())
    assert set(energies) == {"dfire2", "dfire2+repack"}
    assert energies["dfire2"] != energies["dfire2+repack"]


def test_method_without_weights_is_reported_and_tried_again(target, store, monkeypatch, caplog):
    def offline(*_):
        raise FoldgaugeError("no network")

    with monkeypatch.context() as patch:
        patch.setattr("foldgauge.methods.features.sequence.prediction.predict_sequence", offline)
        assert (
            foldgauge.run(target, methods=["apollo", "qapro"], store=store)["method"][0] == "apollo"
        )
    assert "no network" in caplog.text
    assert computed(target, store, ["apollo", "qapro"])["scores"] == 20
    assert foldgauge.sql("FROM not_run", store=store).is_empty()


def test_processes_give_what_threads_give(target, store, tmp_path, monkeypatch):
    foldgauge.run(target, methods=METHODS, workers=1, store=store)
    monkeypatch.setattr(workers, "_PYTHON_SECONDS_FOR_PROCESSES", 0)
    foldgauge.run(target, methods=METHODS, workers=2, store=tmp_path / "other.duckdb")
    assert_same_scores(store, tmp_path / "other.duckdb")


def test_misspelt_method_is_refused_before_any_work(target, store):
    with pytest.raises(UsageError, match="Did you mean apollo"):
        foldgauge.run(target, methods=["apolo"], store=store)
    assert not store.exists()
