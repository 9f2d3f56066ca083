"""`foldgauge runs`."""

import logging

import polars as pl

from foldgauge.evaluation import history
from foldgauge.evaluation.reader import open_reader
from foldgauge.evaluation.study import resolve
from foldgauge.output.report.findings.runs import changes
from foldgauge_schemas.errors import UsageError
from foldgauge_schemas.store import StorePath


def runs(
    run: int | str | None = None,
    later: int | str | None = None,
    *,
    by_target: bool = False,
    dataset: str | None = None,
    store: StorePath = None,
) -> pl.DataFrame:
    """List the runs, read the leaderboard that one left, or compare two.

    Parameters
    ----------
    run, later : int or str, optional
        A run's number, or a tag, which means the latest run that has it.
    by_target : bool
        In a comparison, give a row for each method and target that changed.

    Returns
    -------
    DataFrame
        With no run, their records. With one, `method_summary` as it stood when that run ended.
        With two, how each method's rank and measures changed from the first to the second.
    """
    if by_target and later is None:
        raise UsageError("--by-target compares two runs: foldgauge runs FIRST SECOND --by-target")
    with open_reader(store) as source:
        if dataset is not None:
            judged = source.query("SELECT DISTINCT dataset FROM evaluations")["dataset"].to_list()
            dataset = resolve("dataset", dataset, judged)
        if run is None:
            return history.list_runs(source)
        first = history.find_run(source, run)
        if later is None:
            return history.leaderboard_at(source, first, dataset)
        compare = history.target_changes if by_target else history.method_changes
        second = history.find_run(source, later)
        logging.getLogger("foldgauge").info("%s", changes(source, first, second, dataset))
        return compare(source, first, second, dataset)
