"""Importing scores, against the pandas loops that a method developer would write.

Reading is timed alone, and so is the whole job: from files to a leaderboard of five measures.
"""

import itertools
import logging
import tarfile
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

import foldgauge
from benchmarks.harness import Row, cpu_seconds
from foldgauge_ingest.scores.files import read_score_files
from foldgauge_ingest.scores.records import ReadOptions
from training.data import data_folder

_KEYWORDS = ("PFRMAT", "TARGET", "AUTHOR", "METHOD", "REMARK", "MODEL", "QMODE", "END")


def pandas_table(path: Path) -> pd.DataFrame:
    return pd.read_csv(path).melt(["target", "model", "gdt_ts"], var_name="method")


def pandas_leaderboard(path: Path) -> pd.DataFrame:
    scores = pandas_table(path)
    scores.to_parquet(path.with_suffix(".parquet"))
    rows = []
    for (method, _), pool in scores.groupby(["method", "target"]):
        tests = (stats.pearsonr, stats.spearmanr, stats.kendalltau)
        loss = pool.gdt_ts.max() - pool.gdt_ts[pool.value == pool.value.max()].mean()
        rows.append([method, *(test(pool.value, pool.gdt_ts)[0] for test in tests), loss])
    pooled = scores.groupby("method").apply(lambda rows: rows.value.corr(rows.gdt_ts))
    return pd.DataFrame(rows).groupby(0).mean().assign(pooled=pooled)


def pandas_qa_files(folder: Path) -> pd.DataFrame:
    frames = []
    for file in sorted(folder.rglob("*.txt")):
        records: list[list[str]] = []
        for words in map(str.split, file.read_text().splitlines()):
            if words and words[0].replace(".", "").isdigit():
                records[-1] += words
            elif words and words[0] not in _KEYWORDS:
                records.append(words)
        frame = pd.DataFrame(records).set_index(0).apply(pd.to_numeric, errors="coerce")
        frames.append(frame.assign(file=file.name))
    return pd.concat(frames)


def write_local_qa_files(folder: Path, targets: int) -> None:
    """Write QMODE 2 files of 150 models and 250 residues, wrapped as CASP's are."""
    folder.mkdir()
    rng = np.random.default_rng(0)
    for target in range(targets):
        lines = ["PFRMAT QA", f"TARGET T{target:04}", "AUTHOR Mine", "MODEL 2", "QMODE 2"]
        for model, errors in enumerate(rng.gamma(2, 2, (150, 10, 25)).round(2).tolist()):
            wrapped = "\n".join(" ".join(map(str, line)) for line in errors)
            lines.append(f"server{model}_TS1 {rng.random():.3f} {wrapped}")
        (folder / f"T{target:04}.txt").write_text("\n".join([*lines, "END"]))


def measure() -> Iterator[Row]:
    logging.getLogger("foldgauge").setLevel(logging.ERROR)
    real = pd.read_csv(data_folder() / "scores" / "casp12_methods.csv")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        stores = (folder / f"{number}.duckdb" for number in itertools.count())

        def row(what, ours, theirs, path):
            seconds = [cpu_seconds(lambda work=work: work(path), 1) for work in (ours, theirs)]
            return Row(what, seconds[0], peer="pandas loop", theirs=seconds[1])

        def read(path):
            return read_score_files([path], ReadOptions())

        def load(path):
            return foldgauge.import_scores(path, store=next(stores))

        for times in (1, 10):
            table = folder / f"table{times}.csv"
            copies = (real.assign(target=real.target + f"v{i}") for i in range(times))
            pd.concat(copies).to_csv(table, index=False)
            size = f"{len(real) * times:,} models x 13 methods"
            yield row(f"Read a CSV, {size}", read, pandas_table, table)
            yield row(f"CSV to a stored leaderboard, {size}", load, pandas_leaderboard, table)

            local = folder / f"local{times}"
            write_local_qa_files(local, 20 * times)
            yield row(f"Read {20 * times} QMODE 2 files", read, pandas_qa_files, local)

        with tarfile.open(data_folder() / "scores" / "casp14_qa.tar.gz") as archive:
            archive.extractall(folder, filter="data")
        submissions = folder / "casp14_qa" / "submissions"
        yield row("Read 415 QMODE 1 files", read, pandas_qa_files, submissions)
