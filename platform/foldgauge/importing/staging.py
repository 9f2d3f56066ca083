"""What was read goes into the store as the files gave it. Rows already there are left alone."""

import logging
from collections.abc import Mapping

import polars as pl

from foldgauge.importing.datasets import KEYS_OF_TABLE
from foldgauge.pipeline.runs import Run
from foldgauge_ingest.scores.files import ScoreFile
from foldgauge_schemas.store import fetch_frame

_TABLE_OF_KIND = {
    "values": "imported_values",
    "classes": "imported_classes",
    "groups": "predictor_groups",
    "targets": "listed_targets",
    "figures": "imported_figures",
}
_VALUE_KEYS = ["dataset", *KEYS_OF_TABLE["imported_values"]]
log = logging.getLogger("foldgauge")


def rows_by_table(datasets: Mapping[ScoreFile, str], *, overrule: bool) -> dict[str, pl.DataFrame]:
    """Gather the files' rows, one for each key.

    A table that names several datasets is split among them, unless `overrule` is set.
    """
    tables = {}
    for kind, table in _TABLE_OF_KIND.items():
        frames = []
        for file in sorted((f for f in datasets if f.content.kind == kind), key=lambda f: f.path):
            dataset = pl.lit(datasets[file])
            rows = file.content.rows
            if kind == "values":
                rows = rows.with_columns(path=pl.lit(file.path))
                if not overrule and rows["dataset"].drop_nulls().n_unique() > 1:
                    dataset = pl.col("dataset").fill_null(dataset)
            frames.append(rows.with_columns(dataset=dataset))
        if frames and kind == "values":
            tables[table] = _without_repeats(pl.concat(frames, rechunk=False))
        elif frames:
            keys = ["dataset", *KEYS_OF_TABLE[table]]
            tables[table] = pl.concat(frames).unique(keys, keep="first", maintain_order=True)
    return tables


def _without_repeats(rows: pl.DataFrame) -> pl.DataFrame:
    """A value that is given twice counts once. Two different ones both go, as neither is surer."""
    repeated = rows.select(pl.struct(_VALUE_KEYS).hash().is_duplicated()).to_series()
    if not repeated.any():
        return rows
    differs = pl.struct("value", "errors").hash().n_unique().over(_VALUE_KEYS) > 1
    settled = (
        rows.filter(repeated)
        .with_columns(
            pl.when(~differs).then(pl.col("value", "raw", "errors")),
            cause=pl.when(differs)
            .then(pl.lit("given twice, with other values"))
            .otherwise("cause"),
        )
        .unique(_VALUE_KEYS, keep="first", maintain_order=True)
    )
    return pl.concat([rows.filter(~repeated), settled])


def stage(run: Run, tables: Mapping[str, pl.DataFrame]) -> set[str]:
    """Write the rows that are new or different, and return their datasets."""
    changed = set()
    for table, rows in tables.items():
        keys = ["dataset", *KEYS_OF_TABLE[table]]
        digest = _mark(rows, keys)
        stored = fetch_frame(
            run.writer.connection,
            f"SELECT {', '.join(keys)}, {digest} AS mark FROM {table} WHERE dataset IN ?",
            rows["dataset"].unique().to_list(),
        )
        if stored.height:
            run.writer.connection.register("offered", rows.to_arrow())
            marks = fetch_frame(run.writer.connection, f"SELECT {digest} FROM offered")
            run.writer.connection.unregister("offered")
            rows = rows.with_columns(mark=marks.to_series())
            rows = rows.join(stored, on=[*keys, "mark"], how="anti").drop("mark")
            replaced = stored.join(rows, on=keys, how="semi").select(keys)
            if replaced.height:
                log.info("%s values imported earlier were replaced.", f"{replaced.height:,}")
                run.writer.delete(table, replaced)
        if table == "imported_values":
            rows = rows.with_columns(run=run.number)
        run.writer.append(table, rows)
        run.computed[table.replace("_", " ")] += rows.height
        changed |= set(rows["dataset"].unique())
    return changed


def _mark(rows: pl.DataFrame, keys: list[str]) -> str:
    """SQL for a digest of what a row says, wherever its file lies."""
    return f"hash({', '.join(name for name in rows.columns if name not in (*keys, 'path'))})"
