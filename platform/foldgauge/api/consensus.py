"""`foldgauge consensus`."""

import re
from collections.abc import Sequence

import polars as pl

from foldgauge.evaluation.study import resolve
from foldgauge.names import listed, with_variants
from foldgauge.output.report.presenting import without_idle_columns
from foldgauge.pipeline.runs import tracked_run
from foldgauge.selection.consensus import RULES
from foldgauge.store.user_consensus import PREFIX, define_consensus, remove_consensus
from foldgauge_schemas.errors import UsageError
from foldgauge_schemas.store import StorePath, read_frame, read_store
from foldgauge_schemas.versions import find_version, versions_among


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
        unless another method has that name. `compact@2` is that version for good, and
        `compact[*]` each variant that there is now.
    rule : {"average-rank", "mean-score", "mean-z"}

    Returns
    -------
    DataFrame
        The leaderboard of the consensus and its members. With no `name`, or with `remove`,
        the definitions that the store has.
    """
    known = read_frame(store, "SELECT method FROM methods")["method"].to_list()
    if name is None:
        if methods or remove:
            raise UsageError("Name the consensus: foldgauge consensus NAME --methods A,B")
        return _definitions(store)
    method = PREFIX + name.removeprefix(PREFIX)
    if remove:
        with tracked_run(store, "consensus", parameters={"remove": method}) as run:
            remove_consensus(run, method)
        return _definitions(store)

    if not re.fullmatch(r"[\w.+-]+", method.removeprefix(PREFIX)):
        raise UsageError(f"{name!r} cannot name a method. Use letters, digits and . + - _")
    if rule not in RULES:
        raise UsageError(f"There is no rule {rule!r}. Choose from {', '.join(RULES)}.")
    members = _members(with_variants(listed(methods or ()), known), known, store)
    if len(members) < 2:
        raise UsageError("A consensus needs two methods or more: --methods A,B")
    parameters = {"method": method, "members": members, "rule": rule}
    with tracked_run(store, "consensus", parameters=parameters) as run:
        define_consensus(run, method, members, rule)
    query = "FROM method_summary WHERE method IN ? ORDER BY dataset, pool, rank"
    return without_idle_columns(read_frame(store, query, [method, *members]))


def _members(names: Sequence[str], known: Sequence[str], store: StorePath) -> list[str]:
    """Return the methods that were meant. A version goes by its number, since a tag can move."""
    with read_store(store) as connection:
        versions = {n: find_version(connection, n) for n in versions_among(connection, names)}
    numbered = {name: f"{version.method}@{version.number}" for name, version in versions.items()}
    return list(dict.fromkeys(numbered.get(n) or resolve("method", n, known) for n in names))


def _definitions(store: StorePath) -> pl.DataFrame:
    query = "SELECT method, rule, array_to_string(members, ',') AS members FROM user_consensus"
    return read_frame(store, query).sort("method")
