import shutil

import pytest

import foldgauge
from foldgauge_schemas.errors import InputError, UsageError


@pytest.fixture
def store(tmp_path):
    return tmp_path / "store.duckdb"


@pytest.fixture
def target(pools, tmp_path):
    return shutil.copytree(pools / "T0759-D1", tmp_path / "mine" / "T0759-D1")


def rows(store, query):
    return foldgauge.sql(query, store=store).rows()


def test_download_area(data, store):
    foldgauge.ingest(data / "download_area", store=store)
    assert rows(
        store, "SELECT dataset, target, pool, count(*) FROM pools GROUP BY ALL ORDER BY ALL"
    ) == [
        ("CASP10", "T0644", "all", 246),
        ("CASP11", "T0759", "stage1", 20),
        ("CASP11", "T0797", "all", 43),
        ("CASP12", "T0859", "stage1", 5),
        ("CASP12", "T0865", "stage1", 20),
        ("CASP12", "T0865", "stage2", 150),
        ("CASP13", "T0953s1", "all", 150),
        ("CASP13", "T0953s2", "stage1", 20),
        ("CASP13", "T0974s1", "all", 134),
        ("CASP13", "T1006", "all", 92),
    ]
    assert rows(store, "FROM rejected_files") == []
    assert rows(store, "SELECT target FROM targets WHERE sequence_source != 'fasta'") == [
        ("T0644",)
    ]

    foldgauge.score(methods=[], store=store)
    units = rows(
        store, "SELECT DISTINCT unit FROM model_truth WHERE target LIKE 'T095%' ORDER BY 1"
    )
    assert units == [("T0953s1-D1",), ("T0953s2-D1",), ("T0953s2-D2",), ("T0953s2-D3",)]
    assert ("Zhang-Server",) in rows(store, "SELECT predictor FROM model_truth")
    weighted = """SELECT sum(gdt_ts * length) / sum(length), any_value(value) FROM model_truth
        JOIN units USING (dataset, target, unit) JOIN target_truth USING (dataset, target, model)
        WHERE target = 'T0953s2' AND measure = 'gdt_ts' GROUP BY model"""
    by_hand, shown = zip(*rows(store, weighted), strict=True)
    assert shown == pytest.approx(by_hand)


def test_ingesting_twice_changes_nothing(target, store):
    foldgauge.ingest(target, store=store)
    before = store.read_bytes()
    assert foldgauge.ingest(target, store=store)["models"].to_list() == [20]
    assert store.read_bytes() == before


@pytest.mark.parametrize("kind", ["gztar", "zip"])
@pytest.mark.parametrize("with_folder", [False, True])
def test_archive_gives_what_its_folder_gives(target, store, tmp_path, kind, with_folder):
    inside = (target.parent, target.name) if with_folder else (target, ".")
    archive = shutil.make_archive(tmp_path / "packed" / target.name, kind, *inside)
    foldgauge.ingest(target, store=store)
    foldgauge.ingest(archive, store=store)
    query = "SELECT target, model, content_key FROM models WHERE dataset = '{}' ORDER BY ALL"
    assert rows(store, query.format("packed")) == rows(store, query.format("mine")) != []


def test_bad_files_are_set_aside_and_change_no_score(target, store, pools):
    query = "SELECT model, score FROM model_scores ORDER BY model"
    foldgauge.run(target, methods=["apollo"], store=store)
    clean = rows(store, query)
    (target / "models/empty.pdb").write_text("")
    shutil.copy(pools / "T1006/native.pdb", target / "models/other.pdb")
    (target / "native.pdb").write_text("<html>404</html>")
    foldgauge.run(target, methods=["apollo"], store=store)
    assert rows(store, query) == clean
    assert len(rows(store, "FROM rejected_files")) == 3
    assert rows(store, "FROM model_truth") == rows(store, "FROM method_summary") == []


def test_wrong_native_does_not_stop_a_pool_without_fasta(target, store, pools):
    (target / "sequence.fasta").unlink()
    shutil.copy(pools / "T1006/native.pdb", target / "native.pdb")
    summary = foldgauge.ingest(target, store=store)
    assert summary.select("models", "natives", "set_aside").row(0) == (20, 0, 1)


def test_store_works_on_after_its_sources_vanish(target, store):
    foldgauge.ingest(target, store=store)
    shutil.rmtree(target / "models")
    foldgauge.ingest(target, store=store)
    shutil.rmtree(target)
    assert foldgauge.score(methods=["apollo"], store=store)["targets"].to_list() == [1]
    assert len(rows(store, "FROM model_scores")) == 20


def test_replaced_model_shows_no_old_score(target, store):
    foldgauge.run(target, methods=["apollo", "dfire2"], store=store)
    first = min((target / "models").iterdir())
    shutil.copy(target / "native.pdb", first)
    foldgauge.ingest(target, store=store)
    # The consensus rested on the old model, so it goes for all.
    assert rows(store, "SELECT DISTINCT method FROM model_scores") == [("dfire2",)]
    assert rows(store, "FROM residue_scores WHERE method = 'apollo'") == []
    for view in ("model_scores", "model_truth", "residue_truth"):
        models = {model for (model,) in rows(store, f"SELECT model FROM {view}")}
        assert len(models) == 19
        assert first.name not in models


def test_namesakes_are_all_kept(target, store):
    first, second, third = sorted((target / "models").iterdir())[:3]
    for source, name in ((first, "a/x.pdb"), (second, "b/x.ent"), (third, "b/x.pdb")):
        (target / "models" / name).parent.mkdir(exist_ok=True)
        source.rename(target / "models" / name)
    foldgauge.ingest(target, store=store)
    names = rows(store, "SELECT model FROM models WHERE model LIKE '%x%' ORDER BY 1")
    assert names == [("a/x",), ("b/x",), ("b/x.pdb",)]


def test_folder_with_no_models_is_an_error(tmp_path, store):
    (tmp_path / "nothing").mkdir()
    with pytest.raises(InputError, match="no models"):
        foldgauge.ingest(tmp_path / "nothing", store=store)
    assert not store.exists()


def test_removing_is_explicit_and_exact(target, store):
    foldgauge.run(target, methods=["apollo", "pcons"], store=store)
    with pytest.raises(UsageError, match="nothing of"):
        foldgauge.remove(
            "mine", target=target.name, models=["T0759TS011_5-D1", "typo"], store=store
        )
    assert len(rows(store, "FROM model_scores")) == 40
    foldgauge.remove("mine", methods=["pcons"], store=store)
    assert rows(store, "SELECT method FROM method_summary") == [("apollo",)]
    foldgauge.remove("mine", store=store)
    assert rows(store, "FROM coordinates") == rows(store, "FROM method_summary") == []
    assert foldgauge.ingest(target, store=store)["models"].to_list() == [20]
