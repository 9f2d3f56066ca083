import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from foldgauge_ingest.scores.files import read_score_file
from foldgauge_ingest.scores.records import ReadOptions
from foldgauge_schemas.errors import InputError

HEADER = "PFRMAT QA\nTARGET T0999\nAUTHOR Mine\nMETHOD a; b, c\nMODEL 2\nQMODE 2\n"


def read(text, name="file.txt", **options):
    return read_score_file(text.encode(), ("folder", name), ReadOptions(**options)).rows


@given(
    records=st.dictionaries(
        st.text("aXe09_-.", max_size=8).map("{}_TS1".format),
        st.tuples(
            st.floats(0, 1), st.lists(st.none() | st.integers(0, 400), min_size=7, max_size=7)
        ),
        min_size=1,
        max_size=5,
    ),
    wrap=st.integers(1, 12),
    blank=st.sampled_from([" ", "\t", "   ", ";"]),
    point=st.sampled_from(".,"),
    newline=st.sampled_from(["\n", "\r\n", "\r", " \n\n"]),
    header=st.sampled_from([HEADER, "\ufeff" + HEADER, "A title\n" + HEADER]),
    end=st.sampled_from(["", "end", "END\n"]),
)
def test_any_layout_gives_the_same_scores(records, wrap, blank, point, newline, header, end):
    lines = []
    for model, (score, quarters) in records.items():
        cells = [repr(score), "2.0", *("X" if q is None else str(q / 4) for q in quarters)]
        cells = [model, *(cell.replace(".", point) for cell in cells)]
        lines += [blank.join(cells[i : i + wrap]) for i in range(0, len(cells), wrap)]

    rows = read((header + "\n".join([*lines, end])).replace("\n", newline))

    assert rows["target", "pool", "name"].unique().rows() == [("T0999", "stage2", "Mine")]
    assert rows["model", "value"].rows() == [(m, score) for m, (score, _) in records.items()]
    expected = np.array([[8, *quarters] for _, quarters in records.values()], float) / 4
    np.testing.assert_array_equal(rows["errors"].to_list(), expected)


def test_bad_records_are_set_aside_with_their_causes():
    text = HEADER + "a 1.5 2 3\nb 0.5 2\nc 0.5 -1 3\nd X 2 3\ne nan 2 3\nf 0.25 2 3\ng X X X\n"
    rows = read(text)
    assert rows["model", "value", "cause"].rows() == [
        ("a", None, "outside 0 to 1"),
        ("b", 0.5, "1 per-residue values where the other models have 2"),
        ("c", 0.5, "1 impossible per-residue values"),
        ("d", None, None),
        ("e", None, "not a finite number"),
        ("f", 0.25, None),
    ]
    assert rows["errors"][1] is None
    np.testing.assert_array_equal(rows["errors"][2], [np.nan, 3])


def test_the_file_name_stands_in_for_a_blank_header():
    text = "PFRMAT QA\nTARGET\nAUTHOR 1234-5678-9000\nMODEL\nQMODE\na.pdb 0.5\n"
    rows = read(text, "T0759QA008_1")
    assert rows["target", "model", "name", "value"].rows() == [("T0759", "a", "QA008", 0.5)]


def test_two_blocks_are_two_stages_and_a_spreadsheet_may_pad_them():
    text = "PFRMAT,QA,\nTARGET,T0999,\nMODEL,1,\nQMODE,1,\na,0.5,\nEND,,\nMODEL,2,\n7,1,\n8,0,\n"
    expected = [("stage1", "a", 0.5), ("stage2", "7", 1), ("stage2", "8", 0)]
    assert read(text)["pool", "model", "value"].rows() == expected


def test_a_complex_has_an_interface_score_and_chances():
    text = "a 0.5 0.25 A22:0.75\n 13:0.5 A1.-2:0\nb 0.75 X\nc X -7 B1:2 B2:X B3:1 B4:0 B4:1\n"
    rows = read(HEADER + text + "d 1 A1:1\n")
    assert rows["name"].unique().to_list() == ["Mine"]
    assert rows.select("value", "^interface_.*$", "cause").rows() == [
        (0.5, 0.25, ["A", "1", "A1"], [22, 3, -2], [0.75, 0.5, 0], None),
        (0.75, None, None, None, None, None),
        (None, None, ["B"], [3], [1], "QSCORE: outside 0 to 1"),
        (1, None, ["A"], [1], [1], None),
    ]


def test_models_of_an_oligomer_are_of_its_own_target():
    assert read(HEADER + "T0999TS014_1o 0.5 0.25\n")["target"].to_list() == ["T0999o"]


def test_qmode_3_is_a_ranking():
    rows = read(HEADER.replace("QMODE 2", "QMODE 3") + "c a\nb\nd e\nEND")
    assert rows.sort("value", descending=True)["model"].to_list() == list("cabde")


def test_local_values_on_0_to_1_must_be_explained():
    text = HEADER + "a 0.5" + " 0.5" * 20
    with pytest.raises(InputError, match="--local s-score"):
        read(text)
    assert read(text, local="angstrom")["errors"][0][0] == 0.5
    assert read(text, local="s-score")["errors"][0][0] == pytest.approx(5**0.5)
    assert read(text, local="plddt")["errors"][0][0] == pytest.approx(3.338, abs=1e-3)


def test_pcons_s_scores_become_distances(data):
    rows = read((data / "scores" / "T0644.pcons.qa").read_text(), "T0644.pcons.qa")
    assert rows["target", "pool", "name"].unique().rows() == [("T0644", "", "pcons")]
    assert rows["errors"].list.len().to_list() == [166] * 246
    first = rows["errors"][0].to_numpy()
    assert np.isnan(first[:29]).all()
    assert 1 / (1 + first[29:32] ** 2 / 5) == pytest.approx([0.260, 0.312, 0.358])


def test_a_model_file_is_not_taken_for_scores():
    with pytest.raises(InputError, match="TS file"):
        read("PFRMAT TS\nTARGET T0999\nMODEL 1\n")


def test_local_values_like_plddt_must_be_explained():
    text = HEADER + "a 80" + " 70 95" * 10
    with pytest.raises(InputError, match=r"70 to 95.*--local plddt"):
        read(text)
    assert read(text, local="plddt")["errors"][0][0] == pytest.approx(1.5)
    assert read(HEADER + "a 0.1" + " 3 45 60" * 10)["errors"][0][1] == 45
