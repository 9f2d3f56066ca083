import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import polars as pl
import psutil
import pytest

import foldgauge
from foldgauge.methods import registry
from foldgauge.options import Scoring
from foldgauge.pipeline import choosing
from foldgauge.pipeline.requests import methods_of
from foldgauge_schemas.errors import UsageError
from foldgauge_schemas.store import read_store
from foldgauge_schemas.versions import EARLIER, versioned_tables

ERRORS = "SELECT sum(error::DECIMAL(9, 3)) FROM residue_scores WHERE method = '{}'"


def replace_a_model(targets, tmp_path):
    first, second, *_ = sorted((targets / "S0/models").iterdir())
    folder = tmp_path / "again/S0/models"
    folder.mkdir(parents=True)
    (folder / first.name).write_bytes(second.read_bytes())
    foldgauge.ingest(folder.parent, dataset="data")


def version_of(plugin):
    return methods_of(Scoring(methods=[], plugins=plugin))[0].version


def test_earlier_versions_are_kept_compared_brought_back_and_pruned(lab):
    lab.score(tag="first")
    first, errors = lab.scores("compact"), lab.rows(ERRORS.format("compact"))
    lab.edit("cutoff=10", "cutoff=6")
    lab.score()
    second = lab.scores("compact")
    assert first != second
    assert sorted(lab.rows("SELECT method FROM method_summary")) == [("apollo",), ("compact",)]
    assert (lab.scores("compact@1"), lab.scores("compact@2")) == (first, second)
    assert lab.scores("compact@first") == first
    assert lab.rows(ERRORS.format("compact@1")) == errors
    assert lab.rows("SELECT count(*) FROM version_scores WHERE method = 'compact'") == [(60,)]

    means = "SELECT avg(pearson) FROM version_summary WHERE method = 'compact'"
    (before,), (after,) = lab.rows(f"{means} GROUP BY version_number ORDER BY version_number")
    test = foldgauge.report("significance", method="compact", against="Compact@1")
    assert test["difference"].item() == pytest.approx(after - before)

    assert foldgauge.export("qa", out="qa", methods=["compact@1"]).height == 6

    assert lab.score((), ["compact@1"]) == {"scores brought back": 30}
    assert lab.scores("compact") == first
    assert lab.rows(ERRORS.format("compact")) == errors
    assert "cutoff=10" in foldgauge.list_methods("compact", source=True)["source"].item()
    assert lab.score() == {"scores brought back": 30}
    assert lab.scores("compact") == second

    with pytest.raises(UsageError, match="no earlier version"):
        foldgauge.remove(methods="compact@2")
    foldgauge.remove(earlier=True)
    assert lab.rows("SELECT count(*) FROM version_scores") == [(60,)]
    assert lab.rows("SELECT version_number FROM method_sources") == [(2,)]
    with pytest.raises(UsageError, match="keeps compact@2"):
        foldgauge.report(methods=["compact@1"])


def test_an_earlier_score_goes_with_its_models_coordinates(lab, targets, tmp_path):
    lab.score()
    lab.edit("cutoff=10", "cutoff=6")
    lab.score()
    replace_a_model(targets, tmp_path)
    assert len(lab.scores("compact@1")) == 29


def test_an_upgrade_keeps_only_the_models_scores_of_a_built_in_method(lab, monkeypatch):
    before, errors = lab.scores("apollo"), lab.rows(ERRORS.format("apollo"))
    newer = {"apollo": replace(registry.built_in_methods()["apollo"], version="next")}
    with monkeypatch.context() as patch:
        patch.setattr(choosing, "built_in_methods", lambda: newer)
        lab.score((), ["apollo"])
    assert lab.scores("apollo@1") == before
    assert lab.rows(ERRORS.format("apollo@1")) == [(None,)]
    lab.score((), ["apollo"])
    assert lab.rows(ERRORS.format("apollo")) == errors


