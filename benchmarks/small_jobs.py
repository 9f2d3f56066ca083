"""Jobs so small that the overhead is all: one comparison, and many tiny targets."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from unittest import mock

import foldgauge

TARGETS, MANY_TARGETS = 200, 5000  # The release would take a quarter of an hour on the many.
_PEER = "the release"


def measure() -> Iterator[object]:
    # The released program runs this file too, and has none of these.
    from benchmarks.harness import Row, run_foldgauge
    from benchmarks.support.released import RELEASE, environment_of
    from foldgauge.simulation import write_dataset
    from training.families import unpacked

    def least(environment: Mapping[str, str], *arguments: object) -> float:
        with mock.patch.dict(os.environ, environment):
            return min(run_foldgauge(*arguments).cpu for _ in range(6))

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        # An installed program has its bytecode.
        cached = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(folder / "bytecode")}
        both = os.environ | cached, environment_of(RELEASE, folder / "release") | cached
        pairs = [
            (model, target / "native.pdb")
            for target in sorted(unpacked("pools").iterdir())
            for model in sorted((target / "models").iterdir())[:5]
        ]
        model, native = pairs[5]
        for what, words in (
            ("`--help`", ["--help"]),
            ("`compare`, one model", ["compare", model, "--native", native]),
        ):
            ours, theirs = (least(environment, *words) for environment in both)
            yield Row(what, ours, "s", _PEER, theirs)
        (folder / "pairs.tsv").write_text("".join(f"{m}\t{n}\n" for m, n in pairs))
        ours = least(both[0], "compare", "--pairs", folder / "pairs.tsv")
        what = f"`compare --pairs`, {len(pairs)} pairs"
        yield Row(what, ours, "s", "the release, a call a native", theirs * len(pairs) / 5)

        for name, count in (("warm", 2), ("tiny", TARGETS), ("many", MANY_TARGETS)):
            write_dataset(folder / name, targets=count, models=5, lengths=(30, 30), seed=count)
        for methods in ("apollo", "all methods"):
            command = [sys.executable, "-P", __file__, scratch, methods]
            new, old = (json.loads(subprocess.check_output(command, env=e)) for e in both)
            for step in new:
                yield Row(f"A tiny target, {methods}: {step}", new[step], "ms", _PEER, old[step])
        for step, ours in _milliseconds_a_target(folder / "many", ["apollo"]).items():
            yield Row(f"Each of {MANY_TARGETS:,} tiny targets, apollo: {step}", ours, "ms")


def _milliseconds_a_target(folder: Path, methods: list[str] | None) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as stores, mock.patch.dict(os.environ):
        os.environ["FOLDGAUGE_CACHE"] = stores  # So that no sequence is known from earlier.
        options = {"methods": methods, "workers": 1}
        foldgauge.run(folder.with_name("warm"), store=Path(stores, "warm.duckdb"), **options)
        store, figures = Path(stores, "tiny.duckdb"), {}
        for step, work in {
            "`ingest`": lambda: foldgauge.ingest(folder, store=store),
            "`score`": lambda: foldgauge.score(store=store, **options),
            "`score`, nothing new": lambda: foldgauge.score(store=store, **options),
            "`run`, nothing new": lambda: foldgauge.run(folder, store=store, **options),
        }.items():
            start = time.process_time()
            work()
            figures[step] = (time.process_time() - start) * 1000 / len(list(folder.iterdir()))
    return figures


if __name__ == "__main__":
    chosen = None if sys.argv[2] == "all methods" else [sys.argv[2]]
    print(json.dumps(_milliseconds_a_target(Path(sys.argv[1], "tiny"), chosen)))
