import contextlib
import csv
import io

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from foldgauge_ingest import limits
from foldgauge_ingest.scores.files import read_score_file
from foldgauge_ingest.scores.records import ReadOptions
from foldgauge_schemas.errors import InputError

CLEAN = "target,model,gdt_ts,Mine\nT1,a,0.5,0.25\nT1,b,0.75,1.5\nT2,a,0.125,-0.5\n"
EXPECTED = {
    ("T1", "a", "true", "gdt_ts"): 0.5,
    ("T1", "b", "true", "gdt_ts"): 0.75,
    ("T2", "a", "true", "gdt_ts"): 0.125,
    ("T1", "a", "predicted", "Mine"): 0.25,
    ("T1", "b", "predicted", "Mine"): 1.5,
    ("T2", "a", "predicted", "Mine"): -0.5,
}


def read(text, name="scores.csv", **options):
    data = text if isinstance(text, bytes) else text.encode()
    return read_score_file(data, ("folder", name), ReadOptions(**options)).rows


def values(text, **options):
    rows = read(text, **options).drop_nulls("value")
    return {row[:4]: row[4] for row in rows["target", "model", "role", "name", "value"].rows()}


def column(name, cells, **options):
    text = f"target,model,{name}\n" + "".join(f"T1,m{i},{x}\n" for i, x in enumerate(cells))
    return read(text, **options)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "   ").replace(".", ","),
        CLEAN.replace(",", "\t").replace("\ta", "\t\ta"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", ",\n") + ",,,,\n,,,,\n",
        CLEAN.replace("\n", "\n\n  \n"),
        CLEAN.replace("target,model,gdt_ts", "Target ID,MODEL NAME,True GDT-TS"),
        CLEAN.replace(",a,", ",a.pdb,").replace("-0.5", "−5e-1").replace("0.75", "75%"),
        CLEAN + CLEAN.splitlines()[0],
        CLEAN + "Total,,1.375,1.25\n",
        "Target T0759\n" + CLEAN,
        "method,target,model,gdt,Mine\nAF2,T1,a,.5,.25\nESM,T1,b,.75,1.5\n,T2,a,.125,-.5\n",
        "sep=;\n" + CLEAN.replace(",", ";"),
        "Scores of model 2, final\n\n" + CLEAN,
        "Model,version 2,,\nExported,2024,,\n,,,\n" + CLEAN,
        "Names,,Scores,\n" + CLEAN.replace("Mine\n", "Mine\n,,(0-1),(a.u.)\n"),
        f"```csv\n{CLEAN}```\n",
        "".join(f"{i},{line},{i},ok\n" for i, line in enumerate(CLEAN.splitlines()))
        .replace("0,t", ",t")
        .replace("Mine,0,ok", "Mine,rank,status"),
        "target,model,method,score,gdt\nT1,a,Mine,.25,50\nT1,b,Mine,1.5,75\nT2,a,Mine,-.5,12.5\n",
        "target,model,measure,value\n"
        + "".join(f"{t},{m},{name},{value}\n" for (t, m, _, name), value in EXPECTED.items()),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(text):
    assert values(text) == EXPECTED


def test_parquet_reads_as_csv_does():
    saved = io.BytesIO()
    pl.read_csv(CLEAN.encode()).cast({"target": pl.Categorical}).write_parquet(saved)
    assert values(saved.getvalue()) == EXPECTED
    with pytest.raises(InputError, match="damaged Parquet"):
        read(saved.getvalue()[:-20])


@given(
    scores=st.dictionaries(
        st.text("aZ09_,; é-", max_size=8).map("m{}_TS1".format),
        st.tuples(st.integers(101, 10_000), st.floats(0, 9)),
        min_size=1,
        max_size=8,
    ),
    separator=st.sampled_from(",;\t|"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    point=st.sampled_from(".,"),
    in_percent=st.booleans(),
    title=st.sampled_from(["", "My scores\n\n", "\ufeff"]),
    order=st.permutations(range(4)),
)
def test_any_dialect_gives_the_same_numbers(
    scores, separator, quoting, point, in_percent, title, order
):
    rows = [["target", "model", "GDT_TS", "Mine"]]
    for model, (gdt, score) in scores.items():
        numbers = (gdt / (100 if in_percent else 10_000), score)
        rows.append(["T1", model, *(repr(number).replace(".", point) for number in numbers)])
    text = io.StringIO()
    csv.writer(text, delimiter=separator, quoting=quoting).writerows(
        [row[i] for i in order] for row in rows
    )
    assert values(title + text.getvalue()) == {
        ("T1", model, *kind): value
        for model, (gdt, score) in scores.items()
        for kind, value in [(("true", "gdt_ts"), gdt / 10_000), (("predicted", "Mine"), score)]
    }


SAMPLES = [
    CLEAN,
    "T0283TS267_4\t27.9\nT0284TS267_4\t17.9\n",
    "004  ROBETTA\n005 luethy\n",
    ",Target,Residues,Domains,Classification\n1,T0859,133,T0859-D1: 4-132,FM\n",
    "Target;Type;Res;Description\nT1201;All groups;210;A protein\n",
    ",pearson,loss\nMine,0.5,4\n",
    "<table><tr><th>Group Name<th>Group Code<tr><td>Zhang<td>277</table>",
    "PFRMAT QA\nTARGET T0999\nMODEL 2\nQMODE 2\na 0.7 6.2 4.0\n 0.9 X\nb X X 3 2 2\nEND\n",
    "PFRMAT QA\nTARGET H1202\nMODEL 1\nQMODE 2\na 0.7 0.6 A22:0.97\nb 0.1 X\nEND\n",
]
SPLINTERS = [*',;\t\n "<>|X-.\0', "", "1e999", "nan", "model", "END", "QMODE 3", "9" * 30, "²"]


@settings(max_examples=200)
@given(
    st.sampled_from(SAMPLES),
    st.lists(
        st.tuples(st.integers(0, 90), st.integers(0, 30), st.sampled_from(SPLINTERS)), max_size=4
    ),
)
def test_a_damaged_file_gives_finite_values_or_a_message(text, edits):
    for start, length, splinter in edits:
        text = text[:start] + splinter + text[start + length :]
    with contextlib.suppress(InputError):
        rows = read(text)
        assert rows.height
        if "role" in rows.columns:
            assert rows["value"].drop_nulls().is_finite().all()
            assert not sum(rows["target", "pool", "model", "name"].null_count().row(0))


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ([55, 0.5, 70, 80, -1, 250], [0.55, 0.005, 0.7, 0.8, None, None]),
        ([0.5, 0.6, 0.7, 1.7, 0], [0.5, 0.6, 0.7, None, 0]),
        ([0.5, "inf", "#DIV/0!", 0.25, "n/a", ""], [0.5, None, None, 0.25]),
    ],
)
def test_impossible_values_keep_a_row_with_their_cause(cells, expected):
    rows = column("GDT_TS", cells)
    assert rows["value"].to_list() == expected
    assert (rows["cause"].is_null() == rows["value"].is_not_null()).all()


