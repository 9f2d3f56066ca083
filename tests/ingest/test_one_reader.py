"""`rank`, `compare` and `run` take the same records from the same files."""

import gzip
import json
import shutil
import threading

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import foldgauge
from foldgauge.methods import base
from foldgauge.pipeline import choosing
from foldgauge.pipeline.watching import Watcher
from foldgauge.store.confidences import load_confidences
from foldgauge.store.coordinates import load_structures, load_target
from foldgauge_ingest.structures.chains import FileChains
from foldgauge_ingest.targets.catalogue import Choices, Item
from foldgauge_ingest.targets.loaded_target import load_files
from foldgauge_ingest.targets.pools import read_pool
from foldgauge_ingest.targets.target_files import TargetFiles
from foldgauge_schemas.records import Chain, Confidence, Estimate
from foldgauge_schemas.residues import AMINO_ACIDS, CA
from foldgauge_schemas.store import read_store
from training.targets import read_targets

JOBS = {
    "af3_local_7adt": 3,
    "af3_local_binder": 3,
    "afmultimer_tiny_homodimer": 5,
    "afserver_protein_dna_zinc": 5,
    "boltz1_protein_dna_ligand": 2,
    "boltz_binder": 3,
    "chai1_protein_dna_ligand": 5,
    "colabfold_1hsg": 5,
    "protenix_8e3r": 5,
}


@pytest.fixture
def store(tmp_path):
    return tmp_path / "store.duckdb"


@pytest.fixture
def target(pools, tmp_path):
    return shutil.copytree(pools / "T0759-D1", tmp_path / "mine" / "T1")


def rows(store, query):
    return foldgauge.sql(query, store=store).rows()


def apollo_of_run(path, store):
    foldgauge.run(path, methods=["apollo"], store=store)
    return dict(rows(store, "SELECT model, score FROM model_scores"))


def apollo_of_rank(path):
    return dict(foldgauge.rank(path, method="apollo").select("model", "score").rows())


@pytest.mark.parametrize(("job", "count"), JOBS.items())
def test_a_predictors_job_is_one_target_with_the_records_of_rank(complexes, store, job, count):
    folder = complexes / "predictor_folders" / job
    chain = {"afmultimer": "B", "protenix": "C0"}.get(job.split("_")[0], "A")
    ranked = read_pool([folder], Choices(chain))

    (summary,) = foldgauge.ingest(folder, chain=chain, store=store).to_dicts()

    assert (summary["models"], summary["set_aside"]) == (count, 0)
    key = summary["dataset"], summary["target"]
    with read_store(store) as connection:
        assert load_target(connection, *key).sequence == ranked.target.sequence
        structures = load_structures(connection, *key)
        confidences = load_confidences(connection, *key)
    assert list(structures) == ranked.names
    for name, model, own in zip(ranked.names, ranked.structures, ranked.confidences, strict=True):
        np.testing.assert_array_equal(structures[name].atoms, model.atoms)
        both = confidences.get(name, Confidence()), own
        np.testing.assert_equal(
            *(vars(c) | {"pae": np.asarray(c.pae), "pae_summary": None} for c in both)
        )
    known = rows(store, "SELECT count(plddt) FROM model_confidence")
    assert known == [(sum(own.plddt is not None for own in ranked.confidences),)]
    assert known == [(count,)] or job == "protenix_8e3r"


def test_jobs_that_share_a_folder_are_targets_of_their_own(complexes, tmp_path):
    for file in (complexes / "predictor_folders/colabfold_1hsg").glob("*rank*"):
        for job in ("first", "second"):
            shutil.copy(file, tmp_path / file.name.replace("hivpr_dimer_23119", job))

    targets = read_targets(tmp_path, Choices(chain="A"))

    assert [(t.name, len(t.names)) for t in targets] == [("first", 5), ("second", 5)]


def test_casp_groups_each_vote_and_other_copies_do_not(target, store):
    plain, first = apollo_of_rank(target), min((target / "models").iterdir())
    shutil.copy(first, target / "models/best.pdb")
    with_copy = plain | {"best": plain[first.stem]}
    assert apollo_of_rank(target) == apollo_of_run(target, store) == with_copy

    shutil.copy(first, target / "models/T0759TS999_1-D1.pdb")
    ranked = apollo_of_rank(target)
    assert ranked == apollo_of_run(target, store)
    assert ranked["T0759TS999_1-D1"] == ranked[first.stem] > plain[first.stem]


def test_a_casp_archive_is_ranked_as_it_is_run(data, store):
    archive = data / "download_area/CASP11/server_predictions/T0759.stage1.3D.srv.tar.gz"
    assert apollo_of_rank(archive) == apollo_of_run(archive, store) != {}


def test_renamed_moved_and_recompressed_models_vote_once(target, store):
    before = apollo_of_run(target, store)
    files = sorted((target / "models").iterdir())[2:]  # The first two are identical.
    (target / "models/sub").mkdir()
    files[0].rename(target / "models/renamed.pdb")
    files[1].rename(target / "models/sub/moved.pdb")
    files[2].rename(target / "models/sub" / files[2].name)
    (target / "models/packed.pdb.gz").write_bytes(gzip.compress(files[3].read_bytes()))
    (target / "models/resaved.pdb").write_bytes(b"REMARK saved again\n" + files[4].read_bytes())
    for file in files[3:6]:  # The last is only deleted, and so stays in the store.
        file.unlink()

    after = apollo_of_run(target, store)

    assert after.keys() - before.keys() == {"renamed", "moved", "packed", "resaved"}
    assert sorted(after.values()) == pytest.approx(sorted(before.values()))


