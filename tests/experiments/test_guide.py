"""The developer's guide, and the example notebook, run as they are written."""

import re
import shlex
import shutil
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from typer.testing import CliRunner

import foldgauge
from foldgauge.cli.app import app

ROOT = Path(__file__).parents[2]


def test_three_iterations_a_sweep_and_a_test_on_unseen_targets(pools, tmp_path, monkeypatch):
    for target in sorted(pools.iterdir())[:9]:
        folder = tmp_path / "my_targets" / target.name
        shutil.copytree(target, folder, ignore=lambda path, names: sorted(names)[8:])
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("FOLDGAUGE_STORE", raising=False)
    text = (ROOT / "docs/guide-developer.md").read_text("utf-8").partition("\n## From your sc")[0]
    printed = {}
    for language, code in re.findall(r"^```(sh|python)\n(.*?)^```", text, re.S | re.M):
        if language == "python":
            Path("compact.py").write_text(code)
        for line in code.splitlines() if language == "sh" else ():
            result = CliRunner().invoke(app, shlex.split(line)[1:], catch_exceptions=False)
            assert result.exit_code == 0, line
            printed[line] = result.stdout

    assert "compact@1" in printed["foldgauge runs contacts distant core --split train"]
    assert "distant residues" in printed["foldgauge methods compact@distant --source"]
    assert foldgauge.list_methods("compact")["tag"].to_list()[:3] == ["contacts", "distant", "core"]
    judged = foldgauge.sql("SELECT target FROM target_summary WHERE method = 'final'")["target"]
    assert set(judged) == set(foldgauge.split("test")["target"])


def test_the_notebook_runs_and_shows_its_charts(tmp_path, monkeypatch):
    for variable in ("IPYTHONDIR", "JUPYTER_RUNTIME_DIR"):
        monkeypatch.setenv(variable, str(tmp_path / variable))
    monkeypatch.delenv("FOLDGAUGE_STORE", raising=False)
    notebook = nbformat.read(ROOT / "examples/experiments.ipynb", as_version=4)
    NotebookClient(notebook, timeout=900, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    pages = [output.get("data", {}).get("text/html", "") for output in outputs]
    assert sum("data:image/svg+xml" in page for page in pages) == 2
    assert any("Cross-validated, the figure is" in page for page in pages)
    assert "<iframe" in pages[-1]
