"""`foldgauge run`, `ingest` and `score`."""

import itertools
import logging
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import cast

import polars as pl

from foldgauge.options import Reading, Scoring, with_shared_options
from foldgauge.pipeline.ingesting import ingest_path
from foldgauge.pipeline.requests import methods_of
from foldgauge.pipeline.runs import tracked_run
from foldgauge.pipeline.scoring import score_store
from foldgauge.store.runs import Run
from foldgauge_schemas.errors import InputError, UsageError
from foldgauge_schemas.store import StorePath, existing_store, read_frame


@with_shared_options
def ingest(
    path: str | os.PathLike[str],
    *,
    dataset: str | None = None,
    reading: Reading,
    tag: str | None = None,
    note: str | None = None,
    store: StorePath = None,
) -> pl.DataFrame:
    """Load models, natives and sequences into the store, and return a row a target.

    A file that cannot be used is set aside, with its cause in the view `rejected_files`.

    Parameters
    ----------
    path
        A CASP round's folder, a folder of target folders, one target's folder, or an archive.
    dataset
        By default the CASP round, or the folder that holds the target's folder.
    """
    options = {"dataset": dataset, **vars(reading)}
    with tracked_run(
        store, "ingest", inputs=[path], parameters=options, tag=tag, note=note
    ) as record:
        return ingest_path(record, Path(path), dataset=dataset, **vars(reading))


@with_shared_options
def score(
    *,
    dataset: str | None = None,
    scoring: Scoring,
    tag: str | None = None,
    note: str | None = None,
    store: StorePath = None,
) -> pl.DataFrame:
    """Compute the true and predicted scores that are missing or stale; return the leaderboard.

    Parameters
    ----------
    dataset
        By default all.
    """
    parameters = {"dataset": dataset, **vars(scoring)}
    with tracked_run(
        existing_store(store), "score", parameters=parameters, tag=tag, note=note
    ) as record:
        query = "SELECT dataset FROM targets UNION SELECT dataset FROM evaluations ORDER BY 1"
        known = record.query(query)["dataset"].to_list()
        if dataset is not None and dataset not in known:
            raise UsageError(f"The store has no dataset {dataset}, only {', '.join(known)}.")
        datasets = known if dataset is None else [dataset]
        score_store(record, scoring, methods_of(scoring), datasets)
    return leaderboard_of(record, datasets, store)


@with_shared_options
def run(
    path: str | os.PathLike[str],
    *,
    dataset: str | None = None,
    scoring: Scoring,
    reading: Reading,
    tag: str | None = None,
    note: str | None = None,
    store: StorePath = None,
) -> pl.DataFrame:
    """`ingest` a path, `score` the datasets that it holds, and return their leaderboard.

    Examples
    --------
    >>> leaderboard = foldgauge.run("my_targets", methods=["pcons"], params={"d0": [2, 4]})
    >>> sorted(leaderboard["method"])
    ['pcons[d0=2]', 'pcons[d0=4]']
    """
    record, datasets = ingest_and_score(
        Path(path),
        scoring,
        dataset=dataset,
        reading=reading,
        tag=tag,
        note=note,
        store=store,
    )
    return leaderboard_of(record, datasets, store)


def ingest_and_score(
    path: Path,
    scoring: Scoring,
    *,
    command: str = "run",
    dataset: str | None = None,
    reading: Reading,
    settle_seconds: float | None = None,
    tag: str | None = None,
    note: str | None = None,
    store: StorePath = None,
) -> tuple[Run, list[str]]:
    """Do one run, and return its record and its datasets.

    With `settle_seconds` the run is unattended: it leaves out files that changed more recently.
    """
    if not path.expanduser().exists():
        raise InputError(f"{path}: there is no such file or folder.")
    methods = methods_of(scoring)
    options = {"dataset": dataset, **vars(reading)}
    with tracked_run(
        store,
        command,
        inputs=[path],
        parameters=options | vars(scoring),
        tag=tag,
        note=note,
    ) as record:
        targets = ingest_path(
            record,
            path,
            dataset=dataset,
            **vars(reading),
            settle_seconds=settle_seconds,
        )
        datasets = sorted(set(targets["dataset"]))
        score_store(record, scoring, methods, datasets)
    return record, datasets


def best_models(datasets: Sequence[str], store: StorePath) -> pl.DataFrame:
    """Return the best model of each pool, by the method that `select` would take."""
    from foldgauge.evaluation.targets import preferred_method

    best = read_frame(store, "FROM best_models ORDER BY ALL").filter(
        pl.col("dataset").is_in(datasets)
    )
    pools = best.partition_by("dataset", "target", "pool")
    picked = (rows.filter(method=preferred_method(rows["method"].to_list())) for rows in pools)
    return pl.concat([best.clear(), *picked])


def leaderboard_of(record: Run, datasets: Sequence[str], store: StorePath) -> pl.DataFrame:
    """Return the rows of `method_summary` for the datasets of a finished run."""
    if not record.recorded:
        logging.getLogger("foldgauge").info("Nothing was missing or stale; the store is unchanged.")
    if record.parameters["params"]:
        _tell_of_sweep(record, datasets, store)
    return read_frame(store, "FROM method_summary").filter(pl.col("dataset").is_in(datasets))


def _tell_of_sweep(record: Run, datasets: Sequence[str], store: StorePath) -> None:
    """Log the cross-validated figure, since the leaderboard shows only the optimistic one."""
    from foldgauge.api.report import report
    from foldgauge.evaluation.reader import NotAvailable

    names = cast(dict[str, str], record.versions["methods"])
    by_stem = {name.partition("[")[0]: name for name in names if name.endswith("]")}
    for dataset, variant in itertools.product(datasets, by_stem.values()):
        with suppress(NotAvailable, UsageError):  # One value, or no natives.
            report("sweep", dataset=dataset, method=variant, store=store)
