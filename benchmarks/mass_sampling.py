"""`foldgauge rank` on a very large pool, and what comparing with a reference subset costs.

FOLDGAUGE_MASS_MODELS sets the size of the pool; the default is 8,000.
"""

import os
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from unittest import mock

import numpy as np

from benchmarks.harness import Row, run_foldgauge
from foldgauge.geometry import pairs
from foldgauge.geometry.superposition import superpose
from foldgauge.pipeline.in_memory import score_pool
from foldgauge.simulation import simulate_target, write_target
from foldgauge_schemas.records import Structure, Target
from training.families import unpacked
from training.targets import read_targets

_SUBSET_POOL = 1500


def measure() -> Iterator[Row]:
    yield from subset_agreement()
    yield from mass_sampling()


def subset_agreement() -> Iterator[Row]:
    """Real pools are smaller than the limit for the full matrix, so it is lowered for them."""
    pool = simulate_target(length=80, models=_SUBSET_POOL, difficulty=0.6)
    yield from _agreement("simulated", pool.target, pool.structures, pool.native, "gauge", "apollo")
    for folder in (unpacked("pools") / "T0644", unpacked("decoys") / "4state_reduced" / "1ctf"):
        (real,) = read_targets(folder)
        assert real.native is not None
        yield from _agreement(folder.name, real.target, real.structures, real.native, "gauge")


def _agreement(
    name: str, target: Target, models: Sequence[Structure], native: Structure, *methods: str
) -> Iterator[Row]:
    truth = np.array([superpose(model.ca, native.ca).gdt_ts for model in models])
    names, runs = [f"{number:05}" for number in range(len(models))], []
    for limit in (pairs.PANEL_SIZE, len(models)):
        with mock.patch.object(pairs, "FULL_MATRIX_LIMIT", limit):
            runs.append(score_pool(target, names, models, methods, workers=1))
    for method in methods:
        subset, full = (
            np.array([getattr(outcome, "score", 0) for outcome in run[method].outcomes])
            for run in runs
        )
        count = pairs.PANEL_SIZE if method == "gauge" else pairs.REFERENCE_SUBSET
        what = f"{method}, {name}, {count} references against all {len(models):,}"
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
