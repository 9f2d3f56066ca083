"""The tables of docs/accuracy.md, from the rows of `known_runs.run_on`."""

from collections.abc import Sequence

import polars as pl

from training.data import data_folder
from training.families import CASP

POOL = ["set", "target"]
CA_ONLY, TODAY = "eigenfold", "**Full-atom, not CASP**"
ORIGINALS = ["APOLLO", "Pcons", "ModFOLDclust2", "ProQ2", "DOPE", "RWplus", "OPUS-PSP"]
ORIGINALS += ["RF_CB_SRS_OD"]


def markdown(table: pl.DataFrame) -> str:
    """Write a table with three decimals, and nothing where there is no figure."""

    def cell(value: object) -> str:
        return "" if value is None else f"{value:.3f}" if isinstance(value, float) else str(value)

    lines = [table.columns, ["---"] * table.width, *table.rows()]
    return "\n".join("| " + " | ".join(map(cell, line)) + " |" for line in lines)


def loss(score: str = "score", truth: str = "gdt_ts") -> pl.Expr:
    """The best model's true score less that of the pick. Tied picks count by their mean."""
    return pl.col(truth).max() - pl.col(truth).filter(pl.col(score) == pl.col(score).max()).mean()


def _of(rows: pl.DataFrame, method: str, run: str) -> pl.DataFrame:
    return rows.filter(method=method, run=run)


