"""Every command, view and page on simulated data, and with ten times the targets, models, residues.

Commands run through the Python API, to which the command line adds only its start. Times are CPU
seconds in one process, so that they add up; pages are wall time in Chromium.
"""

import json
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import foldgauge
from benchmarks.harness import Row
from benchmarks.support.browser import chromium, click, redrawn, served
from foldgauge.simulation import write_dataset

USUAL = {"targets": 4, "models": 40, "residues": 100}
PAGES = (
    "Significance",
    "Correlations",
    "Target",
    "Model",
    "Predictors",
    "Consensus",
    "Runs",
    "SQL",
)
_VIEWS = "SELECT view_name FROM duckdb_views() WHERE database_name = 'store'"


def measure() -> Iterator[Row]:
    usual = _in_own_process(USUAL)
    for axis in USUAL:
        larger = _in_own_process(USUAL | {axis: 10 * USUAL[axis]})
        for step in usual:
            unit = "GiB" if "memory" in step else "s"
            yield Row(f"{step}: usual size", usual[step], unit, f"10 × {axis}", larger[step])


def _in_own_process(size: dict[str, int]) -> dict[str, float]:
    command = [sys.executable, "-m", "benchmarks.scaling", json.dumps(size)]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


def _commands(folder: Path, targets: int, models: int, residues: int) -> dict[str, Callable]:
    lengths, store = (residues, residues), folder / "store.duckdb"
    data = write_dataset(
        folder / "simulated", targets=targets, models=models, lengths=lengths, seed=7
    )
    first = data / "SIM001"

    def on_store(function: Callable, *arguments: object, **options: object) -> Callable:
        return partial(function, *arguments, store=store, **options)

    return {
        "`ingest`": on_store(foldgauge.ingest, data),
        "`score`": on_store(foldgauge.score, workers=1),
        "`run`, nothing new": on_store(foldgauge.run, data),
        "`watch --once`, nothing new": on_store(foldgauge.watch, data, once=True),
        "`compare`, one target": partial(foldgauge.compare, first / "models", first / "native.pdb"),
        "`rank --out`, one target": partial(foldgauge.rank, first, out=folder / "rank", workers=1),
        "`select --out`": on_store(foldgauge.select, "SIM001", out=folder / "select"),
        "`report`": on_store(foldgauge.report),
        "`report --out`": on_store(foldgauge.report, out=folder / "report"),
        "`runs`": on_store(foldgauge.runs),
        "`export parquet`": on_store(foldgauge.export, "parquet", out=folder / "parquet"),
        "`export pdb`": on_store(foldgauge.export, "pdb", out=folder / "pdb", methods=["gauge"]),
        "`export qa`": on_store(foldgauge.export, "qa", out=folder / "qa", methods=["gauge"]),
        "`import-scores`": on_store(foldgauge.import_scores, [folder / "qa"], dataset="simulated"),
        "`consensus`": on_store(foldgauge.consensus, "mine", methods=["dope", "pcons"]),
    }


def _seconds(work: Callable) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def _time_everything(folder: Path, size: dict[str, int]) -> dict[str, float]:
    for warm_up in _commands(folder / "warm", 2, 6, 30).values():
        warm_up()
    figures = {name: _seconds(work) for name, work in _commands(folder, **size).items()}
    figures["peak memory"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    sql = partial(foldgauge.sql, store=folder / "store.duckdb")
    figures["every view, read whole"] = sum(
        _seconds(partial(sql, f"SELECT max(hash(v)) FROM {view} AS v"))
        for view in sql(_VIEWS)["view_name"]
    )
    with served(folder / "store.duckdb") as address, chromium() as browser:
        page = browser.new_page()
        with redrawn(page):
            page.goto(address)
        links = (page.get_by_role("link", name=title, exact=True) for title in (*PAGES, "Methods"))
        figures["the slowest page"] = max(click(page, link) for link in links)
    return figures


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print(json.dumps(_time_everything(Path(scratch), json.loads(sys.argv[1]))))
