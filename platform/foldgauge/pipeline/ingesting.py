"""The ingest step of a run, and what it tells the user."""

import logging
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import polars as pl

from foldgauge.pipeline.notes import report_layout, report_notes, report_rejections
from foldgauge.pipeline.runs import rare_collections
from foldgauge.progress import progress_bar
from foldgauge.store.imports.linking import link_imports, outdate_imports
from foldgauge.store.imports.rounds import import_round_files, without_round_files
from foldgauge.store.loading import Loaded, load_path
from foldgauge.store.runs import Run
from foldgauge_ingest.targets.catalogue import Choices
from foldgauge_ingest.targets.target_files import Layout
from foldgauge_schemas.errors import InputError
from foldgauge_schemas.records import Rejection

log = logging.getLogger("foldgauge")
_MOST_LINES = 20

_TARGET_SUMMARY = """
WITH files AS (
    SELECT dataset, target, 'model' AS role, problem FROM models
    UNION ALL SELECT dataset, target, 'native', problem FROM units
)
SELECT dataset, target, len(sequence) AS length, sequence_source,
    count(*) FILTER (role = 'model' AND problem IS NULL) AS models,
    count(*) FILTER (role = 'native' AND problem IS NULL) AS natives,
    count(problem) AS set_aside
FROM files LEFT JOIN targets USING (dataset, target) GROUP BY ALL ORDER BY dataset, target
"""


def ingest_path(
    run: Run,
    path: Path,
    *,
    dataset: str | None,
    settle_seconds: float | None = None,
    **reading: Any,
) -> pl.DataFrame:
    """Load `path` and return a row for each of its targets.

    `settle_seconds` marks an unattended run, to which an empty folder is no error and which
    speaks only of what changed. `reading` holds the fields of `options.Reading`.
    """
    with run.step("ingest"), rare_collections(), progress_bar("Reading") as advance:
        # The tables come first, since they give the stoichiometry and the domains of targets.
        report_rejections(import_round_files(run, path, dataset, only_tables=True))
        loaded = load_path(
            run,
            path,
            Choices(**reading),
            dataset=dataset,
            settle_seconds=settle_seconds or 0,
            advance=advance,
        )
        if loaded.changed:
            run.touched.update(name for name, _ in loaded.changed)
            run.computed["targets ingested"] += len(loaded.changed)
            outdate_imports(run, loaded.replaced)
            link_imports(run)
        report_rejections(import_round_files(run, path, dataset))

    def of(keys: Iterable[tuple[str, str]], query: str) -> pl.DataFrame:
        wanted = pl.DataFrame(list(keys), {"dataset": pl.String, "target": pl.String}, orient="row")
        rows = run.query(query)
        return rows.join(wanted, on=["dataset", "target"], how="semi", maintain_order="left")

    layout = loaded.layout
    targets = of(layout.targets, _TARGET_SUMMARY)
    if settle_seconds is None:
        rejected = of(layout.targets, "FROM rejected_files ORDER BY path").select("path", "cause")
        report_notes(
            of(loaded.changed, "FROM pairings ORDER BY path").select("path", "note").rows()
        )
        _report_doubts(loaded, path)
        _report(path, layout, targets, [Rejection(*row) for row in rejected.rows()])
    return targets


def _report_doubts(loaded: Loaded, path: Path) -> None:
    report_layout(without_round_files(loaded.layout, path))
    if loaded.replaced:
        log.info(
            "Note: %d model(s) were replaced, and their old scores dropped.", len(loaded.replaced)
        )
    if loaded.vanished:
        log.warning(
            "%d stored model(s) are no longer on disk, such as %s. They stay in their pools until "
            "`foldgauge remove` takes them out.",
            len(loaded.vanished),
            loaded.vanished[0],
        )


def _report(path: Path, layout: Layout, targets: pl.DataFrame, rejected: list[Rejection]) -> None:
    rejected += layout.rejected
    report_rejections(rejected[:_MOST_LINES])
    if len(rejected) > _MOST_LINES:
        log.warning("The view rejected_files has all %d.", len(rejected))
    if not layout.targets and not rejected:
        raise InputError(
            f"{path} holds no models. Give a CASP round's folder, a folder of target folders, "
            "one target's folder or an archive. For tables of scores use import-scores."
        )
    log.info(
        "Read %d model(s) and %d native(s) of %d target(s); %d file(s) set aside.",
        targets["models"].sum(),
        targets["natives"].sum(),
        targets.height,
        len(rejected),
    )
