"""A command that changes nothing copies nothing, and only foldgauge.store changes anything."""

import inspect
import re
from dataclasses import fields
from pathlib import Path

import pytest

import foldgauge
from foldgauge.options import Reading, Scoring
from foldgauge.simulation import simulate_target, write_target
from foldgauge_schemas.draft import Draft
from foldgauge_schemas.errors import FoldgaugeError


@pytest.fixture
def target(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folder = write_target(simulate_target("S1", length=40, models=4, seed=1), tmp_path / "data")
    foldgauge.run(folder, methods=["apollo"])
    return folder


def test_idle_and_failed_commands_copy_nothing(target, tmp_path, monkeypatch):
    Path("theirs.csv").write_text("target,model,theirs\nS9,a,0.1\nS9,b,0.2\n")
    foldgauge.import_scores("theirs.csv")
    model = min((target / "models").iterdir()).name.removesuffix(".pdb")
    (tmp_path / "empty").mkdir()
    monkeypatch.setattr(Draft, "copy_store", lambda _: pytest.fail("the store was copied"))
    assert foldgauge.run(target, methods=["apollo"]).height == 1
    foldgauge.score(methods=["apollo"])
    foldgauge.ingest(target)
    foldgauge.import_scores("theirs.csv")
    for failing in (
        lambda: foldgauge.run("empty", methods=["apollo"]),
        lambda: foldgauge.score(dataset="dta"),
        lambda: foldgauge.remove("dta"),
        lambda: foldgauge.remove("data", target="S1", models=[model, "typo"]),
        lambda: foldgauge.remove("data", methods=["apollo", "typo"]),
        lambda: foldgauge.consensus("both", ["apollo", "theirs"]),
        lambda: foldgauge.consensus("none", remove=True),
    ):
        with pytest.raises(FoldgaugeError):
            failing()


def test_tag_is_kept_even_if_nothing_was_computed(target):
    foldgauge.run(target, methods=["apollo"], tag="baseline")
    assert foldgauge.runs("baseline")["method"].to_list() == ["apollo"]


def test_only_the_store_package_touches_the_writer():
    root = Path(foldgauge.__file__).parent
    users = {
        f.relative_to(root).parts[0]
        for f in root.rglob("*.py")
        if re.search(r"\w\.writer\b(?!\()", f.read_text())
    }
    assert users == {"store"}


def test_shared_options_are_in_each_signature_and_docstring():
    for function in (foldgauge.run, foldgauge.watch):
        for option in (*fields(Reading), *fields(Scoring)):
            assert inspect.signature(function).parameters[option.name].default == option.default
            assert f"\n{option.name}\n" in function.__doc__
    with pytest.raises(TypeError, match="metods"):
        foldgauge.score(metods=["apollo"])
