"""Reading a model into chains against gemmi's bare parsing, and refusing a crowded pool."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import gemmi

from benchmarks.harness import Row, cpu_seconds
from foldgauge_ingest import limits
from foldgauge_ingest.structures.parsing import read_structure
from training.families import unpacked

TARGETS, MODELS = ("T1187o", "H1233", "H1171"), 10


def measure() -> Iterator[Row]:
    for target in TARGETS:
        files = sorted((unpacked("complexes") / target / "models").iterdir())[:MODELS]
        texts = [file.read_bytes() for file in files]
        ours, theirs = (
            1000 * sum(cpu_seconds(partial(read, text)) for text in texts) / len(texts)
            for read in (read_structure, partial(gemmi.read_pdb_string, max_line_length=72))
        )
        yield Row(f"Read a model of {target}", ours, "ms", "gemmi, parsing alone", theirs)

    with tempfile.TemporaryDirectory() as folder:
        for number in range(limits.MAX_POOL_MODELS + 1):
            Path(folder, f"m{number}.pdb").touch()
        start = time.perf_counter()
        command = [sys.executable, "-m", "foldgauge", "rank", folder]
        said = subprocess.run(command, capture_output=True, text=True, check=False).stderr
        if "past the limit" not in said:
            sys.exit(f"The pool was not refused: {said}")
        yield Row("Refuse a pool past the limit of models", time.perf_counter() - start)
