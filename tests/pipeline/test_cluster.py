import json
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from distributed import Client

import foldgauge
from foldgauge.simulation import simulate_target, write_target
from tests.pipeline.snapshots import assert_same_scores


@pytest.fixture
def cluster(tmp_path):
    """A real scheduler and two workers on loopback. The workers can reach no ESM-2 weights."""
    home, file = tmp_path / "elsewhere", tmp_path / "scheduler.json"
    home.mkdir()
    environment = os.environ | {
        "HF_HOME": str(home),
        "HF_HUB_CACHE": str(home),
        "HF_HUB_OFFLINE": "1",
    }

    def start(*words):
        common = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        command = [sys.executable, "-m", "dask", *words, *common, "--scheduler-file", file]
        return subprocess.Popen(command, cwd=home, env=environment, stderr=subprocess.DEVNULL)

    processes = [start("scheduler", "--port", "0")]
    processes += [start("worker", "--no-nanny", "--nthreads", "1") for _ in range(2)]
    try:
        with Client(scheduler_file=str(file), timeout=120, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
            yield client, json.loads(file.read_text())["address"], processes[1]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_cluster_gives_the_local_scores_although_a_worker_is_killed(cluster, tmp_path):
    client, address, worker = cluster
    data, local, remote = tmp_path / "data", tmp_path / "local.duckdb", tmp_path / "remote.duckdb"
    for seed in (1, 2):
        write_target(simulate_target(f"S{seed}", length=60, models=30, seed=seed), data)
    plugin = tmp_path / "mine.py"
    plugin.write_text("def length(model):\n    return model.structure.present.mean()\n")
    options = {"plugins": [f"{plugin}:length"]}
    foldgauge.run(data, store=local, **options)

    with ThreadPoolExecutor() as thread:
        running = thread.submit(foldgauge.run, data, scheduler=address, store=remote, **options)
        while not (running.done() or all(client.processing().values())):
            time.sleep(0.02)
        assert not running.done(), running.exception()
        worker.kill()
        running.result(timeout=300)
    assert len(client.nthreads()) == 1
    assert_same_scores(local, remote)
