"""`foldgauge runs`."""

import logging

import polars as pl

from foldgauge.evaluation import changes, history
from foldgauge.evaluation.choosing import check_choice
from foldgauge.evaluation.measures import INTERFACE_FIGURES, PER_TARGET
from foldgauge.evaluation.reader import NotAvailable, open_reader
from foldgauge.evaluation.study import resolve
from foldgauge.options import Choice, with_shared_options
from foldgauge.output.report.findings import runs as findings
from foldgauge_schemas.errors import UsageError
from foldgauge_schemas.store import StorePath


@with_shared_options
def runs(
    run: int | str | None = None,
    later: int | str | None = None,
    *more: int | str,
    by_target: bool = False,
    measure: str | None = None,
    dataset: str | None = None,
    own: bool = False,
    choice: Choice,
    store: StorePath = None,
) -> pl.DataFrame:
    """List the runs, read the leaderboard that one left, or test later ones against it.

    Parameters
    ----------
    run, later, *more : int or str, optional
        A run's number, or a tag, which means the latest run that has it.
    by_target : bool
        In a comparison, give a row for each method and target that changed.
    measure : str, optional
        What a comparison tests. Default: "pearson". For the interfaces of complexes,
        "interface_pearson" or "interface_loss".
    own : bool
        Judge each method on all that it scored, however little.

    Returns
    -------
    DataFrame
        With no run, their records. With one, `method_summary` as it stood when that run ended.
        With more, a row for each method and later `run`: how its rank and measures changed, and the
        `difference` in `measure` with its 95% interval and paired `p`.

    Examples
    --------
    >>> _ = foldgauge.run("my_targets", methods=["pcons"], tag="usual")
    >>> _ = foldgauge.score(methods=["pcons[d0=5]"], tag="wide")
    >>> foldgauge.runs("usual", "wide")["method", "against", "paired_targets"].row(0)
    ('pcons[d0=5]', 'pcons', 2)
    """
    if later is None and (by_target or measure):
        option = "--by-target" if by_target else "--measure"
        raise UsageError(f"{option} is for comparing runs: foldgauge runs FIRST SECOND {option}")
    if run is None and (own or choice != Choice()):
        raise UsageError("A choice of targets is for a run's figures. Name a run or two.")
    measure = resolve("measure", measure or "pearson", [*PER_TARGET, *INTERFACE_FIGURES])
    with open_reader(store) as source:
        if dataset is not None:
            judged = source.query("SELECT DISTINCT dataset FROM evaluations")["dataset"].to_list()
            dataset = resolve("dataset", dataset, judged)
        if run is None:
            return history.list_runs(source)
        names = [run] if later is None else [run, later, *more]
        first, *others = (history.find_run(source, name) for name in names)
        datasets = [name for name in source.pools() if dataset in (None, name)]
        past = history.Past(source, dataset, check_choice(source, datasets, choice), own)
        if choice != Choice() and not any(past.targets(n).height for n in (first, *others)):
            raise NotAvailable("These runs judged no target that meets the choice.")
        if not others:
            board, columns = past.leaderboard(first), source.query("FROM method_summary LIMIT 0")
            return board.select(name for name in columns.columns if name in board)
        others = list(dict.fromkeys(others))
        tests = changes.method_changes(past, first, others, measure)
        for other in others:
            logging.getLogger("foldgauge").info("%s", findings.changes(past, first, other, tests))
        return changes.target_changes(past, first, others, measure) if by_target else tests
