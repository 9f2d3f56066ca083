"""What Windows and macOS do otherwise, as far as it can be staged on any system."""

import shutil
import subprocess
import sys
import unicodedata
from pathlib import Path

import polars as pl
import psutil
import pytest

import foldgauge
from foldgauge_schemas import draft
from foldgauge_schemas import store as opening
from foldgauge_schemas.errors import StoreError


def scores(model):
    return pl.DataFrame({"target": ["T0865"], "model": model, "A": 0.5})


@pytest.fixture
def store(tmp_path):
    foldgauge.import_scores(scores("José 模型"), store=tmp_path / "store.duckdb")
    return tmp_path / "store.duckdb"


@pytest.fixture
def refusals(store, monkeypatch):
    """Renaming over the store fails while it is open, as on Windows, and once for each item."""
    queued, rename = [], Path.replace

    def replace(source, destination):
        is_open = str(store) in [file.path for file in psutil.Process().open_files()]
        if destination == store and (is_open or (queued and queued.pop())):
            raise PermissionError(13, "Access is denied")
        return rename(source, destination)

    monkeypatch.setattr(Path, "replace", replace)
    monkeypatch.setattr(draft, "_PATIENCE_SECONDS", 1)
    for module in (draft, opening):
        monkeypatch.setattr(module, "OPEN_FILES_STAY", True)
    return queued


def test_a_writer_waits_for_a_query_and_not_for_a_dashboard(store, refusals):
    refusals += ["a query"] * 2
    with opening.read_store(store, for_long=True) as dashboard:
        foldgauge.import_scores(scores("b"), dataset="more", store=store)
        assert len(dashboard.sql("FROM model_scores")) == 1
    assert not refusals
    assert foldgauge.sql("FROM model_scores", store=store).height == 2


def test_a_store_that_stays_open_is_kept_whole(store, refusals):
    with opening.read_store(store), pytest.raises(StoreError, match="Close any program"):
        foldgauge.import_scores(scores("b"), dataset="more", store=store)
    assert foldgauge.sql("FROM model_scores", store=store).height == 1


def test_output_is_utf8_whatever_the_code_page(store, cli, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    assert "José 模型" in cli("sql", "FROM model_scores", "--store", store).stdout


def test_a_name_as_macos_spells_it_meets_its_scores(store, pools, tmp_path):
    (folder := tmp_path / "set" / "T0865").mkdir(parents=True)
    name = unicodedata.normalize("NFD", "José 模型")
    shutil.copy(min((pools / "T0865" / "models").iterdir()), folder / f"{name}.pdb")
    foldgauge.ingest(folder, dataset="frame", store=store)
    assert foldgauge.sql("SELECT model FROM model_scores", store=store).item() == name


def test_a_worker_follows_the_run_and_not_the_launcher_between_them():
    watch = (
        "import sys, time; from foldgauge.orphans import exit_with; "
        "exit_with(int(sys.argv[1])); time.sleep(1.5); print(flush=True); time.sleep(60)"
    )
    with (
        subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as run,
        subprocess.Popen(
            [sys.executable, "-c", watch, str(run.pid)], stdout=subprocess.PIPE
        ) as child,
    ):
        assert child.stdout.readline()
        run.kill()
        assert child.wait(30) == 1
