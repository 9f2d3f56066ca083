import numpy as np
import polars as pl
import pytest

import foldgauge
from foldgauge_ingest.scores.files import read_score_file
from foldgauge_ingest.scores.records import ReadOptions
from foldgauge_schemas.errors import UsageError

LOWER = """ipAE avgPAE complex_pde complex_ipde i_pae pae_interaction PAEinteraction binderPAE gpde
chain_pair_pae_min minipae predRMSD has_clash nClashes dG_separated ddG fraction_disordered molpdf
DOPE-HR_score zDOPE I_sc interface_dG Kd fa_rep sap_score delta_unsatHbonds"""
HIGHER = "ipTM ipSAE pDockQ2 LIS ranking_score confidence_score complex_plddt DeepDelta DeepAE"


@pytest.mark.parametrize("name", [*LOWER.split(), *HIGHER.split(), "neg_pae", "zyh_mae_try1E"])
def test_the_field_s_names_have_their_direction(name):
    text = f"target,model,{name}\nT1,a,2\nT1,b,30\n"
    small, large = read_score_file(text.encode(), ["a.csv"], ReadOptions()).rows["value"]
    assert (small > large) == (name in LOWER.split())


@pytest.fixture
def table():
    random = np.random.default_rng(0)
    truth = random.uniform(0.2, 0.9, 60)
    return pl.DataFrame({"target": np.repeat(list("ABC"), 20), "gdt_ts": truth}).with_columns(
        model=pl.format("m{}", pl.int_range(60)),
        Good=truth,
        strain=9 - 8 * truth + random.normal(0, 1, 60),
    )


PEARSON = "SELECT method, pearson > 0.7 FROM method_summary ORDER BY 1"


def test_a_column_against_the_truth_stops_the_import(table, store, query):
    with pytest.raises(UsageError, match=r"3 of 3 targets.*--lower-is-better 'strain'"):
        foldgauge.import_scores(table, store=store)
    assert not store.exists()
    foldgauge.import_scores(table, lower_is_better=["strain"], store=store)
    assert query(PEARSON) == [("imported/Good", True), ("imported/strain", True)]
    foldgauge.import_scores(table, higher_is_better="strain", store=store)
    assert query(PEARSON) == [("imported/Good", True), ("imported/strain", False)]


def test_a_known_score_may_be_bad_and_an_error_measure_is_not_reversed(table, store, query):
    known = table.select("target", "model", "Good", rmsd=9 - pl.col("gdt_ts"), iptm="strain")
    foldgauge.import_scores(known, store=store)
    assert query("SELECT count(*) FROM model_scores") == [(120,)]


def test_scores_that_came_before_the_truth_wait_for_their_direction(table, store, query, caplog):
    foldgauge.import_scores(table.drop("gdt_ts"), store=store)
    foldgauge.import_scores(table["target", "model", "gdt_ts"], store=store)
    assert "--lower-is-better 'strain'" in caplog.text
    assert query("SELECT DISTINCT method FROM model_scores") == [("imported/Good",)]
    assert query("SELECT name, count(*) FROM set_aside_values GROUP BY 1") == [("strain", 60)]

    foldgauge.import_scores(table.drop("gdt_ts"), lower_is_better=["strain"], store=store)
    assert query(PEARSON) == [("imported/Good", True), ("imported/strain", True)]


def test_so_do_those_that_came_before_a_run(pools, store, query, caplog):
    folder = pools / "T0759"
    truth = foldgauge.compare(sorted((folder / "models").iterdir()), native=folder / "native.pdb")
    frame = truth.select("model", target=pl.lit("T0759"), strain=1 - pl.col("gdt_ts"))
    foldgauge.import_scores(frame, store=store)
    foldgauge.run(folder, methods=["apollo"], workers=1, store=store)
    assert "--lower-is-better 'strain'" in caplog.text
    assert query("SELECT DISTINCT method FROM model_scores") == [("apollo",)]
