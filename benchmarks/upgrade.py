"""A released store in today's foldgauge: the same rows in every view, and the same scores anew.

    python -m benchmarks.upgrade [--commit COMMIT] [--store RELEASED.duckdb] [--methods A,B]

The released commit writes a store from the 20 pools and casp12_methods.csv, unless one is given.
Every figure should be 0; the exit status is 1 if one is not.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import polars as pl

import foldgauge
from benchmarks.harness import Row
from benchmarks.support.released import RELEASE, environment_of
from foldgauge_schemas.store import attach, read_store
from foldgauge_schemas.writing import write_store

_ROOT = Path(__file__).parents[1]
_DATA = Path(os.environ.get("FOLDGAUGE_TEST_DATA", _ROOT.parent / "shared/data"))
_TOLERANCE = 1e-6
_TOLERANCES = {"error": 0.012}  # Errors are now rounded, by up to 0.005 Å or 1%.
# The view, the columns that name a row, and its numbers.
_SCORES = (
    ("model_scores", "target, pool, model, method", ("score", "raw_score")),
    ("residue_scores", "target, pool, model, method, residue", ("error",)),
    ("unit_truth", "target, unit, model, measure", ("value",)),
    ("residue_truth", "target, unit, model, residue", ("distance", "lddt")),
)


def changed_views(released: Path, today: Path) -> list[str]:
    """Return the views of a released store whose rows differ in `today`, on its own columns."""
    changed = []
    with attach(released) as old, read_store(today) as new:
        query = "SELECT view_name FROM duckdb_views() WHERE database_name = 'store' ORDER BY ALL"
        for (view,) in old.execute(query).fetchall():
            # Single precision, since the last bits of a sum depend on the order of its terms.
            columns = ", ".join(
                f'"{name}"::FLOAT' if kind == "DOUBLE" else f'"{name}"'
                for name, kind, *_ in old.execute(f"DESCRIBE {view}").fetchall()
            )
            digest = f"SELECT count(*), sum(hash({columns})) FROM {view}"
            if old.execute(digest).fetchall() != new.execute(digest).fetchall():
                changed.append(view)
    return changed


def _write_with(commit: str, pools: Path, store: Path) -> None:
    environment = environment_of(commit, store.with_name("source"))
    for words in (["run", pools], ["import-scores", _DATA / "scores/casp12_methods.csv"]):
        command = [sys.executable, "-m", "foldgauge", *words, "--store", store]
        subprocess.run(command, env=environment, stdout=subprocess.DEVNULL, check=True)


def _changed_scores(released: Path, fresh: Path, methods: Sequence[str]) -> Iterator[Row]:
    """Count the released scores that are missing or different when computed anew."""
    for view, key, numbers in _SCORES:
        query = f"SELECT {key}, {', '.join(numbers)} FROM {view} WHERE dataset = 'pools'"
        old, new = (foldgauge.sql(query, store=store) for store in (released, fresh))
        if "method" in old:
            old = old.filter(pl.col("method").is_in(methods))
        if old.is_empty():
            sys.exit(f"The released store has nothing of the dataset pools in {view}.")
        tolerance = _TOLERANCES.get(numbers[0], _TOLERANCE)
        same = pl.all_horizontal(
            pl.col(name)
            .is_close(pl.col(f"{name}_right"), rel_tol=tolerance, abs_tol=tolerance)
            .fill_null(pl.col(name).is_null())
            for name in numbers
        )
        differing = old.join(new, on=key.split(", "), how="left").filter(~same)
        culprits = sorted(set(differing["method" if "method" in old else "target"]))
        what = f"Of {old.height:,} rows of {view}, changed by scoring anew {' '.join(culprits)}"
        yield Row(what.strip(), differing.height, "rows")


def measure(
    commit: str = RELEASE, store: Path | None = None, methods: Sequence[str] | None = None
) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        released, migrated, fresh = (Path(scratch, name) for name in ("old", "migrated", "fresh"))
        with tarfile.open(_DATA / "pools.tar.xz") as tar:
            tar.extractall(scratch, filter="data")
        if store is None:
            _write_with(commit, Path(scratch, "pools"), released)
        else:
            shutil.copyfile(store, released)
        shutil.copyfile(released, migrated)
        with write_store(migrated) as writer:
            writer.edit()
        for state, today in (("read as it is", released), ("migrated", migrated)):
            changed = changed_views(released, today)
            yield Row(
                f"Views that differ, {state} {' '.join(changed)}".strip(), len(changed), "views"
            )

        query = "SELECT method FROM methods WHERE origin <> 'imported'"
        methods = methods or foldgauge.sql(query, store=released)["method"].to_list()
        foldgauge.run(Path(scratch, "pools"), methods=methods, store=fresh)
        yield from _changed_scores(released, fresh, methods)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.upgrade")
    parser.add_argument("--commit", default=RELEASE)
    parser.add_argument("--store", type=Path, help="A store that the commit wrote earlier.")
    parser.add_argument("--methods", type=lambda text: text.split(","), help="Default: all.")
    rows = list(measure(**vars(parser.parse_args())))
    print(*(f"{row.what}: {row.ours}" for row in rows), sep="\n")
    sys.exit(any(row.ours for row in rows))
