"""A use of every command and Python function, for the benchmark `scaling`."""

import shutil
import tarfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import foldgauge
from benchmarks.support.round import DATASET, FIRST
from foldgauge.cli.app import COMMANDS

Steps = dict[str, list[object] | Callable[[], object]]
"""By name, in the order in which they must run: a command's words, or a call."""
# These two have no size of their own, and are timed apart.
_APART = {"dashboard", "demo"}


class _QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        pass


@contextmanager
def download_area(pool: Path) -> Iterator[str]:
    """Serve a pool's models on loopback as CASP12's one target, and yield the address."""
    root = pool.with_name("site")
    archive = root / "download_area/CASP12/server_predictions/T0859.3D.srv.tar.gz"
    archive.parent.mkdir(parents=True)
    with tarfile.open(archive, "w:gz", compresslevel=1) as tar:
        tar.add(pool / "models", "T0859")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_QuietHandler, directory=root)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/download_area"
        server.shutdown()


def on_files(pool: Path, out: Path, area: str) -> Steps:
    """Return the steps that read one target's files. They leave it scored in out/store.duckdb."""
    store = ["--store", out / "store.duckdb"]
    same, alone = [pool, "--dataset", DATASET, *store], ["--workers", 1]
    return {
        "`fetch`, from loopback": ["fetch", "CASP12", "--to", out / "mirror", "--base-url", area],
        "`ingest`": ["ingest", *same],
        "`score`, all methods": ["score", *store, *alone],
        "`run`, nothing new": ["run", *same],
        "`watch --once`, nothing new": ["watch", *same, "--once", "--settle", 0],
        "`compare`": ["compare", pool / "models", "--native", pool / "native.pdb"],
        "`rank --out`": ["rank", pool, "--out", out / "rank", *alone],
        "`select --out`": ["select", FIRST, "--out", out / "select", *store],
        "`foldgauge.view`": partial(foldgauge.view, target=FIRST, store=store[1]),
        "`export pdb`": ["export", "pdb", "--out", out / "pdb", *store],
        "`export cif`": ["export", "cif", "--out", out / "cif", *store],
    }


def on_store(store: Path, out: Path) -> Steps:
    """Return the steps that work on all the targets of a store. Those that write get a copy."""
    out.mkdir(exist_ok=True)
    reading, writing = ["--store", store], ["--store", shutil.copy(store, out / "changed.duckdb")]
    gauge = ["--methods", "gauge", *reading]
    return {
        "`report`": ["report", *reading],
        "`report --out`": ["report", "--out", out / "report", *reading],
        "`methods --versions`": ["methods", "--versions", *reading],
        "`sql`, a row a model": ["sql", "FROM model_scores WHERE method = 'gauge'", *reading],
        "`export parquet`, one method": ["export", "parquet", "--out", out / "parquet", *gauge],
        "`export qa`, one method": ["export", "qa", "--out", out / "qa", *gauge],
        "`import-scores` of that": ["import-scores", out / "qa", "--dataset", DATASET, *writing],
        "`consensus`": ["consensus", "mine", "--methods", "gauge-single,gauge", *writing],
        "`split`": ["split", "test", "--draw", 0.5, *writing],
        "`remove --method`": ["remove", "--method", "gauge-single", *writing],
        "`runs`, comparing two": ["runs", 3, 5, *writing],
    }


def check_complete(steps: Steps) -> None:
    """Stop if a command or function has no step. A command's step calls its function."""
    timed = {name.split("`")[1].split()[0].removeprefix("foldgauge.") for name in steps}
    timed = {name.replace("-", "_") for name in timed} | _APART
    offered = {command.__name__ for command in COMMANDS}
    offered |= {name.removeprefix("list_") for name in dir(foldgauge)}
    if missing := offered - timed:
        raise SystemExit(f"benchmarks/support/steps.py has no step for {sorted(missing)}.")