@pytest.mark.parametrize(
    ("name", "cells", "options", "expected"),
    [
        ("DOPE", [-9000, -8000], {}, [9000, 8000]),
        ("DOPE", [0.25, 0.75], {}, [0.25, 0.75]),
        ("predicted_rmsd", [0.5, 7], {}, [-0.5, -7]),
        ("pLDDT", [50, 75], {}, [0.5, 0.75]),
        ("SBROD", [1.25, 1.5], {}, [1.25, 1.5]),
        ("Mine", [-5, -7], {"lower_is_better": ["mine"]}, [5, 7]),
        ("Mine", [-5, -7], {"higher_is_better": ["Mine"]}, [-5, -7]),
        ("gdt", [0.5, 50], {"scales": {"gdt": 100}}, [0.005, 0.5]),
        ("truth", [25, 50], {"columns": {"truth": "lddt"}}, [0.25, 0.5]),
        ("pred_lddt", [-0.07, 1.155, 1.02, 0.5], {}, [-0.07, 1.155, 1.02, 0.5]),
        ("pLDDT", [103, 75, -2], {}, [1.03, 0.75, -0.02]),
        ("Z", [-1, -0.8, 0.1, 0.2, 0.5, 1.5], {}, [-1, -0.8, 0.1, 0.2, 0.5, 1.5]),
        ("votes", [-1, 0, 1, 1, 0, 1], {}, [-1, 0, 1, 1, 0, 1]),
        ("gdt", [25, -1], {"keep_impossible": True}, [0.25, -0.01]),
    ],
)
def test_scale_and_direction(name, cells, options, expected):
    rows = column(name, cells, **options)
    assert rows["value"].to_list() == expected
    assert rows["raw"].to_list() == cells


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("target,model,gdt\nT1,a,0.5\nT1,b,50\n", "--scale 'gdt=100'"),
        ("target,model,Mine\nT1,a,-5\nT1,b,-7\n", "--lower-is-better 'Mine'"),
        ("target,model,truth\nT1,a,0.5\n", "--column 'truth=gdt_ts'"),
        ("target,model,lddt_mine\nT1,a,0.5\n", "--column 'lddt_mine=predicted'"),
        ("target,model,gdt,GDT_TS\nT1,a,0.5,0.5\n", "would both be gdt_ts"),
        ("target,model,A,A\nT1,a,0.5,0.5\n", "two columns are named 'A'"),
        ("target,thing,Mine\nT1,a,0.5\n", "--column NAME=model"),
        ("model,Mine\na,0.5\n", "--target NAME"),
        ("target,model,residue,error\nT1,a,1,0.5\n", "QMODE 2"),
        ("target,model,method,score,truth\nT1,a,A,1,0.5\n", "--column 'truth=gdt_ts'"),
        ("target,model,method,score\nT1,a,A,1\nT1,b,,2\n", "blank cells"),
        ("T1,a,0.5\nT1,b,0.5\n", "no header"),
        (CLEAN.replace(".", ","), "decimal comma"),
        (CLEAN + "T2,b,0.1", "cut short"),
        ("target,model,gdt_ts\n", "no scores"),
        ("", "empty"),
        (CLEAN.encode("utf-16"), "UTF-16"),
        (CLEAN.replace("Mine", "Méthode").encode("cp1252"), "thode' is not UTF-8"),
        ("target,model,Mine\nT1,a,0.5 Å\n", "text, such as '0.5 Å'"),
        ("<html>Not found</html>", "web page"),
    ],
)
def test_a_refusal_names_the_cause_or_the_remedy(text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_targets_on_different_scales_are_ambiguous():
    rows = [f"T{t},m{m},{0.5 if t == 0 else 50}\n" for t in range(9) for m in range(3)]
    with pytest.raises(InputError, match="one scale"):
        read("target,model,gdt\n" + "".join(rows))


def test_a_file_name_says_what_the_header_does_not():
    assert values("a 50\nb 25\n", name="T0999_gdt.txt")["T0999", "b", "true", "gdt_ts"] == 0.25
    assert values("model,score\na,2\n", name="Mine_T0999.csv") == {
        ("T0999", "a", "predicted", "Mine"): 2
    }
    assert list(values("model,X\na,2\n", name="1abc.csv", target="{file}")) == [
        ("1abc", "a", "predicted", "X")
    ]


def test_lga_summaries_are_true_scores():
    line = "T0759TS169_2.lga:SUMMARY(GDT)  109 96 4.0 40 1.9 41.146 40.1 2.0\n"
    assert values(line) == {("T0759", "T0759TS169_2", "true", "gdt_ts"): 0.41146}


def test_a_table_past_the_limits_is_refused(monkeypatch):
    with pytest.raises(InputError, match="limit"):
        read("model" + ",m" * 2001 + "\na" + ",1" * 2001)
    monkeypatch.setattr(limits, "MAX_TABLE_CELLS", 10)
    with pytest.raises(InputError, match="limit"):
        read(CLEAN)


@pytest.mark.parametrize("placeholder", [-1, -999, 9999])
@pytest.mark.parametrize("name", ["Mine", "pred_lddt", "DOPE"])
def test_a_placeholder_is_no_prediction(name, placeholder):
    scores = [-0.07, 0.2, 0.4, 0.6, 0.8, 1]
    rows = column(name, [*scores, placeholder, placeholder, placeholder])
    assert rows["value"].to_list() == [*scores, None, None, None]
    assert rows["cause"].count() == 3


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["-58.5", "-1,270.0", "-1,270"], [-58.5, -1270, -1270]),
        (["-58,5", "-1.270,5", "-1.270"], [-58.5, -1270.5, -1270]),
        (["-58,5", "-1 270,5"], [-58.5, -1270.5]),
        (["-58.5", "-1'270.5"], [-58.5, -1270.5]),
        (["-820", "-1,270"], [-820, -1270]),
        (["-1,270,000", "-1,270"], [-1_270_000, -1270]),
        (["-820", "-1,270", "-1,5"], [-820, -1.27, -1.5]),
        (["100", "27,902"], [100, 27.902]),
    ],
)
def test_thousands_may_be_separated(cells, expected):
    assert column("DOPE", [f'"{cell}"' for cell in cells])["raw"].to_list() == expected


def test_a_column_read_as_truth_after_its_file_says_so():
    energies = "target,model,score\nT1,a,-5\nT1,b,-7\n"
    with pytest.raises(InputError, match="true tm_score, after the file's name"):
        read(energies, name="tm.csv")
    assert values(energies, name="tm.csv", lower_is_better=["score"]) == {
        ("T1", "a", "predicted", "tm"): 5,
        ("T1", "b", "predicted", "tm"): 7,
    }


def test_a_direction_may_name_the_score_column_of_a_long_table():
    rows = read("target,model,method,score\nT1,a,A,1\nT1,a,B,2\n", lower_is_better=["score"])
    assert rows["value"].to_list() == [-1, -2]