@pytest.mark.parametrize(
    "name", ["native.pdb", "T1_native.pdb", "native_T1.pdb", "1abc_A.Native.ent", "native.txt"]
)
def test_a_native_among_the_models_is_the_targets_native(target, name):
    (target / "native.pdb").rename(target / "models" / name)

    for path in (target.parent, target, target / "models"):
        (loaded,) = read_targets(path)
        assert (loaded.name, len(loaded.names)) == ("T1", 20)
        assert loaded.native is not None
    assert read_pool([target / "models"]).names == loaded.names


def test_a_model_that_is_renamed_to_native_leaves_the_pool(target, store):
    (target / "native.pdb").rename(target / "models/near_native.pdb")
    assert foldgauge.ingest(target, store=store).select("models", "natives").row(0) == (21, 0)
    (target / "models/near_native.pdb").rename(target / "native.pdb")
    assert foldgauge.ingest(target, store=store).select("models", "natives").row(0) == (20, 1)


def test_natives_beside_their_targets_folders(pools, tmp_path):
    for name in ("T0759-D1", "T0922-D1"):
        shutil.copytree(pools / name / "models", tmp_path / name)
        shutil.copy(pools / name / "native.pdb", tmp_path / f"{name}_native.pdb")
    found = [(t.name, t.native is not None) for t in read_targets(tmp_path)]
    assert found == [("T0759-D1", True), ("T0922-D1", True)]


@st.composite
def files_of_fragments(draw):
    """One or two chains, each a piece of one of two proteins, numbered in any way."""
    chains = []
    for name in "AB"[: draw(st.integers(1, 2))]:
        protein = np.random.default_rng(draw(st.integers(0, 1))).choice(list(AMINO_ACIDS), 120)
        start, gap = draw(st.integers(0, 60)), draw(st.integers(0, 10))
        rows = np.delete(np.arange(start, start + draw(st.integers(40, 60))), range(20, 20 + gap))
        numbers = draw(st.sampled_from([rows + 1, rows + 101, np.arange(len(rows)) + 1]))
        atoms = np.zeros((len(rows), 15, 3), dtype=np.float32)
        atoms[:, CA, 0] = 3.8 * rows
        chains.append(Chain(name, "".join(protein[rows]), numbers, " " * len(rows), atoms, rows))
    return FileChains(tuple(chains), "")


@given(st.lists(files_of_fragments(), min_size=1, max_size=4), files_of_fragments())
def test_nothing_that_a_method_sees_depends_on_the_native(models, native):
    chains = {f"m{k}": model for k, model in enumerate(models)}
    items = {name: Item(name, structure=name) for name in chains}

    def seen(natives):
        files = TargetFiles(models=items, natives=natives)
        loaded = load_files("T", files, chains | {"native": native})
        arrays = [model.atoms for model in loaded.structures]
        return loaded.names and [loaded.names, vars(loaded.target), arrays]

    np.testing.assert_equal(seen({"T": Item("native", structure="native")}), seen({}))


def test_changed_confidence_is_noticed_and_reaches_methods(complexes, tmp_path, store, monkeypatch):
    declared = {"title": "", "origin": "own", "needs_confidence": True}
    methods = [
        base.SingleMethod(name="one", score=lambda m: Estimate(m.confidence.ptm), **declared),
        base.PoolMethod(
            name="all",
            score=lambda pool: base.PoolResult([Estimate(own.ptm) for own in pool.confidences]),
            needs_pairs=False,
            **declared,
        ),
    ]
    monkeypatch.setattr(choosing, "built_in_methods", lambda: {m.name: m for m in methods})
    folder = shutil.copytree(complexes / "predictor_folders/boltz_binder", tmp_path / "job")
    side_file = min(folder.glob("predictions/*/confidence_*.json"))
    watcher = Watcher(folder, store, 0, threading.Event())

    def first_scores():
        foldgauge.run(folder, chain="A", methods=["one", "all"], workers=1, store=store)
        return rows(store, "SELECT score FROM model_scores WHERE model LIKE '%_0'")

    assert first_scores() == [(json.loads(side_file.read_text())["ptm"],)] * 2
    unchanged = store.read_bytes()
    first_scores()
    assert store.read_bytes() == unchanged
    listing = watcher._listing()
    side_file.write_text(json.dumps(json.loads(side_file.read_text()) | {"ptm": 0.125}))
    assert watcher._listing() != listing
    assert first_scores() == [(0.125,)] * 2
    for method in ("one", "all"):
        assert foldgauge.rank(folder, chain="A", method=method, workers=1)["score"][-1] == 0.125
    side_file.unlink()
    assert first_scores() == [(0.125,)] * 2


def test_the_store_remembers_what_b_factors_are(target, store):
    query = "SELECT model, own_error FROM model_confidence ORDER BY model"
    foldgauge.ingest(target, store=store)
    assert rows(store, query) == []

    foldgauge.ingest(target, b_factors="error", store=store)
    (target / "native.pdb").write_text("")  # The target is paired anew.
    foldgauge.ingest(target, store=store)

    ranked = read_pool([target], Choices(b_factors="error"))
    known = [p for p in zip(ranked.names, ranked.confidences, strict=True) if p[1].own_error]
    assert rows(store, query) == [(name, own.own_error) for name, own in known] != []
    assert np.nanmean(known[0][1].own_errors) == pytest.approx(known[0][1].own_error)
