"""The evaluation: against a plain pandas and SciPy loop, and at the size of a CASP round."""

import itertools
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

import foldgauge
from benchmarks.harness import Row, cpu_seconds, run_foldgauge
from benchmarks.support.round import DATASET, write_round
from foldgauge.evaluation.reader import StoreReader
from foldgauge.evaluation.snapshot import judge_dataset
from foldgauge.evaluation.study import Focus, Study
from foldgauge.output.report.catalog import ANALYSES
from foldgauge_schemas.store import read_store
from training.data import data_folder

_PEER = "pandas and SciPy loop"


def plain_tables(table: pd.DataFrame) -> tuple[pd.DataFrame, list[float]]:
    """The five measures and the tests on correlation and loss, without intervals."""
    methods, rows = table.columns[3:], []
    for (_, pool), method in itertools.product(table.groupby("target"), methods):
        x, y = pool[method], pool["gdt_ts"]
        correlations = [
            f(x, y).statistic for f in (stats.pearsonr, stats.spearmanr, stats.kendalltau)
        ]
        rows.append((method, *correlations, y.max() - y[x == x.max()].mean()))
    found = pd.DataFrame(rows, columns=["method", "pearson", "spearman", "kendall", "loss"])
    summary = found.groupby("method").mean()
    summary["pooled_pearson"] = table[methods].corrwith(table["gdt_ts"])
    of = dict(list(found.groupby("method")))
    pairs = itertools.product(itertools.combinations(methods, 2), ("pearson", "loss"))
    return summary, [
        stats.wilcoxon(of[a][m].to_numpy(), of[b][m].to_numpy()).pvalue for (a, b), m in pairs
    ]


def our_tables(study: Study) -> None:
    """The same three tables, with intervals and Holm's correction."""
    for name in ("leaderboard", "significance", "significance-loss"):
        ANALYSES[name].table(study, Focus())


def from_store(store: Path) -> None:
    with read_store(store) as connection:
        our_tables(Study(StoreReader(connection), "casp12", "all", "gdt_ts"))


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        folder, file = Path(name), data_folder() / "scores" / "casp12_methods.csv"
        store = folder / "casp12.duckdb"
        foldgauge.import_scores(file, dataset="casp12", store=store)
        table = pd.read_csv(file)
        what = "Summary and significance, 13 methods on 63 CASP12 targets, CPU"
        with read_store(store) as connection:
            source = StoreReader(connection)
            methods = source.scores("casp12", "all").methods
            # A source keeps the scores that it read, and a new order of methods is a new study.
            orders = itertools.permutations(methods)
            ours = cpu_seconds(
                lambda: our_tables(Study(source, "casp12", "all", "gdt_ts", methods=next(orders)))
            )
        yield Row(what, ours, peer=_PEER, theirs=cpu_seconds(lambda: plain_tables(table)))
        yield Row(
            "The same, with opening and reading the file",
            cpu_seconds(lambda: from_store(store)),
            peer=_PEER,
            theirs=cpu_seconds(lambda: plain_tables(pd.read_csv(file))),
        )

        table["noise"] = np.random.default_rng(0).random(len(table))
        table.to_csv(folder / "fourteen.csv", index=False)
        foldgauge.import_scores(folder / "fourteen.csv", dataset="casp12", store=store)
        search = "All 16,383 subsets of 14 methods, cross-validated"
        yield Row(f"{search}, CPU", cpu_seconds(lambda: foldgauge.report("subsets", store=store)))
        yield Row(
            f"{search}, whole command", run_foldgauge("report", "subsets", "--store", store).wall
        )
        everything = run_foldgauge("report", "--out", folder / "out", "--store", store)
        yield Row("report --out on them, CPU", everything.cpu)

        store = write_round(folder)
        with read_store(store) as connection:
            judged = cpu_seconds(lambda: judge_dataset(connection, DATASET))
            yield Row("A run's leaderboard, 100 targets x 250 models x all methods, CPU", judged)
        usage = run_foldgauge("report", "residues", "--store", store)
        yield Row("Per-residue measures over 10^8 scores, peak memory", usage.peak_gib, "GiB")
        yield Row("The same, CPU", usage.cpu)
