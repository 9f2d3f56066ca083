"""A store that an older reader wrote, or that got a round in parts, ends up like a new one."""

import shutil
import tarfile
from dataclasses import replace

import duckdb
import pytest

import foldgauge
from foldgauge.methods.features import pae
from foldgauge.store import confidences, scanning
from foldgauge_ingest.targets import catalogue, placement

RECORDS = [
    "SELECT dataset, target, stoichiometry, sequence FROM targets",
    "SELECT dataset, target, model, content_key, note, also_as FROM models",
    "FROM pools",
    "SELECT dataset, target, unit, model, round(lddt, 4), round(qs_global, 4) FROM model_truth",
]


def records(store):
    return [sorted(foldgauge.sql(query, store=store).rows(), key=str) for query in RECORDS]


def as_format_1(store, *statements):
    with duckdb.connect(store) as connection:
        for statement in ("DELETE FROM target_keys", *statements):
            connection.execute(statement)


def test_complexes_that_were_read_as_one_chain(complexes, tmp_path, monkeypatch):
    def only_proteins(data, read=catalogue.read_structure):
        return [
            replace(file, chains=tuple(c for c in file.chains if c.sequence.isupper()))
            for file in read(data)
        ]

    for name in ("6FPQ", "7LEW"):
        shutil.copytree(complexes / name, tmp_path / "here" / name)
    shutil.copytree(complexes / "6FPQ", tmp_path / "elsewhere" / "same")
    old, new = tmp_path / "old.duckdb", tmp_path / "new.duckdb"
    with monkeypatch.context() as older:
        older.setattr(scanning, "READER_VERSION", 0)
        older.setattr(catalogue, "read_structure", only_proteins)
        older.setattr(placement, "complex_of", lambda *_: None)
        for folder in ("here", "elsewhere"):
            foldgauge.run(tmp_path / folder, methods=[], store=old)
    as_format_1(old)
    assert {row[2] for row in records(old)[0]} == {"A1"}

    foldgauge.run(tmp_path / "here", methods=[], store=old)
    foldgauge.score(methods=[], store=old)

    for folder in ("here", "elsewhere"):
        foldgauge.run(tmp_path / folder, methods=[], store=new)
    assert records(old) == records(new)


@pytest.mark.parametrize("has_own_scores", [False, True])
def test_targets_that_were_made_of_sample_folders(complexes, tmp_path, caplog, has_own_scores):
    job, store = complexes / "predictor_folders/protenix_8e3r", tmp_path / "store.duckdb"
    foldgauge.ingest(job, store=store)
    ((dataset, target, model),) = foldgauge.sql(
        "SELECT dataset, target, min(model) FROM models GROUP BY ALL", store=store
    ).rows()
    as_format_1(store, *(f"UPDATE {t} SET target = 'x'" for t in ("targets", "models", "pools")))
    if has_own_scores:
        (tmp_path / "mine.csv").write_text(f"target,model,mine\nx,{model},0.5\n")
        foldgauge.import_scores(tmp_path / "mine.csv", dataset=dataset, store=store)

    foldgauge.ingest(job, store=store)

    left = set(foldgauge.sql("FROM pools", store=store)["target"])
    assert left == ({target, "x"} if has_own_scores else {target})
    assert ("`foldgauge remove`" in caplog.text) == has_own_scores


def test_summaries_of_pae_follow_their_formulas(complexes, tmp_path, monkeypatch):
    def ipsae():
        job, store = complexes / "predictor_folders/boltz_binder", tmp_path / "store.duckdb"
        foldgauge.run(job, methods=["ipsae"], store=store, workers=1)
        return foldgauge.sql("SELECT max(score) FROM model_scores", store=store).item()

    before = ipsae()
    monkeypatch.setattr(pae, "VERSION", pae.VERSION + 1)
    monkeypatch.setattr(confidences, "pae_summary", lambda *given: pae.pae_summary(*given) / 2)

    assert before > 0
    assert ipsae() == pytest.approx(before / 2)


@pytest.mark.parametrize("step", [1, -1])
def test_a_round_one_archive_at_a_time(pools, tmp_path, step):
    files = sorted((pools / "T0865/models").iterdir())[:20:5]
    resaved = tmp_path / "resaved"
    resaved.write_bytes(files[0].read_bytes() + b"\n")
    archives = {
        "server_predictions/T0865.3D.srv": {f"S{i}_TS1": f for i, f in enumerate(files[:3])},
        "server_predictions/T0865.stage2.3D.srv": {"S0_TS1": resaved, "S1_TS1": files[1]},
        "predictions/T0865": {f"T0865TS10{i}_1": file for i, file in enumerate(files)},
    }
    paths = [tmp_path / "CASP12" / f"{name}.tar.gz" for name in archives]
    for path, members in zip(paths, archives.values(), strict=True):
        path.parent.mkdir(parents=True, exist_ok=True)
        with tarfile.open(path, "w:gz") as archive:
            for name, file in members.items():
                archive.add(file, f"T0865/{name}")
    whole, parts = tmp_path / "whole.duckdb", tmp_path / "parts.duckdb"
    foldgauge.ingest(tmp_path / "CASP12", store=whole)

    for path in paths[::step]:
        foldgauge.ingest(path, store=parts)
    written = parts.read_bytes()
    for path in paths:
        foldgauge.ingest(path, store=parts)

    assert len(records(whole)[1]) == 4
    assert records(parts) == records(whole)
    assert parts.read_bytes() == written
