import tarfile

import polars as pl
import pytest

import foldgauge
from foldgauge_schemas.errors import InputError, UsageError

FIGURES = ["pearson", "pooled_pearson", "spearman", "kendall", "loss"]
PREDICTED = "target,model,Mine\nT1,a,0.1\nT1,b,0.2\nT1,c,0.3\n"
TRUE = "target,model,GDT_TS\nt1,a.pdb,30\nt1,B.pdb,20\nt1,c.pdb,10\nt1,d.pdb,-1\n"
BOTH = "target,model,gdt_ts,Other\nT1,a,0.1,1\nT1,b,0.2,2\nT1,c,0.3,3\n"
BOARD = "SELECT method, round(pearson, 6) FROM method_summary ORDER BY ALL"


def test_every_real_file_loads_and_none_disturbs_another(data, store, query):
    files = [*(data / "scores").iterdir(), *(data / "casp_tables").iterdir()]
    foldgauge.import_scores(files, store=store)

    board = foldgauge.sql("FROM method_summary", store=store)
    board = board.with_columns(pl.col("method").str.strip_prefix("imported/")).sort("method")
    expected = pl.read_csv(data / "reference" / "casp12_methods_summary.csv").sort("method")
    expected = expected.filter(~pl.col("method").str.starts_with("average rank"))
    actual = board.filter(dataset="casp12_methods")
    assert actual["method"].equals(expected["method"])
    assert actual[FIGURES].to_numpy() == pytest.approx(expected[FIGURES].to_numpy(), abs=1e-4)
    published = query(
        "SELECT value, pearson FROM published_figures AS theirs JOIN method_summary AS ours "
        "ON ours.method = 'imported/' || theirs.method AND ours.dataset = 'p3cmqa_casp12' "
        "WHERE subset = 'CASP12' AND figure = 'pearson'"
    )
    assert [round(theirs - ours, 4) for theirs, ours in published] == [0] * 5

    assert query("FROM rejected_files") == []
    assert query("SELECT target, given FROM set_aside_values") == [("T0828", -1)] * 2
    assert query(
        "SELECT pool, count(DISTINCT method), count(DISTINCT (method, target)) "
        "FROM model_scores WHERE dataset = 'CASP14' GROUP BY ALL"
    ) == [("stage2", 5, 415)]
    assert query(
        "SELECT count(*), count(DISTINCT target) FROM model_truth WHERE dataset = 'CASP16'"
    ) == [(12_904, 39)]
    assert query("SELECT gdt_ts, predictor FROM model_truth WHERE model = 'T0283TS267_4'") == [
        (0.27902, "RAPTOR-ACE")
    ]
    assert query(
        "SELECT target, unit, gdt_ha, rmsd, lddt FROM model_truth "
        "WHERE model = 'T0759TS169_2' AND unit <> target"
    ) == [("T0759", "T0759-D1", 0.9044, 0.579, 0.82)]
    assert query("SELECT count(*) FROM target_list") == [(301,)]
    assert query(
        "SELECT ranges, length, class FROM unit_classes "
        "WHERE dataset = 'CASP12' AND target IN ('T0863', 'T0948') ORDER BY target"
    ) == [(None, None, "FM"), ("1-125,138-161", 149, "TBM")]
    assert query("SELECT count(*) FROM unit_classes WHERE dataset = 'casp12_methods'") == [(63,)]


@pytest.mark.parametrize("step", [1, -1])
def test_predictions_and_truth_meet_across_commands(load, query, step, caplog):
    for files in [{"p.csv": PREDICTED}, {"t.csv": TRUE}][::step]:
        load(files)
    assert query(BOARD) == [("imported/Mine", -1)]
    assert query("SELECT model, given, cause FROM set_aside_values") == [
        ("d", -1, "outside 0 to 100")
    ]
    assert query("SELECT model, role, whole_target FROM unmatched_models") == [("d", "true", False)]
    assert "1 unmatched model names" in caplog.text
    assert "1 impossible" in caplog.text


@pytest.mark.parametrize("step", [1, -1])
def test_predictions_join_the_table_that_has_their_models(load, query, step):
    for files in [{"p.csv": PREDICTED}, {"b.csv": BOTH}][::step]:
        load(files)
    assert query(BOARD) == [("imported/Mine", 1), ("imported/Other", 1)]
    assert query("SELECT DISTINCT dataset FROM model_scores") == [("b",)]


def test_two_datasets_that_fit_equally_need_a_choice(load):
    load({"one.csv": BOTH, "two.csv": BOTH})
    with pytest.raises(UsageError, match="one, two equally well"):
        load({"p.csv": PREDICTED})


