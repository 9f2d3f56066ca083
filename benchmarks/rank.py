"""`foldgauge rank` on a large pool, and small pools against the release."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from unittest import mock

from benchmarks.harness import Row, run_foldgauge, tmscore_seconds
from benchmarks.support.released import RELEASE, environment_of
from foldgauge.user_cache import FOLDER_VARIABLE
from training.families import unpacked

# Prints the least CPU and wall time of ranking its arguments, each time with an empty cache.
_WARM_RANK = f"""
import logging, os, sys, tempfile, time
import foldgauge
logging.disable()
times = []
for _ in range(5):
    with tempfile.TemporaryDirectory() as os.environ["{FOLDER_VARIABLE}"]:
        cpu, wall = time.process_time(), time.perf_counter()
        foldgauge.rank(sys.argv[1:], workers=2)
        times.append((time.process_time() - cpu, time.perf_counter() - wall))
print(*map(min, zip(*times)))
"""


def measure() -> Iterator[Row]:
    yield from large_pool()
    with tempfile.TemporaryDirectory() as folder:
        released = environment_of(RELEASE, Path(folder))
        yield from ten_models(released)
        yield from many_proteins(released)


def large_pool() -> Iterator[Row]:
    target = unpacked("pools") / "T0951"
    count = len(list((target / "models").iterdir()))
    peer = tmscore_seconds(target / "models") * count * (count - 1)
    with tempfile.TemporaryDirectory() as out:
        run_foldgauge("rank", unpacked("pools") / "T0759", "--out", out)  # It may compile.
        for what, options in (("", ()), (" --out", ("--out", out))):
            cpu = run_foldgauge("rank", target, *options).cpu
            yield Row(f"rank{what} on T0951, CPU", cpu, "s", "TMscore on its ordered pairs", peer)


def ten_models(released: Mapping[str, str]) -> Iterator[Row]:
    models = sorted((unpacked("pools") / "T0944-D1" / "models").iterdir())[:10]
    command = [sys.executable, "-c", _WARM_RANK, *map(str, models)]
    ours, theirs = (
        map(float, subprocess.check_output(command, env=environment).split())
        for environment in (os.environ, released)
    )
    for clock, now, then in zip(("CPU", "wall"), ours, theirs, strict=True):
        what = f"rank, ten models of 253 residues, warm process, empty cache, two cores: {clock}"
        yield Row(what, now, "s", "the release", then)


def many_proteins(released: Mapping[str, str]) -> Iterator[Row]:
    """Run this after `ten_models`, which compiles most of the release's kernels."""
    proteins = unpacked("modern") / "af3_robetta"
    count, usages = len(list(proteins.iterdir())), []
    for environment in (os.environ, released):
        for data in (min(proteins.iterdir()), proteins):  # The first may compile.
            with (
                tempfile.TemporaryDirectory() as folder,
                mock.patch.dict(os.environ, {**environment, FOLDER_VARIABLE: folder}),
            ):
                options = "--methods", "gauge", "--workers", 2, "--store", Path(folder, "s.duckdb")
                usage = run_foldgauge("run", data, *options)
        usages.append(usage)
    now, then = usages
    what = "run on af3_robetta with gauge, empty cache, two cores, a protein"
    yield Row(f"{what}: CPU", now.cpu / count, "s", "the release", then.cpu / count)
    yield Row(f"{what}: wall", now.wall / count, "s", "the release", then.wall / count)
