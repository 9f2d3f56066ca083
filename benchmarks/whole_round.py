"""A simulated CASP round: 100 targets of 250 models, with all methods."""

import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil

import foldgauge
from benchmarks.harness import Row, run_foldgauge, tmscore_seconds
from foldgauge.simulation import simulate_target, write_target

TARGETS, MODELS = 100, 250


def target_lengths() -> list[int]:
    """Return lengths like those of CASP11 to CASP13: a median of 245, and a tail to 1,600."""
    return (
        np.clip(np.random.default_rng(0).lognormal(np.log(245), 0.63, TARGETS), 40, 1600)
        .astype(int)
        .tolist()
    )


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        folder, store = Path(scratch, "simulated"), Path(scratch, "round.duckdb")
        theirs = 0.0
        for seed, length in enumerate(target_lengths()):
            simulated = simulate_target(f"SIM{seed:03}", length=length, models=MODELS, seed=seed)
            models = write_target(simulated, folder) / "models"
            theirs += MODELS * (MODELS - 1) * tmscore_seconds(models, 10)
        yield Row("mean target length", float(np.mean(target_lengths())), "residues")

        peak, finished = [0], threading.Event()
        threading.Thread(target=_watch_memory, args=(peak, finished), daemon=True).start()
        usage = run_foldgauge("run", folder, "--store", store)
        finished.set()
        yield Row("`run`, CPU", usage.cpu, "s", "TMscore, ordered pairs", theirs)
        yield Row("`run`, wall", usage.wall / 60, "min")
        yield Row("peak memory, all processes together", peak[0] / 2**30, "GiB")
        yield Row("the store", store.stat().st_size / 2**30, "GiB")
        print(foldgauge.sql("SELECT timings FROM runs", store=store).item(), file=sys.stderr)
        yield Row(
            "`run` again, nothing new, wall", run_foldgauge("run", folder, "--store", store).wall
        )


def _watch_memory(peak: list[int], finished: threading.Event) -> None:
    while not finished.wait(0.5):
        with suppress(psutil.Error):
            children = psutil.Process().children(recursive=True)
            peak[0] = max(peak[0], sum(child.memory_info().rss for child in children))
