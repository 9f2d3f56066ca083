"""`foldgauge rank` on a large pool of a large complex.

FOLDGAUGE_HEXAMERS sets the size of the pool; the default is 1,000.
"""

import os
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks.harness import Row, run_foldgauge
from foldgauge.simulation import write_target
from foldgauge.simulation.complexes import simulate_complex


def _children_gib() -> float:
    """Return the memory of all this process's descendants together."""
    total = 0
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            total += child.memory_info().rss
    return total / 2**30


def measure() -> Iterator[Row]:
    count, peak = int(os.environ.get("FOLDGAUGE_HEXAMERS", "1000")), 0.0
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(1) as thread:
        folder = write_target(simulate_complex(group="C6", length=250, models=count), Path(scratch))
        running = thread.submit(run_foldgauge, "rank", folder / "models", "--workers", 2)
        while not wait([running], timeout=0.25).done:
            peak = max(peak, _children_gib())
        usage = running.result()
    what = f"`rank` on {count:,} simulated models of a 1,500-residue hexamer, two cores"
    yield Row(f"{what}: wall", usage.wall)
    yield Row(f"{what}: CPU", usage.cpu)
    yield Row(f"{what}: peak memory of all processes", peak, "GiB")
