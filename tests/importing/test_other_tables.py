"""Programs' tables, workbooks and frames."""

import pandas as pd
import polars as pl
import pytest
import xlsxwriter

import foldgauge
from foldgauge_ingest.scores.files import read_score_files
from foldgauge_ingest.scores.records import ReadOptions
from foldgauge_schemas.errors import InputError, UsageError

ALIGNER = "#PDBchain1\tPDBchain2\tTM1\tTM2\tRMSD\tID1\tID2\tIDali\tL1\tL2\tLali\n"
REST = "\t1.000\t1.000\t1.000\t75\t62\t60\n"
MODELLER = """report______> Distribution of short non-bonded contacts:

>> Summary of successfully produced models:
Filename                          molpdf     DOPE score    GA341 score Normalized DOPE score
--------------------------------------------------------------------------------------------
TvLDH.B99990001.pdb           1763.5   -38079.5        1.00000     0.25
TvLDH.B99990002.pdb           1560.5   -38515.5        0.50000     0.75

Total CPU time [seconds]                                 :      85.29
"""


@pytest.fixture
def read(tmp_path):
    def run(text=None, name="table.txt", **options):
        if text is not None:
            (tmp_path / name).write_text(text)
        files, rejected = read_score_files([tmp_path / name], ReadOptions(**options))
        if not files:
            raise InputError(rejected[0].cause)
        rows = pl.concat(file.content.rows for file in files)
        return sorted(rows["target", "model", "name", "value"].rows())

    return run


@pytest.mark.parametrize(
    ("rows", "options"),
    [
        (["a.pdb:A\t1abc.pdb:A\t0.1\t0.5", "b.pdb:A\t1abc.pdb:A\t0.2\t0.75"], {}),
        (["1abc/native.pdb:A\t/a:_\t0.5\t0.1", "1abc/native.pdb:A\t/b:_\t0.75\t0.2"], {}),
        (
            ["a.cif:1,A:1,B\tn.pdb:A:B\t0.5\t0.1", "b.cif:A:B\tn.pdb:A:B\t0.75\t0.2"],
            {"target": "1abc", "columns": {"PDBchain1": "model", "TM1": "tm_score"}},
        ),
    ],
)
def test_us_align_gives_the_tm_score_over_the_native(read, rows, options):
    text = "".join(f"{ALIGNER}{row}\t2.5{REST}#Total CPU time is  0.01 seconds\n" for row in rows)
    assert read(text, **options) == [
        ("1abc", "a", "rmsd_aligned", 2.5),
        ("1abc", "a", "tm_score", 0.5),
        ("1abc", "b", "rmsd_aligned", 2.5),
        ("1abc", "b", "tm_score", 0.75),
    ]


def test_us_align_of_several_natives_or_of_none(read):
    def table(*pairs):
        return ALIGNER + "".join(f"{a}.pdb:A\t{b}.pdb:A\t0.1\t0.5\t2{REST}" for a, b in pairs)

    found = read(table("aX", "bX", "cY"), "T0865.txt")
    assert sorted({row[:2] for row in found}) == [("X", "a"), ("X", "b"), ("Y", "c")]
    with pytest.raises(InputError, match="with each other"):
        read(table("ab", "ac", "ad", "bc", "bd", "cd"))


def test_modeller_s_log_gives_its_summary(read):
    assert [row for row in read(MODELLER) if row[1] == "TvLDH.B99990002"] == [
        ("TvLDH", "TvLDH.B99990002", name, value)
        for name, value in [
            ("DOPE score", 38515.5),
            ("GA341 score", 0.5),
            ("Normalized DOPE score", -0.75),
            ("molpdf", -1560.5),
        ]
    ]


@pytest.mark.parametrize(
    "text",
    [
        "target  model name  My score  L1\n------  -----  --------  --\nT1  m.pdb:A  0.5  75\n",
        "| target | model | My score |\n|---|:---|---:|\n| T1 | m | 0.5 |\n",
        'target, model, My score\n"T1", "m", 0.5\n',
    ],
)
def test_tables_laid_out_for_the_eye(read, text):
    assert read(text) == [("T1", "m", "My score", 0.5)]


@pytest.mark.parametrize(
    "text",
    [
        'target,model,A\nT1,"m5""",0.5\nT1,m5,0.25\n',
        'target model A\nT1 m5" 0.5\nT1 "m5" 0.25\n',
        'PFRMAT QA\nTARGET T1\nAUTHOR A\nQMODE 1\nm5" 0.5\n"m5" 0.25\n',
    ],
)
def test_a_name_keeps_its_last_quote(read, text):
    assert read(text) == [("T1", "m5", "A", 0.25), ("T1", 'm5"', "A", 0.5)]


def test_casp_s_blocks_of_complexes(read):
    block = "Target: {0}\n# Model Gr.Code QSbest RANK\n1 {0}TS014_1 014 {1} 1\n\n"
    assert read(block.format("H1202", 0.5) + block.format("H1204", 0.25)) == [
        ("H1202", "H1202TS014_1", "qs_best", 0.5),
        ("H1204", "H1204TS014_1", "qs_best", 0.25),
    ]


def test_a_workbook_gives_each_sheet_with_all_its_digits(read, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        for name in ("T0865", "T0866"):
            sheet = book.add_worksheet(name)
            sheet.write("B1", "My results")
            for i, row in enumerate([("model", "A"), ("007", 1e-12), (12, 1 / 3)]):
                sheet.write_row(i + 2, 1, row)
        book.add_worksheet("Empty")
    assert read(name="book.xlsx") == [
        (target, model, "A", value)
        for target in ("T0865", "T0866")
        for model, value in (("007", 1e-12), ("12", 1 / 3))
    ]


def test_a_bad_workbook_is_refused(read, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "model")
        sheet.write("XFD1048576", 1)
    with pytest.raises(InputError, match="limit"):
        read(name="book.xlsx")
    (tmp_path / "cut.xlsx").write_bytes((tmp_path / "book.xlsx").read_bytes()[:-50])
    with pytest.raises(InputError, match="damaged"):
        read(name="cut.xlsx")


ROWS = {"target": ["T1", "T1"], "model": ["a", "b"], "A": [0.5, 0.25]}


@pytest.mark.parametrize(
    "frame",
    [
        pl.DataFrame(ROWS),
        [pl.LazyFrame(ROWS).head(1), pd.DataFrame(ROWS).tail(1)],
        pd.DataFrame(ROWS).set_index(["target", "model"]),
        pd.DataFrame({"target": pd.Categorical(["T1"] * 2), "A": [0.5, "0.25"]}, index=["a", "b"]),
    ],
)
def test_frames_are_imported(frame, store, query):
    foldgauge.import_scores(frame, store=store)
    assert query("SELECT target, model, method, score FROM model_scores ORDER BY ALL") == [
        ("T1", "a", "imported/A", 0.5),
        ("T1", "b", "imported/A", 0.25),
    ]


@pytest.mark.parametrize("given", [ROWS, 7, None, b"a.csv", [ROWS], pl.Series([0.5])])
def test_anything_else_is_told_what_to_give(given, store):
    with pytest.raises(UsageError, match="polars or pandas DataFrames"):
        foldgauge.import_scores(given, store=store)
