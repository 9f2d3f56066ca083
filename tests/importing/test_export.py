import re

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import foldgauge
from foldgauge.output.export.files import safe_name
from foldgauge_schemas.errors import UsageError


def scores(store, view="model_scores", columns="target, pool, model, method, score"):
    return foldgauge.sql(f"SELECT {columns} FROM {view} ORDER BY ALL", store=store)


def test_real_qa_files_are_valid_and_import_back_the_same(data, store, tmp_path):
    foldgauge.import_scores(data / "scores" / "T0644.pcons.qa", store=store)
    (path,) = foldgauge.export("qa", out=tmp_path / "out", store=store)["path"]
    foldgauge.import_scores(path, store=tmp_path / "again")

    assert scores(store).height == 246
    assert scores(tmp_path / "again").equals(scores(store))
    residues = "residue_scores", "model, residue, error"
    assert scores(store, *residues).height > 30_000
    assert scores(tmp_path / "again", *residues).equals(scores(store, *residues))
    header = r"PFRMAT QA\nTARGET T0644\nAUTHOR pcons\nREMARK .*\nMETHOD .*\nMODEL 1\nQMODE 2\n"
    record = r"\S+ [01]\.\d+(\s(X|\d+\.\d+)){166}\n"
    assert re.fullmatch(rf"{header}({record}){{246}}END\n", (tmp_path / path).read_text())


@pytest.mark.parametrize("kind", ["qa", "parquet"])
def test_awkward_names_and_scales_come_back_and_stay_in_the_folder(store, tmp_path, kind):
    names = ["../../up", "/abs", "two words", "END", "17", "X", "é;#%41", "..", "a\\b"]
    table = pl.DataFrame(
        [
            (name, "stage1", model, f"../{name}", 3.0 * i - 1, 0.5)
            for name in names
            for i, model in enumerate(names)
        ],
        schema=["target", "pool", "model", "method", "score", "gdt_ts"],
        orient="row",
    )
    table.write_parquet(tmp_path / "given.parquet")
    foldgauge.import_scores(tmp_path / "given.parquet", dataset="../..", store=store)
    out = tmp_path / "a" / "b" / "out"
    before = set(tmp_path.rglob("*"))

    foldgauge.export(kind, out=out, store=store)

    assert all(out in p.parents for p in set(tmp_path.rglob("*")) - before if p.is_file())
    foldgauge.import_scores(
        out if kind == "qa" else out / "model_scores.parquet", store=tmp_path / "again"
    )
    assert scores(store).height == 81
    assert_frame_equal(scores(tmp_path / "again"), scores(store), rel_tol=0, abs_tol=1e-12)
    for file in out.rglob("*.qa"):
        assert all(0 <= float(x.split()[1]) <= 1 for x in file.read_text().splitlines()[7:-1])


@given(st.text(), st.text())
def test_safe_names_are_plain_and_distinct(one, other):
    assert re.fullmatch(r"[\w+~][\w.+~-]{0,130}", safe_name(one), re.A)
    assert (safe_name(one) == safe_name(other)) == (one == other)


def test_options_narrow_what_is_written(load, store, tmp_path, cli):
    load({"b.csv": "target,model,gdt,A,B\nT1,a,0.1,1,0\nT2,a,0.2,0,1\n"})
    cli("export", "parquet", "--out", "it's", "--targets", "T2", "--methods", "b", "--store", store)
    written = pl.read_parquet(tmp_path / "it's" / "model_scores.parquet")
    assert written["target", "method", "score"].rows() == [("T2", "imported/B", 1)]
    with pytest.raises(UsageError, match="no method 'C'"):
        foldgauge.export("qa", out=tmp_path, methods=["C"], store=store)
    with pytest.raises(UsageError, match="coordinates"):
        foldgauge.export("pdb", out=tmp_path, store=store)


def test_a_re_derived_method_is_not_exported_as_the_original(pools, store, tmp_path):
    foldgauge.run(pools / "T0759", methods=["dope"], workers=1, store=store)
    (path,) = foldgauge.export("qa", out=tmp_path, methods=["dope"], store=store)["path"]
    assert "\nAUTHOR dope-rederived\n" in (tmp_path / path).read_text()


def test_names_that_differ_in_case_get_files_that_differ_in_more(load, store, tmp_path):
    load({"t.csv": "target,model,method,score\nabc,m,qa,0.1\nABC,m,qa,0.2\nabc,m,QA,0.3\n"})
    paths = foldgauge.export("qa", out=tmp_path / "out", store=store)["path"]
    assert paths.str.to_lowercase().n_unique() == 3
    again = foldgauge.export("qa", targets=["abc"], out=tmp_path / "out", store=store)["path"]
    assert set(again) < set(paths)
