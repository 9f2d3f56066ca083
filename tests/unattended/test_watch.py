import logging
import shutil
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import foldgauge
from foldgauge.api import watch as watch_api
from foldgauge.pipeline import watching
from foldgauge_schemas.errors import InputError, StoreError, UsageError

QUICK = {"methods": ["apollo"], "workers": 1, "settle": 0.2}
DOMAINS = """<html><table><tr><td>Menu</td></tr></table><table id=table_results>
<tr><th>#<th>Target<th>Residues<th>Domains<th>Residues in<br>domain<th>Classification<th>PDB
<tr><td>1.<td><a href="t">T0759</a><td>109<td>T0759-D1: 12-45<td>34<td>TBM<td>4q28
<tr><td>2.<td>T0759<td>109<td>T0759-D2: 46-107<td>62<td>TBM-hard<td>4q28</table></html>"""


@pytest.fixture
def store(tmp_path):
    return tmp_path / "inbox" / "scores.duckdb"


@pytest.fixture
def land(pools, tmp_path, monkeypatch):
    """Start a target with three models, and return a function that adds a file to it."""
    monkeypatch.setattr(watching, "POLL_SECONDS", 0.02)
    target = tmp_path / "inbox" / "T0759"
    (target / "models").mkdir(parents=True)

    def copy(name):
        return shutil.copyfile(pools / "T0759" / name, target / name)

    for name in ("sequence.fasta", *(f"models/server0{i}_TS1.pdb" for i in (1, 2, 3))):
        copy(name)
    return copy


def count(view, store):
    return (
        foldgauge.sql(f"SELECT count(*) FROM {view}", store=store).item() if store.exists() else 0
    )


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.2)


@pytest.fixture
def start(store):
    """Start a watch in a thread; the result stops it and returns its cycles."""
    stop = threading.Event()
    with ThreadPoolExecutor(1) as threads:

        def run(**options):
            arguments = QUICK | options | {"stop": stop, "store": store}
            future = threads.submit(foldgauge.watch, store.parent, **arguments)
            return lambda: stop.set() or future.result()

        yield run
        stop.set()


def test_once_scores_what_just_landed_and_an_idle_cycle_writes_nothing(land, store, caplog):
    caplog.set_level(logging.INFO, "foldgauge")
    (store.parent / "T0759" / "models" / "empty.pdb").touch()
    assert foldgauge.watch(store.parent, once=True, store=store, **QUICK)["outcome"][0] == "done"
    assert count("model_scores", store) == 3
    before = store.stat().st_ino, store.stat().st_mtime_ns

    assert foldgauge.watch(store.parent, once=True, store=store, **QUICK)["outcome"][0] == "idle"

    assert (store.stat().st_ino, store.stat().st_mtime_ns) == before
    first, second = caplog.messages
    assert "set aside" in first
    assert second.endswith("nothing new")


def test_a_file_that_is_being_copied_is_read_only_when_whole(land, start, store):
    file = land("models/server04_TS1.pdb")
    whole = file.read_bytes()
    with file.open("wb", buffering=0) as stream:
        finish = start(settle=1.5)
        for offset in range(0, len(whole), len(whole) // 20):
            stream.write(whole[offset : offset + len(whole) // 20])
            time.sleep(0.1)
    wait_for(lambda: count("model_scores", store) == 4)
    finish()
    assert count("runs", store) == 1
    assert count("pairings WHERE name = 'server04_TS1' AND coverage = 1", store) == 1


@pytest.mark.parametrize("every", [None, "0.3s"])
def test_models_and_natives_are_picked_up_as_they_land(land, start, store, every):
    finish = start(every=every)
    wait_for(lambda: count("model_scores", store) == 3)
    land("models/server04_TS1.pdb")
    wait_for(lambda: count("model_scores", store) == 4)
    land("native.pdb")
    wait_for(lambda: count("method_summary", store) == 1)
    outcomes = finish()["outcome"].to_list()
    assert [outcome for outcome in outcomes if outcome != "idle" or not every] == ["done"] * 3


@pytest.mark.parametrize("error", [StoreError("the disk\nis full"), RuntimeError("a bug")])
def test_a_failed_cycle_is_logged_and_tried_again(land, start, store, monkeypatch, error):
    real, errors = watch_api.ingest_and_score, [error]

    def failing_once(*arguments, **options):
        if errors:
            raise errors.pop()
        return real(*arguments, **options)

    monkeypatch.setattr(watch_api, "ingest_and_score", failing_once)
    monkeypatch.setattr(watching, "RETRY_SECONDS", 0.05)
    finish = start()
    wait_for(lambda: count("model_scores", store) == 3)
    cycles = finish()
    assert cycles["outcome"].to_list() == ["failed", "done"]
    assert cycles["detail"][0] in ("the disk is full", "RuntimeError('a bug')")


def test_a_fetched_round_is_scored_with_its_classes_even_if_a_file_fails(server, store):
    (server.root / "casp11").mkdir()
    (server.root / "casp11" / "domains_summary.cgi").write_text(DOMAINS)
    qa = server.area / "CASP11" / "predictions" / "QA_T0759-799"
    qa.mkdir(parents=True)
    (qa / "T0759QA008_1").write_text("PFRMAT QA\nMODEL 1\nserver01_TS1 0.5\nserver02_TS1 0.1\n")
    shutil.make_archive(qa, "gztar", qa)
    options = {"fetch": "CASP11", "targets": ["T0759"], "include": ["qa"], "base_url": server.url}

    def cycle():
        return foldgauge.watch(store.parent, once=True, store=store, **options, **QUICK)["outcome"][
            0
        ]

    server.faults["casp11.targets_unsplitted.release11242014.tgz"] = [404]
    assert cycle() == "failed"
    assert count("model_scores WHERE method = 'apollo'", store) == 20
    assert [cycle(), cycle()] == ["done", "idle"]
    assert foldgauge.sql(
        "SELECT dataset, pool, method, class FROM target_summary "
        "JOIN target_classes USING (dataset, target) ORDER BY method",
        store=store,
    ).rows() == [("CASP11", "stage1", name, "tbm") for name in ("apollo", "imported/QA008")]
    assert count("rejected_files", store) == 0


def test_the_command_logs_one_line_and_stops_cleanly_on_sigterm(land, store):
    command = [sys.executable, "-m", "foldgauge", "watch", store.parent, "--store", store]
    with subprocess.Popen(
        [*command, "--methods", "apollo", "--settle", "0"], stderr=subprocess.PIPE, text=True
    ) as process:
        line = process.stderr.readline()
        process.terminate()
        assert process.stderr.read() == ""
    assert " done in " in line
    assert process.returncode == 0


def test_mistakes_end_the_watch_at_once(tmp_path):
    with pytest.raises(InputError, match="no such"):
        foldgauge.watch(tmp_path / "typo", once=True)
    with pytest.raises(UsageError, match="apolo"):
        foldgauge.watch(tmp_path, methods=["apolo"], once=True)
    for text in ("", "0", "-1h", "6 weeks", "h", "nan", "5ms"):
        with pytest.raises(UsageError, match="interval"):
            watching.parse_interval(text)


@pytest.mark.parametrize(
    ("text", "seconds"),
    [(90, 90), ("0.5s", 0.5), ("6H", 21_600), ("1h 30min", 5400), ("2 days", 172_800)],
)
def test_intervals(text, seconds):
    assert watching.parse_interval(text) == seconds
