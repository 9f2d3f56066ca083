"""Print the benchmarks as Markdown tables."""

import argparse
import importlib
import pkgutil
import subprocess
import sys
from collections.abc import Iterable, Iterator
from types import ModuleType

import benchmarks
from benchmarks.harness import Row, print_table

SLOW = {"hexamers", "whole_round", "mass_sampling", "scaling", "small_jobs", "upgrade"}


def main() -> None:
    topics = [module.name for module in pkgutil.iter_modules(benchmarks.__path__)]
    topics = [topic for topic in topics if topic not in ("harness", "__main__")]
    parser = argparse.ArgumentParser(prog="python -m benchmarks")
    slow = ", ".join(sorted(SLOW))
    parser.add_argument("topic", nargs="*", help=f"{', '.join(topics)}. Default: all but {slow}.")
    chosen = parser.parse_args().topic
    if unknown := set(chosen) - set(topics):
        parser.error(f"there is no topic {min(unknown)}")
    if len(chosen) != 1:
        # A process starts with its parent's peak memory, so each topic needs one of its own.
        for topic in chosen or [topic for topic in topics if topic not in SLOW]:
            subprocess.run([sys.executable, "-m", "benchmarks", topic], check=True)
        return
    (topic,) = chosen
    module = importlib.import_module(f"benchmarks.{topic}")
    print(f"\n## {topic}")
    for rows in _tables(module):
        print_table(rows)


def _tables(topic: ModuleType) -> Iterable[Iterable[tuple[str, ...]]]:
    return topic.own_tables() if hasattr(topic, "own_tables") else [_beside_peers(topic.measure())]


def _beside_peers(rows: Iterable[Row]) -> Iterator[tuple[str, ...]]:
    yield "What", "Ours", "Peer", "Peer's", "Ratio"
    for row in rows:
        theirs = "" if row.theirs is None else f"{row.theirs:.4g} {row.unit}"
        ratio = "" if row.theirs is None or not row.ours else f"{row.theirs / row.ours:.1f}"
        yield row.what, f"{row.ours:.4g} {row.unit}", row.peer, theirs, ratio


if __name__ == "__main__":
    main()
