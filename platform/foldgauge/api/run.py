"""`foldgauge run`, `ingest` and `score`."""

import os
from collections.abc import Sequence
from pathlib import Path

import polars as pl
from duckdb import DuckDBPyConnection

from foldgauge.pipeline.ingesting import ingest_path
from foldgauge.pipeline.plugins import DEFAULT_TIMEOUT
from foldgauge.pipeline.scoring import Scoring, score_store
from foldgauge.store.runs import Run, tracked_run
from foldgauge_schemas.errors import InputError, UsageError
from foldgauge_schemas.store import StorePath, existing_store, fetch_frame, read_store


def ingest(
    path: str | os.PathLike[str],
    *,
    dataset: str | None = None,
    chain: str | None = None,
    min_identity: float | None = None,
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
    chain
        The chain to take from models that have several.
    min_identity
        Refuse a model with a lower sequence identity to the target. By default 0.9.
    """
    options = {"dataset": dataset, "chain": chain, "min_identity": min_identity}
    with tracked_run(
        store, "ingest", inputs=[path], parameters=options, tag=tag, note=note
    ) as record:
        return ingest_path(
            record, Path(path), dataset=dataset, chain=chain, min_identity=min_identity
        )


def score(
    *,
    dataset: str | None = None,
    methods: Sequence[str] | None = None,
    repack: bool = False,
    plugins: Sequence[str] = (),
    plugin_timeout: float = DEFAULT_TIMEOUT,
    workers: int | None = None,
    scheduler: str | None = None,
    tag: str | None = None,
    note: str | None = None,
    store: StorePath = None,
) -> pl.DataFrame:
    """Compute the true and predicted scores that are missing or stale; return the leaderboard.

    Parameters
    ----------
    dataset
        By default all.
    methods
        By default all. Those that they need run too.
    repack
        Also score with repacked side chains, as `<method>+repack`.
    plugins
        Your own methods: `FILE.py:FUNCTION`, `MODULE:FUNCTION` or `NAME=COMMAND`.
    plugin_timeout
        The seconds that one of those may take for a model.
    workers, scheduler
        The cores to use (by default all), or the address of a dask scheduler.
    """
    scoring = Scoring(methods, repack, plugins, plugin_timeout, workers, scheduler)
    parameters = {"dataset": dataset, **vars(scoring)}
    with tracked_run(
        existing_store(store), "score", parameters=parameters, tag=tag, note=note, record_idle=True
    ) as record:
        query = "SELECT dataset FROM targets UNION SELECT dataset FROM evaluations ORDER BY 1"
        known = fetch_frame(record.writer.connection, query)["dataset"].to_list()
        if dataset is not None and dataset not in known:
            raise UsageError(f"The store has no dataset {dataset}, only {', '.join(known)}.")
        datasets = known if dataset is None else [dataset]
        score_store(record, scoring, scoring.choose(), datasets)
        record.evaluate()
        return _leaderboard(record.writer.connection, datasets)


def run(
    path: str | os.PathLike[str],
    *,
    dataset: str | None = None,
    methods: Sequence[str] | None = None,
    repack: bool = False,
    plugins: Sequence[str] = (),
    plugin_timeout: float = DEFAULT_TIMEOUT,
    workers: int | None = None,
    scheduler: str | None = None,
    chain: str | None = None,
    min_identity: float | None = None,
    tag: str | None = None,
    note: str | None = None,
    store: StorePath = None,
) -> pl.DataFrame:
    """`ingest` a path, `score` the datasets that it holds, and return their leaderboard."""
    scoring = Scoring(methods, repack, plugins, plugin_timeout, workers, scheduler)
    record, datasets = ingest_and_score(
        Path(path),
        scoring,
        dataset=dataset,
        chain=chain,
        min_identity=min_identity,
        tag=tag,
        note=note,
        store=store,
    )
    with read_store(record.writer.path) as connection:
        return _leaderboard(connection, datasets)


def ingest_and_score(
    path: Path,
    scoring: Scoring,
    *,
    command: str = "run",
    dataset: str | None = None,
    chain: str | None = None,
    min_identity: float | None = None,
    settle_seconds: float | None = None,
    tag: str | None = None,
    note: str | None = None,
    store: StorePath = None,
) -> tuple[Run, list[str]]:
    """Do one run, and return its record and its datasets.

    With `settle_seconds` the run is unattended: it leaves out files that changed more recently,
    and leaves the store untouched if there is nothing to do.
    """
    if not path.expanduser().exists():
        raise InputError(f"{path}: there is no such file or folder.")
    methods = scoring.choose()
    options = {"dataset": dataset, "chain": chain, "min_identity": min_identity}
    with tracked_run(
        store,
        command,
        inputs=[path],
        parameters=options | vars(scoring),
        tag=tag,
        note=note,
        record_idle=settle_seconds is None,
    ) as record:
        targets = ingest_path(
            record,
            path,
            dataset=dataset,
            chain=chain,
            min_identity=min_identity,
            settle_seconds=settle_seconds,
        )
        datasets = sorted(set(targets["dataset"]))
        score_store(record, scoring, methods, datasets)
    return record, datasets


def _leaderboard(connection: DuckDBPyConnection, datasets: Sequence[str]) -> pl.DataFrame:
    return fetch_frame(connection, "FROM method_summary").filter(pl.col("dataset").is_in(datasets))
