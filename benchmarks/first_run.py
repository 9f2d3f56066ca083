"""What compiling costs: the same command with an empty kernel cache, and again."""

import os
import tempfile
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

from benchmarks.harness import Row, run_foldgauge
from training.families import unpacked


def measure() -> Iterator[Row]:
    target = unpacked("pools") / "T0759"
    with (
        tempfile.TemporaryDirectory() as scratch,
        mock.patch.dict(os.environ, NUMBA_CACHE_DIR=scratch),
    ):
        first, later = (
            run_foldgauge("run", target, "--repack", "--store", Path(scratch, name)).cpu
            for name in ("first.duckdb", "later.duckdb")
        )
    yield Row("compiling for `run --repack`, all methods, CPU", first - later)
