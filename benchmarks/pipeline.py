"""Whole commands on real pools, beside TMscore on the same ordered pairs."""

import json
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import foldgauge
from benchmarks.harness import Row, run_command, run_foldgauge, tmscore_seconds
from training.families import unpacked

PAIRWISE = "apollo,davis,pcons,modfoldclust,modfoldclustq,modfoldclust2,multicom-refine"


def measure() -> Iterator[Row]:
    pools = unpacked("pools")
    with tempfile.TemporaryDirectory() as scratch:
        stores = (Path(scratch, f"{number}.duckdb") for number in range(99))
        run_foldgauge("run", pools / "T0759-D1", "--store", next(stores))  # Compiles.
        yield Row("`--help`", min(run_foldgauge("--help").wall for _ in range(5)))

        theirs = 246 * 245 * tmscore_seconds(pools / "T0644/models", 400)
        for title, methods in (("`apollo`", "apollo"), ("seven pairwise methods", PAIRWISE)):
            words = "run", pools / "T0644", "--methods", methods, "--store"
            ours = min(run_foldgauge(*words, next(stores)).cpu for _ in range(2))
            yield Row(f"`run` T0644, {title}, CPU", ours, "s", "TMscore, 60,270 pairs", theirs)

        for title, methods in (("pairwise", ["--methods", PAIRWISE]), ("all", [])):
            words = "run", pools, *methods, "--store", next(stores)
            first = run_foldgauge(*words)
            yield Row(f"`run` 20 pools, {title} methods, wall", first.wall)
            yield Row("the same, peak memory of a process", first.peak_gib, "GiB")
            yield Row("the same again, nothing new, wall", run_foldgauge(*words).wall)

        for title, path in (("T0644", pools / "T0644"), ("20 pools", pools)):
            one, two = (_scoring_seconds(path, cores, next(stores)) for cores in (1, 2))
            yield Row(f"scoring step, {title}, two cores", two, "s", "one core", one)
        yield from _one_more_model(pools / "T0644", Path(scratch), stores)


def _scoring_seconds(path: Path, cores: int, store: Path) -> float:
    """Return the wall time from the end of ingest to the last score saved, on `cores` cores."""
    allowed = ",".join(map(str, sorted(os.sched_getaffinity(0))[:cores]))
    words = "run", path, "--methods", PAIRWISE, "--workers", cores, "--store", store
    run_command(["taskset", "-c", allowed, sys.executable, "-m", "foldgauge", *words])
    timings = json.loads(foldgauge.sql("SELECT timings FROM runs", store=store).item())
    return sum(timings[step] for step in ("plan", "load", "score", "save"))


def _one_more_model(target: Path, scratch: Path, stores: Iterator[Path]) -> Iterator[Row]:
    copy = Path(shutil.copytree(target, scratch / "pools" / target.name))
    late = copy / "models/Zhang-Server_TS1"
    for title, methods in (("pairwise", PAIRWISE.split(",")), ("all", None)):
        store, seconds = next(stores), []
        foldgauge.run(target.with_name("T0759-D1"), methods=methods, store=next(stores))
        for move in ((late, scratch / late.name), (scratch / late.name, late)):
            shutil.move(*move)
            foldgauge.ingest(copy, store=store)
            start = _cpu_with_children()
            foldgauge.score(methods=methods, store=store)
            seconds.append(_cpu_with_children() - start)
        what = f"`score` after one more model in T0644, {title} methods, CPU"
        yield Row(what, seconds[1], "s", "the first scoring", seconds[0])


def _cpu_with_children() -> float:
    times = os.times()
    return time.process_time() + times.children_user + times.children_system
