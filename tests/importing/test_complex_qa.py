"""The QA files of CASP15 and CASP16."""

import re
from pathlib import Path

import pytest

import foldgauge
from foldgauge_schemas.errors import UsageError

HEADER = "PFRMAT QA\nTARGET H1202\nAUTHOR Mine\nMODEL 1\nQMODE {}\n"
CHANCES = " ".join(f"B{residue}:0.{residue}5" for residue in range(1, 20))
SCORES = HEADER.format(2) + f"a 0.5 0.25 A22:0.97\n{CHANCES}\nb 0.75 X\nc X 0.5 A1.7:1\nEND\n"
PICKS = HEADER.format(3) + "m3 a\nm1 m5\tm4\nEND\n"
VIEWS = [
    "SELECT target, pool, model, method, score, interface_score FROM predicted_scores",
    "SELECT * EXCLUDE (dataset) FROM interface_residue_scores",
    "SELECT * EXCLUDE (dataset) FROM model_picks",
]


def contents(store):
    return [foldgauge.sql(f"{view} ORDER BY ALL", store=store).rows() for view in VIEWS]


def test_they_import_and_export_whole_without_coordinates(load, store, tmp_path, cli):
    load({"scores.qa": SCORES, "picks.qa": PICKS})
    scores, chances, picks = contents(store)
    assert [row[1:] for row in scores] == [
        ("all", "a", "imported/Mine", 0.5, 0.25),
        ("all", "b", "imported/Mine", 0.75, None),
        ("all", "c", "imported/Mine", None, 0.5),
    ]
    assert len(chances) == 21
    assert chances[0][2:] == ("a", "imported/Mine", "A", 22, pytest.approx(0.97))
    assert [row[-2:] for row in picks] == list(enumerate(["m3", "a", "m1", "m5", "m4"], 1))

    cli("export", "qa", "--out", "out", "--author", "1234-5678-9000", "--store", store)
    foldgauge.import_scores(tmp_path / "out", store=tmp_path / "again")

    assert contents(tmp_path / "again") == contents(store)
    text = next((tmp_path / "out").rglob("H1202.all.qa")).read_text()
    assert "\nAUTHOR 1234-5678-9000\n" in text
    assert "QMODE 2\nb 0.75 X\na 0.5 0.25 A22:0.97 B1:0.15 " in text


def test_qmode_chooses_what_is_written(load, store, tmp_path):
    load({"scores.qa": SCORES})

    def body(**options):
        (path,) = foldgauge.export("qa", out=tmp_path, store=store, **options)["path"]
        return Path(path).read_text().partition("QMODE ")[2]

    assert body(qmode=1) == "1\nb 0.75 X\na 0.5 0.25\nc X 0.5\nEND\n"
    assert body(qmode=3) == "3\nb a\nEND\n"
    for options in ({"qmode": 4}, {"author": "me\nEND"}):
        with pytest.raises(UsageError, match=f"--{min(options)}"):
            body(**options)


def test_picks_alone_are_a_ranking_and_new_ones_replace_them(load, query, store, tmp_path):
    load({"old.qa": PICKS.replace("m3", "m9")})
    load({"new.qa": PICKS})
    assert query("SELECT list(model ORDER BY score DESC), min(score) FROM model_scores") == [
        (["m3", "a", "m1", "m5", "m4"], 0.2)
    ]
    (path,) = foldgauge.export("qa", out=tmp_path, store=store)["path"]
    assert Path(path).read_text().endswith("QMODE 3\nm3 a m1 m5 m4\nEND\n")
    foldgauge.remove("imported", methods=["imported/Mine"], store=store)
    assert contents(store) == [[], [], []]


def test_a_table_s_interface_score_belongs_to_its_score(load, query):
    load({"Mine.csv": "target,model,score,interface_score\nH1202,a,0.5,0.25\n"})
    assert query("SELECT method, score, interface_score FROM model_scores") == [
        ("imported/Mine", 0.5, 0.25)
    ]


PLUGIN = """
import numpy as np
from foldgauge_schemas.records import Estimate

def mine(model):
    rows = np.arange(len(model.structure.ca))
    chances = np.where(rows % 7, np.nan, rows / len(rows))
    return Estimate(0.5, interface_score=0.25, interface_chances=chances)
"""


def test_a_computed_method_is_written_in_the_format_of_complexes(complexes, store, tmp_path):
    folder = tmp_path / "set" / "T1109o" / "models"
    folder.mkdir(parents=True)
    for model in sorted((complexes / "T1109o" / "models").iterdir())[:3]:
        (folder / model.name).write_bytes(model.read_bytes())
    (tmp_path / "mine.py").write_text(PLUGIN)
    plugins = [f"{tmp_path / 'mine.py'}:mine"]
    foldgauge.run(folder.parent, methods=["mine"], plugins=plugins, workers=1, store=store)
    (path,) = foldgauge.export("qa", out=tmp_path / "out", store=store)["path"]
    foldgauge.import_scores(path, method="again", store=store)

    assert re.search(r"QMODE 2\n\S+ 0\.5 0\.25 A\d+:0", Path(path).read_text())
    for view in ("model_scores", "interface_residue_scores"):
        columns = "score, interface_score" if view == "model_scores" else "chain, residue, chance"
        ours, again = (
            foldgauge.sql(
                f"SELECT model, {columns} FROM {view} WHERE method = '{method}' ORDER BY ALL",
                store=store,
            )
            for method in ("mine", "imported/again")
        )
        assert ours.height
        assert ours.equals(again)
