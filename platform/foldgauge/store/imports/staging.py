"""Storing imported rows as their files gave them. Only new or changed rows are written."""

import logging
from collections.abc import Collection, Mapping

import numpy as np
import polars as pl

from foldgauge.store.imports.datasets import KEYS_OF_TABLE
from foldgauge.store.imports.replacing import ROUNDING, VALUE_KEYS, settle_leftovers
from foldgauge.store.runs import Run
from foldgauge_ingest.scores.files import ScoreFile
from foldgauge_ingest.scores.records import FIGURES
from foldgauge_schemas.store import fetch_frame

_TABLE_OF_KIND = {
    "values": "imported_values",
    "classes": "imported_classes",
    "groups": "predictor_groups",
    "targets": "listed_targets",
    "figures": "imported_figures",
}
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
    keys = rows.select(VALUE_KEYS).hash_rows()
    if np.diff(np.sort(keys.to_numpy())).all():
        return rows
    repeated = keys.is_duplicated()
    value = pl.col("value")
    one_truth = (pl.col("role") == "true") & (value.max() - value.min() <= ROUNDING)
    agree = (pl.struct(FIGURES).hash().n_unique() == 1) | (one_truth & ~value.has_nulls())
    differs = ~agree.over(VALUE_KEYS)
    settled = (
        rows.filter(repeated)
        .with_columns(
            pl.when(~differs).then(pl.col("raw", *FIGURES)),
            cause=pl.when(differs)
            .then(pl.lit("given twice, with other values"))
            .otherwise("cause"),
        )
        .unique(VALUE_KEYS, keep="first", maintain_order=True)
    )
    return pl.concat([rows.filter(~repeated), settled])


def stage(
    run: Run, tables: Mapping[str, pl.DataFrame], corrected: Collection[str] = ()
) -> set[str]:
    """Write the rows that are new or different, and return the datasets that changed.

    `corrected` is as from `replacing.corrected_names`.
    """
    changed = set()
    for table, offered in tables.items():
        keys, holds_values = ["dataset", *KEYS_OF_TABLE[table]], table == "imported_values"
        digest, rows = _mark(offered, keys), offered
        stored = fetch_frame(
            run.writer.connection,
            f"SELECT {', '.join([*keys, 'path'] if holds_values else keys)}, {digest} AS mark "
            f"FROM {table} WHERE dataset IN ?",
            offered["dataset"].unique().to_list(),
        )
        if stored.height:
            run.writer.connection.register("offered", offered.to_arrow())
            marks = fetch_frame(run.writer.connection, f"SELECT {digest} FROM offered")
            run.writer.connection.unregister("offered")
            rows = offered.with_columns(mark=marks.to_series())
            rows = rows.join(stored, on=[*keys, "mark"], how="anti").drop("mark")
            old = stored.join(rows, on=keys, how="semi")
            if holds_values:
                old = pl.concat([old, settle_leftovers(stored, offered, old, corrected)])
            elif old.height:
                log.info("%s rows of a table imported earlier were replaced.", f"{old.height:,}")
            run.writer.delete(table, old.select(keys))
            changed |= set(old["dataset"].unique())
        filled = rows.select(column for column in rows if column.count())  # Quicker to store.
        if rows.height:
            run.writer.append(table, filled.with_columns(run=run.number) if holds_values else rows)
        run.computed[table.replace("_", " ")] += rows.height
        changed |= set(rows["dataset"].unique())
    return changed


def _mark(rows: pl.DataFrame, keys: list[str]) -> str:
    """SQL for a digest of what a row says, wherever its file lies."""
    return f"hash({', '.join(name for name in rows.columns if name not in (*keys, 'path'))})"
