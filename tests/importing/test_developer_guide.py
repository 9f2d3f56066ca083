import re
import shlex
from pathlib import Path

import polars as pl
from typer.testing import CliRunner

from foldgauge.cli.app import app

GUIDE = Path(__file__).parents[2] / "docs" / "guide-developer.md"


def test_the_guides_commands_run(data, tmp_path, monkeypatch):
    table = pl.read_csv(data / "scores" / "casp12_methods.csv")
    table = table.filter(pl.col("target") < "T0870", pl.col("model").str.ends_with("TS1"))
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("FOLDGAUGE_STORE", raising=False)
    table["target", "model", "gdt_ts", "APOLLO", "ProQ3", "VoroMQA"].write_csv("field.csv")
    table.select("target", pl.col("model") + ".pdb", MyQA="DeepQA").write_csv("mine.csv")

    text = GUIDE.read_text(encoding="utf-8").partition("\n## From your scores")[2]
    for command in re.findall(r"(?m)^foldgauge (.*)", text):
        result = CliRunner().invoke(app, shlex.split(command), catch_exceptions=False)
        assert result.exit_code == 0, command

    assert "imported/MyQA-2" in result.stdout
    assert list(tmp_path.glob("results/*.html"))
    assert len(list(tmp_path.glob("qa/field/imported/MyQA/*.qa"))) == table["target"].n_unique()
