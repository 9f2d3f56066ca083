"""What all benchmarks share. Each figure is a ratio to a peer that was timed in the same run."""

import functools
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Row:
    """One measurement. With a peer, the printed ratio is `theirs / ours`."""

    what: str
    ours: float
    unit: str = "s"
    peer: str = ""
    theirs: float | None = None


@dataclass(frozen=True)
class Usage:
    """What a command cost, its child processes included. Memory is that of the largest one."""

    wall: float
    cpu: float
    peak_gib: float


def print_table(rows: Iterable[Sequence[str]]) -> None:
    """Print a heading and rows as Markdown, each as it comes."""
    for number, cells in enumerate(rows):
        line = f"| {' | '.join(cells)} |"
        print(line if number else f"\n{line}\n{'|---' * len(cells)}|", flush=True)


def program(name: str, package: str) -> str:
    """Return a peer's path, or stop with the way to install it."""
    return shutil.which(name) or sys.exit(f"{name} is missing: apt-get install {package}")


def cpu_seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """Return the least CPU time of `work`, after one call that may compile."""
    work()
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def run_command(command: Sequence[object], cwd: Path | None = None) -> Usage:
    """Run a program to its end, without its output."""
    with tempfile.TemporaryFile() as errors:
        start = time.perf_counter()
        words = [str(word) for word in command]
        process = subprocess.Popen(words, cwd=cwd, stdout=subprocess.DEVNULL, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        wall, process.returncode = time.perf_counter() - start, status
        if status:
            errors.seek(0)
            sys.exit(f"{words} failed: {errors.read().decode()}")
    return Usage(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 2**20)


def run_foldgauge(*arguments: object, cwd: Path | None = None) -> Usage:
    return run_command([sys.executable, "-m", "foldgauge", *arguments], cwd)


def sample_pairs(models: Path, count: int) -> list[list[Path]]:
    """Return seeded ordered pairs of the files in a folder."""
    files, rng = sorted(models.iterdir()), random.Random(0)
    return [rng.sample(files, 2) for _ in range(count)]


@functools.cache
def tmscore_seconds(models: Path, count: int = 100) -> float:
    """Return the TMscore program's mean CPU time on `sample_pairs(models, count)`."""
    tmscore = program("TMscore", "tm-align")
    pairs = sample_pairs(models, count)
    return sum(run_command([tmscore, a.name, b.name], models).cpu for a, b in pairs) / count