def test_earlier_tables_have_all_the_columns_of_theirs(lab):
    with read_store() as store:
        for table in versioned_tables():
            columns = [*store.table(table).columns, "version_number"]
            assert store.table(EARLIER + table).columns == columns


def test_a_change_in_what_a_plugin_imports_or_reads_is_a_new_version(lab):
    Path("lib/sub").mkdir(parents=True)
    files = {
        "mine.py": "import eager\nSHIFT = float(open('shift.txt').read())\n"
        "def mine(model):\n    from lib import lazy\n    return eager.A + lazy.B + SHIFT",
        "eager.py": "A = 1",
        "lib/lazy.py": "from .sub.deep import B",
        "lib/sub/deep.py": "B = 1",
        "shift.txt": "1",
        "unused.py": "C = 1",
    }
    for name, text in files.items():
        Path(name).write_text(text)
    subprocess.run([sys.executable, "-m", "compileall", "-q", "."], check=True)
    lab.score("mine.py:mine")
    for total, name in enumerate(("eager.py", "lib/sub/deep.py", "shift.txt"), 4):
        times = Path(name).stat()
        Path(name).write_text(files[name].replace("1", "2"))
        os.utime(name, ns=(times.st_atime_ns, times.st_mtime_ns))  # Python's cache is fooled.
        lab.score("mine.py:mine")
        assert set(lab.scores("mine")) == {total}
    Path("unused.py").write_text("C = 2")
    assert lab.score("mine.py:mine") == {}
    kept = foldgauge.list_methods("mine@1", source=True)
    assert {Path(path).name: text for path, text in kept.rows()}["deep.py"] == "B = 1"


def test_a_plugin_depends_on_the_weights_that_it_can_reach(lab):
    lab.edit("import numpy", "from foldgauge.methods.base import Model\nimport numpy")
    assert methods_of(Scoring(methods=[], plugins=lab.plugin))[0].weights == ()
    lab.edit("    ca =", "    from foldgauge.methods import features\n    ca =")
    assert "rotamers" in methods_of(Scoring(methods=[], plugins=lab.plugin))[0].weights


def test_the_commit_and_whether_the_tree_was_clean(lab):
    def git(*words):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
        return subprocess.check_output(["git", *identity, *words], text=True).strip()

    def states():
        lab.score()
        return foldgauge.list_methods("compact").select("git_commit", "git_clean").rows()

    git("init", "-q")
    git("commit", "-qm", "Start", "--allow-empty")
    assert states() == [(git("rev-parse", "HEAD"), False)]  # The file is not tracked.
    git("add", "compact.py")
    git("commit", "-qm", "Add")
    commit = git("rev-parse", "HEAD")
    assert states() == [(commit, True)]
    lab.edit("cutoff=10", "cutoff=6")
    assert states() == [(commit, True), (commit, False)]


CELLS = """
import functools, numpy as np, foldgauge
from foldgauge.options import Scoring
from foldgauge.pipeline.requests import methods_of
KINDS, SCALE = {"a", "b", "c", "d"}, 2
@functools.cache
def scale():
    return SCALE
class Scaler:
    def apply(self, x):
        return x * scale()
def size(ca, depth=1):
    return size(ca, 0) if depth else float(np.nanstd(ca)) * ("a" in {"a", "e", "i"} & KINDS)
def mine(model):
    return Scaler().apply(size(model.structure.ca))
"""


def test_a_function_keeps_its_version_until_something_that_it_uses_changes(lab):
    def made(text):
        cell = {"__name__": "__main__"}
        exec(text, cell)
        return cell["mine"]

    version = version_of(made(CELLS))
    script = CELLS + "print(methods_of(Scoring(methods=[], plugins=mine))[0].version)"
    assert (
        subprocess.check_output([sys.executable, "-c", "\n" + script], text=True).strip() == version
    )
    for old, new in (("}, 2", "}, 3"), ("nanstd", "nanvar"), ("x * s", "x / s")):
        assert version_of(made(CELLS.replace(old, new))) != version


