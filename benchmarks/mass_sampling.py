"""`foldgauge rank` on a very large pool, and what comparing with a reference subset costs.

FOLDGAUGE_MASS_MODELS sets the size of the pool; the default is 8,000.
"""

import os
import tempfile
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

import numpy as np

from benchmarks.harness import Row, run_foldgauge
from foldgauge.geometry import pairs
from foldgauge.geometry.superposition import superpose
from foldgauge.pipeline.in_memory import score_pool
from foldgauge.simulation import simulate_target, write_target

_SUBSET_POOL = 1500


def measure() -> Iterator[Row]:
    yield from subset_agreement()
    yield from mass_sampling()


def subset_agreement() -> Iterator[Row]:
    pool = simulate_target(length=80, models=_SUBSET_POOL, difficulty=0.6)
    truth = np.array([superpose(model.ca, pool.native.ca).gdt_ts for model in pool.structures])
    methods, runs = ("gauge", "apollo"), []
    for limit in (pairs.FULL_MATRIX_LIMIT, _SUBSET_POOL):
        with mock.patch.object(pairs, "FULL_MATRIX_LIMIT", limit):
            runs.append(score_pool(pool.target, pool.names, pool.structures, methods, workers=1))
    for method in methods:
        subset, full = (
            np.array([getattr(outcome, "score", np.nan) for outcome in run[method].outcomes])
            for run in runs
        )
        what = f"{method}, {pairs.REFERENCE_SUBSET} references against all {_SUBSET_POOL:,}"
        shared = np.intersect1d(subset.argsort()[-20:], full.argsort()[-20:])
        yield Row(f"{what}: Pearson", np.corrcoef(subset, full)[0, 1], "")
        yield Row(f"{what}: largest difference", np.abs(subset - full).max(), "")
        yield Row(f"{what}: of the best 20, shared", len(shared), "")
        yield Row(f"{what}: extra loss", truth[full.argmax()] - truth[subset.argmax()], "")


def mass_sampling() -> Iterator[Row]:
    count = int(os.environ.get("FOLDGAUGE_MASS_MODELS", "8000"))
    with tempfile.TemporaryDirectory() as scratch:
        folder = write_target(
            simulate_target(length=200, models=count, difficulty=0.5), Path(scratch)
        )
        usage = run_foldgauge("rank", folder, "--workers", 2, "--out", Path(scratch) / "out")
    what = f"rank --out on {count:,} simulated models of 200 residues, two cores"
    yield Row(f"{what}: wall", usage.wall)
    yield Row(f"{what}: CPU", usage.cpu)
    yield Row(f"{what}: peak memory", usage.peak_gib, "GiB")