def test_importing_twice_leaves_the_store_untouched_and_a_new_value_replaces(load, query, store):
    files = {"p.csv": PREDICTED, "t.csv": TRUE, "g.txt": "004 ROBETTA\n"}
    load(files)
    before = store.read_bytes()
    load(files)
    assert store.read_bytes() == before

    load({"p.csv": PREDICTED.replace("0.1", "0.9")})
    assert query("SELECT score FROM model_scores ORDER BY model") == [(0.9,), (0.2,), (0.3,)]


def test_contradictions_and_totals_are_shown_and_not_used(load, query):
    load({"1.csv": PREDICTED + "Total,,0.6\n", "2.csv": PREDICTED.replace("0.1", "0.9")})
    assert query("SELECT target, model FROM model_scores ORDER BY ALL") == [
        ("T1", "b"),
        ("T1", "c"),
    ]
    assert query("SELECT target, model FROM not_run") == [("T1", "a")]
    assert query("SELECT cause FROM set_aside_values ORDER BY ALL") == [
        ("a summary row, not a model",),
        ("given twice, with other values",),
    ]


def test_names_that_differ_only_in_case_stay_apart_if_one_file_has_both(load, query):
    load({"b.csv": BOTH.replace(",b,", ",A,")})
    assert query("SELECT model, gdt_ts FROM model_truth ORDER BY gdt_ts") == [
        ("a", 0.1),
        ("A", 0.2),
        ("c", 0.3),
    ]


@pytest.mark.parametrize("backwards", [False, True])
def test_codes_names_domains_and_stages_meet_in_any_order(load, query, backwards):
    qa = "PFRMAT QA\nTARGET T0759\nMODEL 2\nQMODE 1\nZhang_TS1 0.9\nZhang_TS2 0.1\nEND\n"
    header = "#  Model  GR#  GDT_TS  RANK\n"
    files = {
        "T0759QA008_2": qa,
        "T0759-D1.txt": header + "1 T0759TS277_1-D1 277s 80 1\n2 T0759TS277_2-D1 277s 40 2\n",
        "T0759-D2.txt": header + "1 T0759TS277_1-D2 277s 40 1\n2 T0759TS277_2-D2 277s 20 2\n",
        "mine.csv": ",Mine\nT0759TS277_1,1\nT0759TS277_2,2\n",
        "domains.csv": "Target,Domains,Residues in domain,Classification\n"
        "T0759,T0759-D1: 1-30,30,TBM\nT0759,T0759-D2: 31-40,10,FM\n",
        "groups.csv": "Group Name,Group Code\nZhang,277\nProQ2,008\n",
    }
    for name in sorted(files, reverse=backwards):
        load({name: files[name]}, dataset="round")
    assert query("SELECT pool, method, round(loss, 6) FROM method_summary ORDER BY ALL") == [
        ("stage2", "imported/Mine", 0.35),
        ("stage2", "imported/ProQ2", 0),
    ]
    assert query("FROM unmatched_models") == []


def test_a_bad_file_is_named_and_the_rest_is_kept(load, query, tmp_path, store):
    with pytest.raises(InputError, match=r"bad\.csv: it is empty"):
        load({"bad.csv": ""})
    assert not store.exists()
    with pytest.raises(InputError, match=r"bad\.csv: it is empty"):
        load({"bad.csv": "", "b.csv": BOTH})
    assert query("SELECT cause FROM rejected_files") == [("it is empty.",)]
    assert query(BOARD) == [("imported/Other", 1)]
    load({"bad.csv": PREDICTED})
    assert query("FROM rejected_files") == []


def test_nothing_of_a_truncated_archive_is_used(data, tmp_path, store):
    cut = tmp_path / "cut.tar.gz"
    cut.write_bytes((data / "scores" / "casp14_qa.tar.gz").read_bytes()[:30_000])
    assert tarfile.is_tarfile(cut)
    with pytest.raises(InputError, match="truncated"):
        foldgauge.import_scores(cut, store=store)


def test_the_command_settles_columns_and_refuses_a_misspelt_one(cli, tmp_path):
    (tmp_path / "x.csv").write_text("prot,file,y,E\nT1,a,10,-5\nT1,b,20,-6\nT1,c,30,-7\n")
    settle = ["--column", "prot=target", "--column", "y=GDT-TS", "--lower-is-better"]
    assert "'F'" in cli("import-scores", "x.csv", *settle, "E,F", status=2).stderr
    cli("import-scores", "x.csv", *settle, "E")
    assert cli("sql", BOARD, "--format", "csv").stdout.splitlines()[1:] == ["imported/E,1.0"]
