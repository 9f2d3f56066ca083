"""How closely a whole `run` on the real pools gives the reference programs' stored values."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import polars as pl

import foldgauge
from benchmarks.harness import Row
from training.data import data_folder
from training.families import unpacked

_PAIRS = """SELECT target, model AS model_a, reference AS model_b, tm_score,
    gdt_ts_of_target * len(sequence) / length AS gdt_ts
FROM model_similarity JOIN targets USING (dataset, target)
JOIN (SELECT target, model AS reference, length FROM models) USING (target, reference)"""
_SCORES = (
    "PIVOT model_scores ON method IN ('apollo', 'pcons') USING max(score) GROUP BY target, model"
)


def _beside_reference(ours: pl.DataFrame, name: str) -> pl.DataFrame:
    """Join on target and models. Our columns get the suffix `_ours`."""
    theirs = pl.read_csv(data_folder() / "reference" / f"{name}.csv")
    models = [column for column in theirs.columns if column.startswith("model")]
    theirs = theirs.with_columns(pl.col(models).str.strip_suffix(".pdb"))
    both = theirs.join(ours, on=["target", *models], suffix="_ours")
    if both.height != theirs.height:
        raise SystemExit(f"{theirs.height - both.height} rows of {name}.csv got no score.")
    return both


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        store = Path(scratch, "pools.duckdb")
        foldgauge.run(unpacked("pools"), methods=["apollo", "pcons"], store=store)
        truth, pairs, scores = (
            foldgauge.sql(query, store=store) for query in ("FROM model_truth", _PAIRS, _SCORES)
        )
    for name, ours, columns in (
        ("truth", truth, ("gdt_ts", "tm_score")),
        ("pairs", pairs, ("gdt_ts", "tm_score")),
        ("lddt", truth, ("lddt",)),
        ("apollo", scores, ("apollo",)),
    ):
        both = _beside_reference(ours, name)
        for column in columns:
            gap = (both[column] - both[f"{column}_ours"]).abs().max()
            yield Row(f"{name}.csv, {column}: largest gap in {both.height:,} rows", gap, "")
    by_pool = _beside_reference(scores, "pcons").group_by("target")
    correlations = by_pool.agg(r=pl.corr("pcons", "pcons_ours"))["r"]
    yield Row("pcons.csv: Pearson on the median pool", correlations.median(), "")
    yield Row("pcons.csv: Pearson on the worst pool", correlations.min(), "")