def _several(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.filter(pl.len().over(*POOL, "method", "run") > 1)


def _by_set(
    pools: pl.DataFrame, total: str, counted: str, outside: Sequence[str] = ()
) -> pl.DataFrame:
    """Average a row for each pool by set, and over all the sets that are not `outside`."""
    together = pools.filter(~pl.col("set").is_in(outside)).with_columns(set=pl.lit(total))
    named = pools.with_columns(set=pl.format("`{}`", "set")).sort("set")
    figures = pl.exclude(POOL).fill_nan(None).mean()
    by_set = pl.concat([together, named]).group_by("set", maintain_order=True)
    return by_set.agg(pl.len().alias(counted), figures).rename({"set": "Set"})


def _beside(columns: Sequence[pl.DataFrame]) -> pl.DataFrame:
    return pl.concat(columns, how="align_inner")


def losses(rows: pl.DataFrame) -> pl.DataFrame:
    """The loss in pools of two or more models, with no confidence."""
    rows = _several(rows)
    methods = ("gauge", "gauge-single", "apollo", "pcons")
    columns = [_of(rows, m, "blind").group_by(POOL).agg(loss().alias(f"`{m}`")) for m in methods]
    random = (pl.col("gdt_ts").max() - pl.col("gdt_ts").mean()).alias("At random")
    columns.append(_of(rows, "gauge", "blind").group_by(POOL).agg(random))
    return _by_set(_beside(columns), TODAY, "Pools", [CASP, CA_ONLY])


def plddt_losses(rows: pl.DataFrame) -> pl.DataFrame:
    """The loss among the models that have pLDDT, in GDT-TS and in lDDT."""
    own = _several(_of(rows, "gauge", "informed").drop_nulls("plddt"))
    pools = own.group_by(POOL).agg(
        loss().alias("`gauge`"),
        loss("plddt").alias("pLDDT"),
        loss("predicted_lddt", "lddt").alias("In lDDT: `gauge`"),
        loss("plddt", "lddt").alias("In lDDT: pLDDT"),
    )
    return _by_set(pools, "**All**", "Pools")


def lddt_errors(rows: pl.DataFrame) -> pl.DataFrame:
    """The error of a model's predicted lDDT, and the correlation over its residues."""
    informed, blind = (_of(rows, "gauge", run).drop_nulls("plddt") for run in ("informed", "blind"))
    error = (pl.col("predicted_lddt") - pl.col("lddt")).abs().mean()
    columns = [
        informed.group_by(POOL).agg(error.alias("Error: `gauge`")),
        blind.group_by(POOL).agg(error.alias("without confidence")),
        informed.group_by(POOL).agg(
            (pl.col("plddt") - pl.col("lddt")).abs().mean().alias("pLDDT"),
            pl.mean("residue_lddt_r").alias("Residues' r: `gauge`"),
            pl.mean("residue_plddt_r").alias("Residues' r: pLDDT"),
        ),
    ]
    return _by_set(_beside(columns), "**All**", "Targets")


def intervals(rows: pl.DataFrame) -> pl.DataFrame:
    """The share of true values inside `gauge`'s 90% intervals, with confidence / without."""
    gdt_ts = pl.col("gdt_ts").is_between("score_low", "score_high").mean()
    lddt = pl.col("lddt").is_between("predicted_lddt_low", "predicted_lddt_high").mean()
    columns = [
        _of(rows, "gauge", "informed")
        .group_by(POOL)
        .agg(
            gdt_ts.alias("GDT-TS"),
            lddt.alias("lDDT"),
            pl.mean("residue_cover").alias("Residue errors"),
            (pl.col("score_high") - pl.col("score_low")).mean().alias("Width, GDT-TS"),
        ),
        _of(rows, "gauge", "blind")
        .group_by(POOL)
        .agg(gdt_ts.alias("blind GDT-TS"), lddt.alias("blind lDDT")),
    ]
    table = _by_set(_beside(columns), "**All**", "Targets")
    both = {
        name: [f"{a:.2f} / {b:.2f}" for a, b in table[name, f"blind {name}"].rows()]
        for name in ("GDT-TS", "lDDT")
    }
    return table.drop("^blind .*$").with_columns(map(pl.Series, both, both.values()))


def casp_methods(rows: pl.DataFrame) -> pl.DataFrame:
    """Each method's correlation and loss on the CASP pools, best first."""
    pools = rows.group_by("method", "target").agg(
        pl.corr("score", "gdt_ts").alias("Pearson r"),
        loss().alias("Loss"),
        pl.mean("residue_error_r").alias("Residues' r"),
    )
    table = pools.drop("target").group_by("method").mean()
    return table.sort(-pl.col("Pearson r").round(6), "method")


def originals(rows: pl.DataFrame) -> pl.DataFrame:
    """The original programs on CASP12, and how our scores agree with theirs on T0865."""
    table = pl.read_csv(data_folder() / "scores" / "casp12_methods.csv")
    ours, found = rows.filter(target="T0865").drop("gdt_ts"), []
    for column in ORIGINALS:
        method = column.lower().replace("_", "-")
        pools = table.group_by("target").agg(r=pl.corr(column, "gdt_ts"), loss=loss(column))
        both = table.filter(target="T0865").join(ours.filter(method=method), on="model")
        pairs = (column, "score"), (column, "gdt_ts"), ("score", "gdt_ts")
        agreement = [both.select(pl.corr(*pair)).item() for pair in pairs]
        found.append([f"`{method}`", *pools["r", "loss"].fill_nan(None).mean().row(0), *agreement])
    names = ["Method", "CASP12: r", "CASP12: loss", "T0865: r with ours", "with GDT-TS"]
    return pl.DataFrame(found, [*names, "ours with GDT-TS"], orient="row")


def near_copies(runs: dict[str, pl.DataFrame]) -> pl.DataFrame:
    """The mean loss of `gauge` and `apollo` in each of some runs of the CASP pools."""

    def mean_loss(rows: pl.DataFrame, method: str) -> object:
        return _of(rows, method, "blind").group_by(POOL).agg(loss=loss())["loss"].mean()

    found = [(name, mean_loss(r, "gauge"), mean_loss(r, "apollo")) for name, r in runs.items()]
    return pl.DataFrame(found, ["Copies", "`gauge`", "`apollo`"], orient="row")


def finishes(rows: pl.DataFrame) -> pl.DataFrame:
    """How each change of finish moves `gauge-single`'s score, and the true GDT-TS."""
    rows = rows.filter(method="gauge-single")
    changed = rows.join(rows.filter(model="given"), on=POOL).filter(pl.col("model") != "given")
    change = pl.col("score") - pl.col("score_right")
    return (
        changed.group_by(Change=pl.col("model").str.replace_all("-", " "))
        .agg(
            pl.len().alias("Models"),
            change.mean().alias("Mean change"),
            change.abs().mean().alias("Mean size"),
            (pl.col("gdt_ts") - pl.col("gdt_ts_right")).mean().alias("True change"),
        )
        .sort("Change")
    )
