"""Print the benchmarks as Markdown tables."""

import argparse
import importlib
import pkgutil
import subprocess
import sys

import benchmarks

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
    print(f"\n## {topic}\n\n| What | Ours | Peer | Peer's | Ratio |\n|---|---|---|---|---|")
    for row in importlib.import_module(f"benchmarks.{topic}").measure():
        theirs = "" if row.theirs is None else f"{row.theirs:.4g} {row.unit}"
        ratio = "" if row.theirs is None or not row.ours else f"{row.theirs / row.ours:.1f}"
        ours = f"{row.ours:.4g} {row.unit}"
        print(f"| {row.what} | {ours} | {row.peer} | {theirs} | {ratio} |", flush=True)


if __name__ == "__main__":
    main()