def test_a_method_is_not_judged_on_its_training_targets(lab, targets):
    def trained(method):
        query = f"SELECT DISTINCT target FROM model_scores WHERE trained_on AND method = '{method}'"
        return sorted(target for (target,) in lab.rows(query))

    def size(model):
        return float(model.structure.ca[20, 0])

    size.trained_on = ["s1"]
    lab.score(size)
    assert trained("size") == ["S1"]
    assert "def size(model)" in foldgauge.list_methods("size", source=True)["source"][-1]
    (sequence,) = lab.rows("SELECT sequence FROM targets WHERE target = 'S3'")[0]
    Path("train.fasta").write_text(f">another name\nMGSS{sequence[2:]}\n")
    foldgauge.split("train", targets=["S4"])
    lab.score(size, trained_on="train.fasta,train")
    assert trained("size") == ["S1", "S3", "S4"]
    query = "SELECT targets, trained_on FROM method_summary WHERE method = 'size'"
    assert lab.rows(query) == [(3, 3)]


def test_a_version_can_select_and_be_a_member_of_a_consensus(lab, caplog):
    lab.score(tag="first")
    lab.edit("neighbours.mean() **", "-neighbours.mean() **")
    lab.score()
    lowest, highest = (
        foldgauge.select("S0", method=m)["model"][0] for m in ("compact", "compact@1")
    )
    assert lowest != highest

    foldgauge.consensus("mine", ["compact@first", "apollo"], rule="mean-score")
    assert foldgauge.consensus()["members"].item() == "compact@1,apollo"
    both = zip(lab.scores("compact@1"), lab.scores("apollo"), strict=True)
    means = [(old + apollo) / 2 for old, apollo in both]
    assert lab.scores("consensus/mine") == pytest.approx(means)

    foldgauge.remove(methods=["compact@1"])
    assert lab.scores("consensus/mine") == []
    assert "compact@1 scored no model" in caplog.text


def test_a_shared_purification_tag_is_not_a_shared_protein(lab, pools):
    for target in ("T0871-D1", "T0922-D1"):
        foldgauge.ingest(pools / target, dataset="tagged")
    lab.score(dataset="tagged", trained_on="T0871")
    assert lab.rows("SELECT DISTINCT target FROM model_scores WHERE trained_on") == [("T0871-D1",)]


def test_no_process_is_left_behind_in_a_long_session(lab):
    lab.score()
    before = set(psutil.Process().children())
    assert lab.score() == {}
    foldgauge.list_methods(plugins=lab.plugin)
    assert set(psutil.Process().children()) <= before


def test_an_import_that_changes_scores_keeps_the_earlier_ones(lab, targets, tmp_path):
    table = foldgauge.sql("SELECT target, model, score AS Mine FROM model_scores ORDER BY ALL")
    for rows in (table.head(10), table, table.with_columns(Mine=1 - pl.col("Mine") ** 2)):
        rows.with_columns(pl.col("Mine").alias("QA@2")).write_csv("mine.csv")
        foldgauge.import_scores("mine.csv", higher_is_better=["Mine", "QA@2"])
    assert foldgauge.list_methods("Mine")["version_number"].to_list() == [1, 2]
    assert lab.scores("imported/Mine@1") == pytest.approx(table["Mine"].to_list())
    test = foldgauge.report("significance", method="mine", against="Mine@1")["difference"].item()
    assert test < -1
    assert foldgauge.report("versions", method="Mine")["difference"][1] == pytest.approx(test)
    assert foldgauge.report(methods=["QA@2"])["method"].to_list() == ["imported/QA@2"]

    replace_a_model(targets, tmp_path)
    assert len(lab.scores("imported/Mine@1")) == 29
    foldgauge.remove(methods="imported/QA@2")
    foldgauge.remove(methods="Mine@1")
    assert sorted(lab.rows("SELECT DISTINCT method, version_number FROM version_scores")) == [
        ("apollo", 1),
        ("imported/Mine", 2),
    ]
