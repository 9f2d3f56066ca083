"""What a sweep costs, and how quickly the figures of 100 versions are fetched, beside MLflow.

MLflow is no dependency. Install it anywhere, and set `MLFLOW_PYTHON` to that Python.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import foldgauge
from benchmarks.harness import Row, cpu_seconds, run_foldgauge
from foldgauge.evaluation.measures import PER_TARGET
from training.families import unpacked

CHEAP = """
import numpy as np

def cheap(model, cutoff=10):
    ca = model.structure.ca
    return float((np.linalg.norm(ca - np.nanmean(ca, axis=0), axis=1) < cutoff).mean())
"""
VALUES, VERSIONS = 20, 100


def sweep_cost(folder: Path, store: Path) -> Iterator[Row]:
    """Time the whole command, with its child processes."""
    costs = {}
    for count in (1, VALUES):
        copy = shutil.copy(store, folder / f"sweep-{count}.duckdb")
        values = "cutoff=" + ",".join(str(6 + value) for value in range(count))
        options = ["--methods", "apollo", "--plugin", "cheap.py:cheap", "--param", values]
        costs[count] = run_foldgauge("score", *options, "--store", copy, cwd=folder)
        computed = json.loads(foldgauge.runs(store=copy)["computed"][-1])
        assert list(computed) == ["scores"], computed
    for unit, title in (("cpu", "CPU"), ("wall", "Wall")):
        one, all_values = (getattr(costs[count], unit) for count in (1, VALUES))
        yield Row(f"{title} time of one value", one, "s", f"{VALUES} values", all_values)


def fetching(folder: Path, store: Path) -> Iterator[Row]:
    """Both start from a closed store, after a first call that loads the libraries."""
    python = os.environ.get("MLFLOW_PYTHON") or sys.exit(__doc__)
    for version in range(VERSIONS // VALUES):
        (folder / "cheap.py").write_text(CHEAP.replace("< cutoff", f"< cutoff + {version / 5}"))
        grid = {"cutoff": range(6, 6 + VALUES)}
        foldgauge.score(methods=[], plugins=f"{folder}/cheap.py:cheap", params=grid, store=store)
    query = f"""SELECT method, version_number, target, {", ".join(PER_TARGET)}
        FROM version_summary WHERE method LIKE 'cheap%'"""
    figures = foldgauge.sql(query, store=store)
    assert figures.n_unique(["method", "version_number"]) == VERSIONS
    figures.write_json(folder / "figures.json")
    ours = cpu_seconds(lambda: foldgauge.sql(query, store=store))
    quiet = os.environ | {"MLFLOW_DISABLE_TELEMETRY": "true"}
    peer = [python, str(Path(__file__).with_name("support") / "mlflow_peer.py"), str(folder)]
    for how, seconds in json.loads(
        subprocess.check_output(peer, env=quiet).splitlines()[-1]
    ).items():
        yield Row(f"{figures.height:,} rows of {VERSIONS} versions", ours, "s", how, seconds)


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "cheap.py").write_text(CHEAP)
        foldgauge.run(unpacked("pools"), methods=["apollo"], store=folder / "store.duckdb")
        yield from sweep_cost(folder, folder / "store.duckdb")
        yield from fetching(folder, folder / "store.duckdb")
