"""`foldgauge rank`: its speed, and decoys that are unlike CASP's."""

import logging
import tempfile
from collections.abc import Iterator
from pathlib import Path

import polars as pl

import foldgauge
from benchmarks.harness import Row, run_foldgauge, tmscore_seconds
from training.corpus import unpacked

_POOLS = (
    "4state_reduced/1ctf",
    "rosetta_loophash/1aaj",
    "renumbered_native/T0288",
    "modern_mmcif/6x18_R",
)


def measure() -> Iterator[Row]:
    logging.getLogger("foldgauge").setLevel(logging.ERROR)
    yield from speed()
    yield from unlike_casp()


def speed() -> Iterator[Row]:
    target = unpacked("pools") / "T0951"
    count = len(list((target / "models").iterdir()))
    peer = tmscore_seconds(target / "models") * count * (count - 1)
    with tempfile.TemporaryDirectory() as out:
        run_foldgauge("rank", unpacked("pools") / "T0759", "--out", out)  # It may compile.
        for what, options in (("", ()), (" --out", ("--out", out))):
            cpu = run_foldgauge("rank", target, *options).cpu
            yield Row(f"rank{what} on T0951, CPU", cpu, "s", "TMscore on its ordered pairs", peer)


def unlike_casp() -> Iterator[Row]:
    decoys = unpacked("decoys")
    for name in _POOLS:
        for method in ("gauge", "apollo"):
            table = _judged(decoys / name, method)
            yield Row(
                f"{name}, {method}: Pearson", table.select(pl.corr("score", "true")).item(), ""
            )
            yield Row(f"{name}, {method}: loss", table.select(_loss("score")).item(), "")
        yield Row(f"{name}: loss of a random pick", table.select(_RANDOM_LOSS).item(), "")

    folders = sorted((decoys / "af2_esmfold").iterdir())
    table = pl.concat(_judged(folder, "gauge", b_factors="plddt") for folder in folders)
    losses = table.group_by("target").agg(
        _loss("score").alias("gauge: loss"),
        _loss("plddt").alias("their own pLDDT: loss"),
        _RANDOM_LOSS.alias("loss of a random pick"),
    )
    overall = table.select(
        pl.corr("score", "true").alias("gauge: pooled Pearson"),
        pl.corr("plddt", "true").alias("their own pLDDT: pooled Pearson"),
        (pl.col("score") - pl.col("true")).alias("gauge: predicted less true GDT-TS"),
        pl.col("true").is_between("score_low", "score_high").alias("gauge: in the 90% interval"),
    )
    for column in (*losses.drop("target"), *overall):
        yield Row(f"af2_esmfold, {column.name}", float(column.to_numpy().mean()), "")


_RANDOM_LOSS = pl.col("true").max() - pl.col("true").mean()


def _loss(score: str) -> pl.Expr:
    return pl.col("true").max() - pl.col("true").filter(pl.col(score) == pl.col(score).max()).mean()


def _judged(folder: Path, method: str, b_factors: str | None = None) -> pl.DataFrame:
    """Return the ranking, with each model's true GDT-TS."""
    table = foldgauge.rank(
        folder, method=method, chain="A" if "mmcif" in str(folder) else None, b_factors=b_factors
    )
    (native,) = [*folder.glob("native.pdb"), *folder.glob("extra/*.pdb")]
    truth = foldgauge.compare(
        [folder / "models"], native=native, chain="A" if "mmcif" in str(folder) else None
    )
    true = truth.select("model", true="gdt_ts", target=pl.lit(folder.name))
    return table.join(true, on="model")
