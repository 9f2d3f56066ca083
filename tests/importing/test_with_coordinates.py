import gemmi
import numpy as np
import pytest

import foldgauge
from foldgauge.pipeline.runs import tracked_run
from foldgauge.store.imports.linking import outdate_imports

LENGTH = 109


def qa_text(models, length=LENGTH, stage=2):
    errors = " ".join(str(residue / 10) for residue in range(1, length + 1))
    records = "".join(f"{model} {i / 100} {errors}\n" for i, model in enumerate(models))
    return f"PFRMAT QA\nTARGET T0759\nAUTHOR Mine\nMODEL {stage}\nQMODE 2\n{records}END\n"


@pytest.mark.parametrize("step", [1, -1])
def test_scores_meet_models_whichever_comes_first(pools, load, query, store, step, tmp_path):
    models = sorted(path.name for path in (pools / "T0759" / "models").iterdir())
    for action in [
        lambda: foldgauge.ingest(pools / "T0759", store=store),
        lambda: load({"mine.qa": qa_text([*models, "ghost_TS1"])}),
    ][::step]:
        action()
    foldgauge.score(methods=["apollo"], workers=1, store=store)

    assert query("SELECT dataset, pool, method, coverage FROM method_summary ORDER BY ALL") == [
        ("pools", "all", "apollo", 1),
        ("pools", "all", "imported/Mine", 1),
    ]
    assert query("SELECT model FROM unmatched_models") == [("ghost_TS1",)]

    for kind in ("pdb", "cif"):
        (path,) = foldgauge.export(kind, out=tmp_path, methods=["Mine"], top=1, store=store)["path"]
        assert path == str(tmp_path / f"pools/imported/Mine/T0759.all/server20_TS1.{kind}")
        written = gemmi.read_structure(path)[0][0]
        source = gemmi.read_pdb(str(pools / "T0759" / "models" / models[-1]))[0][0]
        assert [r.get_ca().pos.tolist() for r in written] == [
            r.get_ca().pos.tolist() for r in source
        ]
        for residue in written:
            np.testing.assert_allclose(
                [a.b_iso for a in residue], residue.seqid.num / 10, atol=1e-5
            )


def test_residue_numbers_survive_a_target_that_starts_later(pools, load, query, store, tmp_path):
    folder = tmp_path / "set" / "T0759"
    folder.mkdir(parents=True)
    lines = (pools / "T0759" / "models" / "server20_TS1.pdb").read_text().splitlines(True)
    kept = [line for line in lines if line.startswith("ATOM") and 20 <= int(line[22:26]) <= 90]
    (folder / "a.pdb").write_text("".join(kept))
    foldgauge.ingest(folder, store=store)
    load({"mine.qa": qa_text(["a"])})

    shown = "SELECT residue, round(10 * error) FROM residue_scores WHERE residue >= 20 ORDER BY 1"
    assert query(shown) == [(residue, residue) for residue in range(20, 91)]
    foldgauge.export("qa", out=tmp_path / "out", store=store)
    foldgauge.import_scores(tmp_path / "out", store=tmp_path / "again")
    assert foldgauge.sql(shown, store=tmp_path / "again").rows() == query(shown)


def test_errors_for_another_length_are_shown_and_not_used(pools, load, query, store, caplog):
    foldgauge.ingest(pools / "T0759", store=store)
    summary = load({"mine.qa": qa_text(["server01_TS1"], length=LENGTH - 1)})
    assert summary["set_aside"].to_list() == [1]
    assert query("SELECT count(*) FROM residue_scores") == [(0,)]
    assert query("SELECT count(*) FROM model_scores") == [(1,)]
    assert "108 per-residue values" in query("SELECT cause FROM set_aside_values")[0][0]

    caplog.clear()
    load({"other.csv": "target,model,Other\nT0759,server01_TS1,0.5\n"})
    assert "set aside" not in caplog.text


def test_a_table_finds_its_stage_and_a_result_table_its_domain(data, pools, load, query, store):
    foldgauge.ingest(data / "download_area" / "CASP11", store=store)
    foldgauge.ingest(pools / "T0759-D1", store=store)
    rows = "T0759,server01_TS1,1\nT0759,server02_TS1,2\nT0760,has_no_file,3\n"
    load({"mine.csv": "target,model,Mine\n" + rows}, dataset="CASP11")
    foldgauge.import_scores(data / "casp_tables" / "T0759-D1.txt", store=store)

    assert query("SELECT DISTINCT dataset, pool FROM model_scores") == [("CASP11", "stage1")]
    assert query("SELECT count(*) FROM model_truth JOIN models USING (dataset, target, model)") == [
        (20,)
    ]


def test_scores_of_a_replaced_model_wait_to_be_imported_again(pools, load, query, store):
    foldgauge.ingest(pools / "T0759", store=store)
    files = {
        "mine.qa": qa_text(["server02_TS1", "SERVER01_TS1"]),
        "true.csv": "target,model,gdc_sc\nT0759-D1,server01_TS1,0.5\nT0759-D1,server02_TS1,0.6\n",
    }
    shown = (
        "SELECT model FROM model_scores WHERE score IS NOT NULL "
        "UNION ALL SELECT DISTINCT model FROM residue_scores "
        "UNION ALL SELECT model FROM unit_truth WHERE measure = 'gdc_sc' ORDER BY 1"
    )
    load(files)
    with tracked_run(store, "ingest") as run:
        outdate_imports(run, [("pools", "T0759", "server01_TS1"), ("other", "T0759", "x")])

    assert query(shown) == [("server02_TS1",)] * 3
    assert query(
        "SELECT name, given, cause LIKE '%replaced%' FROM set_aside_values ORDER BY 1"
    ) == [
        ("Mine", 0.01, True),
        ("gdc_sc", 0.5, True),
    ]
    load(files)
    assert query(shown) == [("server01_TS1",)] * 3 + [("server02_TS1",)] * 3
    assert query("FROM set_aside_values") == []


@pytest.mark.parametrize(
    ("removed", "left"),
    [
        ({"methods": ["imported/Pcons"]}, []),
        ({"target": "T0759", "models": ["server01_TS1"]}, [("imported/Pcons", "server02_TS1")]),
        ({"target": "T0759"}, []),
    ],
)
def test_what_is_removed_stays_away_however_it_was_spelt(pools, load, query, store, removed, left):
    foldgauge.ingest(pools / "T0759", store=store)
    scores = "target,model,QA008\nt0759,SERVER01_TS1,0.5\nt0759,server02_TS1,0.6\n"
    load({"groups.txt": "008 Pcons\n009 Other\n", "mine.csv": scores}, dataset="pools")
    assert len(query("FROM model_scores WHERE method = 'imported/Pcons'")) == 2

    foldgauge.remove("pools", **removed, store=store)

    assert query("SELECT method, model FROM model_scores") == left


@pytest.mark.parametrize("step", [1, -1])
def test_casps_lddt_is_not_replaced_by_ours(pools, load, query, store, step):
    official = "target,model,lddt,gdt_ts\nT0860-D1,T0860D1_s119m1,0.62,77.94\n"
    for action in [
        lambda: foldgauge.run(pools / "T0860-D1", methods=["apollo"], workers=1, store=store),
        lambda: load({"official.csv": official}, dataset="pools"),
    ][::step]:
        action()

    model = "model = 'T0860D1_s119m1'"
    assert query(f"SELECT lddt FROM model_truth WHERE {model}") == [(0.62,)]
    both = f"SELECT computed, imported FROM unit_truth WHERE {model} AND measure = 'lddt'"
    assert query(both) == [(pytest.approx(0.644, abs=0.005), 0.62)]
