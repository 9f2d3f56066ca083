import os
import random
import resource
import signal
import subprocess
import sys
import time

import pytest

import foldgauge
from foldgauge.simulation import simulate_target, write_target
from tests.pipeline.snapshots import assert_same_scores

# Publishes after every target, and says when the imports are over, so that signals hit the work.
EAGER_RUN = """
import foldgauge.api.run
from foldgauge.cli.app import main
from foldgauge.pipeline import scoring
scoring._MIN_PUBLISH_GAP = scoring._WINDOW_SECONDS_A_CORE = 0
scoring._PUBLISH_SHARE = 1e9
print(flush=True)
main()
"""
SCORES = "SELECT target, model, method, score FROM model_scores"


class Lab:
    def __init__(self, folder):
        self.data, self.store, self.count = folder / "data", folder / "store" / "s.duckdb", 0
        self.scratch = folder / "tmp"
        self.scratch.mkdir()
        self.add_targets(1)
        foldgauge.run(self.data, methods=["pcons"], store=self.store)

    def add_targets(self, count):
        for self.count in range(self.count + 1, self.count + 1 + count):  # noqa: B020
            simulated = simulate_target(f"S{self.count}", length=40, models=5, seed=self.count)
            write_target(simulated, self.data)

    def start(self, *more, **options):
        command = [sys.executable, "-c", EAGER_RUN, "run", self.data, "--methods", "pcons"]
        process = subprocess.Popen(
            [*command, "--store", self.store, *more],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=os.environ | {"TMPDIR": str(self.scratch)},
            text=True,
            **options,
        )
        process.stdout.readline()
        return process

    def scores(self):
        return set(foldgauge.sql(SCORES, store=self.store).rows())

    def assert_resumes_cleanly(self):
        scratch = self.data.parent / "scratch.duckdb"
        for store in (self.store, scratch):
            foldgauge.run(self.data, methods=["pcons"], store=store)
        assert_same_scores(self.store, scratch)
        assert {file.name for file in self.store.parent.iterdir()} <= {"s.duckdb", "s.duckdb.lock"}
        assert not list(self.scratch.iterdir())
        assert "running" not in foldgauge.sql("FROM runs", store=self.store)["outcome"]


@pytest.fixture
def lab(tmp_path):
    return Lab(tmp_path)


def test_twenty_kills_lose_nothing(lab):
    lab.add_targets(2)
    process, start = lab.start(), time.monotonic()
    process.communicate()
    duration, rng, killed = time.monotonic() - start, random.Random(0), 0
    while killed < 20:
        lab.add_targets(1)
        before, process = lab.scores(), lab.start()
        time.sleep(rng.uniform(0.1, 1.1) * duration)
        process.kill()
        process.communicate()
        killed += process.returncode == -signal.SIGKILL
        assert lab.scores() >= before
        assert lab.count < 100
    lab.assert_resumes_cleanly()


def test_ctrl_c_keeps_what_was_done(lab):
    lab.add_targets(15)
    before, process = lab.scores(), lab.start()
    while lab.scores() == before and process.poll() is None:
        time.sleep(0.02)
    process.send_signal(signal.SIGINT)
    assert "Traceback" not in process.communicate()[1]
    assert process.returncode != 0
    assert lab.scores() > before
    assert foldgauge.sql("FROM runs ORDER BY run", store=lab.store)["outcome"][-1] == "interrupted"
    lab.assert_resumes_cleanly()


@pytest.mark.parametrize("room", [0.5, 1.01])
def test_full_disk_is_a_clear_error(lab, room):
    lab.add_targets(2)
    before, limit = lab.scores(), int(room * lab.store.stat().st_size)
    process = lab.start(
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))
    )
    errors = process.communicate()[1]
    assert process.returncode == 1
    assert "Could not write" in errors
    assert "Traceback" not in errors
    assert lab.scores() >= before
    assert not list(lab.store.parent.glob("*draft*"))
    lab.assert_resumes_cleanly()


def test_two_writers_take_turns(lab):
    lab.add_targets(8)
    processes = [lab.start("--dataset", name) for name in "ab"]
    for process in processes:
        process.communicate()
    assert [process.returncode for process in processes] == [0, 0]
    counts = foldgauge.sql("SELECT dataset, count(*) FROM model_scores GROUP BY 1", store=lab.store)
    assert dict(counts.rows()) == {"data": 5, "a": 45, "b": 45}
