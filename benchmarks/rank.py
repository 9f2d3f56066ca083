"""`foldgauge rank`: its speed on a large pool."""

import tempfile
from collections.abc import Iterator

from benchmarks.harness import Row, run_foldgauge, tmscore_seconds
from training.families import unpacked


def measure() -> Iterator[Row]:
    target = unpacked("pools") / "T0951"
    count = len(list((target / "models").iterdir()))
    peer = tmscore_seconds(target / "models") * count * (count - 1)
    with tempfile.TemporaryDirectory() as out:
        run_foldgauge("rank", unpacked("pools") / "T0759", "--out", out)  # It may compile.
        for what, options in (("", ()), (" --out", ("--out", out))):
            cpu = run_foldgauge("rank", target, *options).cpu
            yield Row(f"rank{what} on T0951, CPU", cpu, "s", "TMscore on its ordered pairs", peer)
