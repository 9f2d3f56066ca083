"""The manual's examples run, and its references are true to the source."""

import doctest
import importlib
import re
import shlex
import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

import foldgauge
from docs import references
from foldgauge.cli.app import app
from foldgauge.methods.registry import built_in_methods

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    return re.findall(r"^```(sh|python)\n(.*?)^```", (ROOT / page).read_text(), re.S | re.M)


def run_examples(page, edit=lambda words: words):
    ran = 0
    for language, code in blocks(page):
        if language == "python":
            exec(code, {})
            ran += 1
            continue
        for line in code.splitlines():
            words = shlex.split(line, comments=True)
            if (
                words[:1] == ["foldgauge"]
                and words[1] != "dashboard"
                and (words := edit(words[1:]))
            ):
                result = CliRunner().invoke(app, words, catch_exceptions=False)
                assert result.exit_code == 0, line
                ran += 1
    assert ran


@pytest.fixture
def workspace(pools, tmp_path, monkeypatch):
    for target in ("T0759", "T0922-D1"):
        shutil.copytree(pools / target, tmp_path / "my_targets" / target)
    shutil.copytree(pools / "T0759/models", tmp_path / "my_predictions")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_readme(workspace, data):
    shutil.copy(data / "scores/p3cmqa_casp12.csv", "my_scores.csv")
    run_examples("README.md")
    assert (workspace / "ranked/ranking.html").exists()


def test_python_and_sql(workspace):
    run_examples("docs/python.md")
    (workspace / "mine.duckdb").rename("foldgauge.duckdb")
    run_examples("docs/sql.md")


def test_own_method(workspace):
    (_, code), *_ = blocks("docs/own-methods.md")
    assert len(code.splitlines()) <= 15
    (workspace / "compact.py").write_text(code)
    run_examples("docs/own-methods.md")
    assert foldgauge.sql("FROM model_scores WHERE method = 'compact'").height == len(
        list(workspace.glob("my_targets/*/models/*"))
    )


def test_biologists_guide(workspace):
    first, second, third, fourth = sorted((workspace / "my_predictions").iterdir())[:4]
    for model, folder in ((first, "alphafold_out"), (second, "boltz_results_job"), (third, "job")):
        (workspace / folder).mkdir()
        shutil.copy(model, folder)
    shutil.make_archive("fold_job", "zip", "job")
    shutil.copy(fourth, "swissmodel.pdb")
    run_examples("docs/guide-biologist.md")


def test_assessors_guide(workspace, data):
    """A copy of the round stands in for `fetch`, and two of our methods for the groups'."""
    shutil.copytree(
        data / "download_area/CASP12", "casp/CASP12", ignore=shutil.ignore_patterns("*stage2*")
    )
    foldgauge.run("casp/CASP12", methods=["pcons"], store="theirs.duckdb")
    query = "SELECT target, pool, model, score AS QA123 FROM model_scores"
    (workspace / "late").mkdir()
    foldgauge.sql(query, store="theirs.duckdb").write_csv("late/scores.csv")
    shutil.make_archive("late_submissions", "gztar", "late")
    shutil.copy(data / "casp_tables/casp12_category.csv", "domains.csv")
    run_examples("docs/guide-assessor.md", lambda words: [] if words[0] == "fetch" else words)


@pytest.mark.parametrize("page", references.PAGES)
def test_references_are_current(page):
    current = references.PAGES[page]()
    assert (ROOT / "docs" / page).read_text() == current, "run python -m docs.references"


def test_every_method_and_page_is_listed():
    methods, readme = (ROOT / "docs/methods.md").read_text(), PAGES[0].read_text()
    assert [name for name in built_in_methods() if f"`{name}`" not in methods] == []
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text().lower(), re.M)
    return [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / name if name else page
        assert linked.exists(), name
        assert not anchor or anchor in anchors(linked), f"{name}#{anchor}"


def modules_with_examples():
    for part in ("schemas", "ingest", "platform"):
        for file in sorted((ROOT / part).rglob("*.py")):
            if ">>> " in file.read_text(encoding="utf-8"):
                yield ".".join(file.relative_to(ROOT / part).with_suffix("").parts)


@pytest.mark.parametrize("name", list(modules_with_examples()))
def test_docstring_examples(name, request):
    if name.startswith("foldgauge.api."):
        request.getfixturevalue("workspace")
    result = doctest.testmod(importlib.import_module(name), extraglobs={"foldgauge": foldgauge})
    assert result.attempted and not result.failed


def test_dir_lists_the_api():
    assert {"run", "report", "list_methods"} <= set(dir(foldgauge))
    assert all(callable(getattr(foldgauge, name)) for name in dir(foldgauge))
