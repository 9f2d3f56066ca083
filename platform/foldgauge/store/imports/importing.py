"""One import, from the files that were read to a summary of what the store now holds."""

import logging
from collections.abc import Sequence

import polars as pl

from foldgauge.store.imports import replacing, summary
from foldgauge.store.imports.datasets import choose_datasets
from foldgauge.store.imports.directions import check_directions
from foldgauge.store.imports.linking import link_imports
from foldgauge.store.imports.staging import rows_by_table, stage
from foldgauge.store.imports.versions import keeping_replaced
from foldgauge.store.runs import Run
from foldgauge.store.user_consensus import refresh_consensus
from foldgauge_ingest.scores.files import ScoreFile
from foldgauge_ingest.scores.records import VALUES, ReadOptions
from foldgauge_schemas.records import Rejection

log = logging.getLogger("foldgauge")


def import_files(
    run: Run,
    files: Sequence[ScoreFile],
    rejected: Sequence[Rejection],
    dataset: str | None,
    options: ReadOptions,
) -> pl.DataFrame:
    """Store what was read, and return how much of each method and measure is in use."""
    writer = run.writer
    chosen, guessed = dict.fromkeys(files, dataset or ""), set[str]()
    if not dataset:
        chosen, guessed = choose_datasets(run, files)
    tables = rows_by_table(chosen, overrule=bool(dataset))
    values = tables.get("imported_values", pl.DataFrame(schema={**VALUES, "path": pl.String()}))
    replacing.refuse_overwriting(run, values, files, options)
    with run.step("store"):
        changed = stage(run, tables, replacing.corrected_names(files, options))
    if changed:
        run.computed["files"] = len(files)
        names = pl.DataFrame({"dataset": [dataset] if dataset else sorted(guessed & changed)})
        writer.delete("guessed_datasets", names)
        if not dataset:
            writer.append("guessed_datasets", names)
        with run.step("link"):
            with keeping_replaced(run, changed, values):
                link_imports(run, changed)
            check_directions(run, values)
            refresh_consensus(run)
    else:
        log.info("The store already holds all of this.")
    set_aside = summary.values_set_aside(run, values)
    result = summary.summarise(run, tables, set_aside)

    unusable = run.query("FROM unusable_files")
    mended = unusable.filter(pl.col("path").is_in([file.path for file in files]))
    writer.delete("unusable_files", mended)
    if rejected:
        rows = pl.DataFrame(rejected).with_columns(dataset=pl.lit(result["dataset"][0]))
        new = rows.join(unusable, on=rows.columns, how="anti")
        writer.replace("unusable_files", new, ["dataset", "path"])
    for name in result.filter(pl.col("role") != "table")["dataset"].unique().sort():
        summary.log_problems(run, name, set_aside)
    return result
