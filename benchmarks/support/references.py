"""`compare` beside the stored values of OpenStructure, DockQ and US-align."""

import functools
from pathlib import Path

import polars as pl

import foldgauge
from foldgauge_schemas.measures import COMPLEX_MEASURES

# OpenStructure's names, where they are not ours. It checks stereochemistry by default.
_OUR_NAMES = {
    "lddt": "lddt_checked",
    "ilddt": "ilddt_checked",
    "lddt_no_stereo": "lddt",
    "ilddt_no_stereo": "ilddt",
    "oligo_gdtts": "gdt_ts",
    "oligo_gdtha": "gdt_ha",
    "chain_mapping": "mapping",
}


def native_of(complexes: Path, target: str) -> Path:
    return next((complexes / target).glob("native.*"))


def reference_table(complexes: Path, name: str) -> pl.DataFrame:
    """Read a table of `reference/`, with each model's `file`, and its name as we give it."""
    table = pl.read_csv(complexes / "reference" / f"{name}.csv", infer_schema_length=None)
    return table.with_columns(file="model", model=pl.col("model").str.replace(r"\.(pdb|cif)$", ""))


def compared(complexes: Path, rows: pl.DataFrame, **options: object) -> pl.DataFrame:
    """Compare the models that `rows` name with their whole natives."""
    return pl.concat(
        foldgauge.compare(
            [complexes / target / "models" / file for file in own["file"].unique()],
            native_of(complexes, target),
            whole_native=True,
            **options,
        ).with_columns(target=pl.lit(target))
        for (target,), own in rows.group_by("target", maintain_order=True)
    )


@functools.cache
def beside_openstructure(complexes: Path) -> pl.DataFrame:
    """Return a row a model. The reference's columns end in `_theirs`; `tm_score` is US-align's."""
    usalign = reference_table(complexes, "usalign").select(
        "target", "model", tm_score="tm_by_native"
    )
    theirs = reference_table(complexes, "openstructure").rename(_OUR_NAMES).drop("tm_score")
    theirs = theirs.join(usalign, on=["target", "model"])
    ours = compared(complexes, theirs, measures=[*COMPLEX_MEASURES, "mapping"])
    return ours.join(theirs, on=["target", "model"], suffix="_theirs")


def _pairs(column: str) -> pl.Expr:
    return pl.col(column).str.split(" ").list.sort()


def beside_dockq(complexes: Path) -> pl.DataFrame:
    """Return a row an interface, for the models that the DockQ program mapped as we do."""
    theirs = reference_table(complexes, "dockq").drop_nulls("dockq")
    mappings = compared(complexes, theirs, measures=["mapping"])
    theirs = theirs.join(mappings, on=["target", "model"], suffix="_ours")
    theirs = theirs.filter(_pairs("mapping") == _pairs("mapping_ours"))
    ours = compared(complexes, theirs, by="interface")
    return ours.with_columns(
        chains=pl.concat_list("model_chain_a", "model_chain_b").list.sort()
    ).join(
        theirs.with_columns(chains=pl.col("model_chains").str.split(":").list.sort()),
        on=["target", "model", "chains"],
        suffix="_theirs",
        how="right",
    )


def gaps(table: pl.DataFrame, measure: str) -> pl.Series:
    """Return our distance from each value that the reference has; 1 where we have none."""
    known = table.drop_nulls(f"{measure}_theirs")
    return (known[measure] - known[f"{measure}_theirs"]).abs().fill_null(1)
