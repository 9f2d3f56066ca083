"""`foldgauge consensus`."""

import re
from collections.abc import Sequence

import polars as pl

from foldgauge.evaluation.study import resolve
from foldgauge.output.report.presenting import without_idle_columns
from foldgauge.selection.consensus import RULES
from foldgauge.store.runs import Run, tracked_run
from foldgauge.store.user_consensus import PREFIX, ordered_definitions, refresh_consensus
from foldgauge_schemas.errors import UsageError
from foldgauge_schemas.store import StorePath, fetch_frame, read_store


def consensus(
    name: str | None = None,
    methods: Sequence[str] | None = None,
    *,
    rule: str = "average-rank",
    remove: bool = False,
    store: StorePath = None,
) -> pl.DataFrame:
    """Define, change or remove a consensus of your own, or list those that the store has.

    It becomes the method `consensus/NAME`, which `score` and `import_scores` keep up to date.
    A pool in which one of its members scored nothing is listed in the view `not_run`.

    Parameters
    ----------
    methods : sequence of str
        Two or more methods of the store. An imported one may be named without `imported/`,
        unless another method has that name.
    rule : {"average-rank", "mean-score", "mean-z"}

    Returns
    -------
    DataFrame
        The leaderboard of the consensus and its members. With no `name`, or with `remove`,
        the definitions that the store has.
    """
    with read_store(store) as connection:
        known = fetch_frame(connection, "SELECT method FROM methods")["method"].to_list()
    if name is None:
        if methods or remove:
            raise UsageError("Name the consensus: foldgauge consensus NAME --methods A,B")
        return _definitions(store)
    method = PREFIX + name.removeprefix(PREFIX)
    if remove:
        with tracked_run(store, "consensus", parameters={"remove": method}) as run:
            _remove(run, method)
        return _definitions(store)

    if not re.fullmatch(r"[\w.+-]+", method.removeprefix(PREFIX)):
        raise UsageError(f"{name!r} cannot name a method. Use letters, digits and . + - _")
    if rule not in RULES:
        raise UsageError(f"There is no rule {rule!r}. Choose from {', '.join(RULES)}.")
    members = list(dict.fromkeys(resolve("method", member, known) for member in methods or ()))
    if len(members) < 2:
        raise UsageError("A consensus needs two methods or more: --methods A,B")
    parameters = {"method": method, "members": members, "rule": rule}
    with tracked_run(store, "consensus", parameters=parameters) as run:
        _define(run, method, members, rule)
    with read_store(store) as connection:
        query = "FROM method_summary WHERE method IN ? ORDER BY dataset, pool, rank"
        return without_idle_columns(fetch_frame(connection, query, [method, *members]))


def _define(run: Run, method: str, members: Sequence[str], rule: str) -> None:
    if ordered_definitions(run.writer.connection).get(method) != (members, rule):
        definition = {"method": method, "members": members, "rule": rule}
        record = {
            "method": method,
            "title": f"Your consensus: {rule} of {', '.join(members)}",
            "kind": "combination",
            "origin": "own",
        }
        run.writer.replace("consensus_definitions", pl.DataFrame([definition]), ["method"])
        run.writer.replace("method_records", pl.DataFrame([record]), ["method"])
    refresh_consensus(run)
    query = "SELECT 1 FROM model_scores WHERE method = ? LIMIT 1"
    if fetch_frame(run.writer.connection, query, method).is_empty():
        raise UsageError(f"No pool was scored by all of {', '.join(members)}. Nothing was changed.")


def _remove(run: Run, method: str) -> None:
    definitions = ordered_definitions(run.writer.connection)
    if method not in definitions:
        raise UsageError(f"There is no {method}. `foldgauge consensus` lists those there are.")
    users = [other for other, (members, _) in definitions.items() if method in members]
    if users:
        raise UsageError(f"{method} is a member of {', '.join(users)}. Remove that first.")
    query = "SELECT DISTINCT dataset FROM predicted_scores WHERE method = ?"
    run.touched.update(fetch_frame(run.writer.connection, query, method)["dataset"])
    for table in ("consensus_definitions", "method_records", "predicted_scores"):
        run.writer.delete(table, pl.DataFrame({"method": [method]}))


def _definitions(store: StorePath) -> pl.DataFrame:
    with read_store(store) as connection:
        query = "SELECT method, rule, array_to_string(members, ',') AS members FROM user_consensus"
        return fetch_frame(connection, query).sort("method")
