"""Versions of methods by name: `compact@2`, or `compact@TAG` for the one that a tagged run left."""

import functools
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

from duckdb import DuckDBPyConnection

from foldgauge_schemas.errors import UsageError
from foldgauge_schemas.imported import IMPORTED
from foldgauge_schemas.scripts import own_tables
from foldgauge_schemas.user_objects import literal

EARLIER = "earlier_"
"""Starts the name of the table that holds another's rows for versions that are not current."""

_NAME = re.compile(r"(.+)@([^@\[\]]+)")
_VERSIONS = f"""
SELECT method, version_number, bool_or(tagged BETWEEN from_run AND coalesce(until_run - 1, tagged))
FROM version_spans, (SELECT max(run) AS tagged FROM run_records WHERE tag = $2)
WHERE lower($1) IN (lower(method), lower(replace(method, '{IMPORTED}', '')))
GROUP BY method, version_number ORDER BY lower(method) = lower($1), max(from_run)
"""


@dataclass(frozen=True)
class Version:
    """One version of a method, and the name that it was asked for by."""

    name: str
    method: str
    number: int


@functools.cache
def versioned_tables() -> list[str]:
    """Return the tables of results of which earlier versions are kept."""
    return sorted(name.removeprefix(EARLIER) for name in own_tables() if name.startswith(EARLIER))


def names_a_version(name: str) -> bool:
    return _NAME.fullmatch(name.strip()) is not None


def versions_among(connection: DuckDBPyConnection, names: Iterable[str]) -> list[str]:
    """Return those of `names` that mean a version. An imported method's own name may hold `@`."""
    if not (likely := list(filter(names_a_version, names))):
        return []
    rows = connection.execute("SELECT lower(method) FROM method_records").fetchall()
    taken = {method.removeprefix(IMPORTED) for (method,) in rows}
    return [name for name in likely if name.lower().removeprefix(IMPORTED) not in taken]


def find_version(connection: DuckDBPyConnection, name: str) -> Version:
    """Return the version that `METHOD@NUMBER` or `METHOD@TAG` means."""
    parts = _NAME.fullmatch(name.strip())
    assert parts, name
    rows = connection.execute(_VERSIONS, parts.groups()).fetchall()
    by_number = [row for row in rows if str(row[1]) == parts[2]]
    if found := by_number or [row for row in rows if row[2]]:
        return Version(f"{found[-1][0]}@{parts[2]}", *found[-1][:2])
    kept = ", ".join(f"{method}@{number}" for method, number, _ in sorted(rows))
    hint = f"The store keeps {kept}." if kept else "`foldgauge methods --versions` lists them."
    raise UsageError(f"There is no version {name!r}. {hint}")


def with_versions(connection: DuckDBPyConnection, names: Iterable[str]) -> DuckDBPyConnection:
    """Return another connection to the same state of the store, in which `names` are methods."""
    ((search_path,),) = connection.execute("SELECT current_setting('search_path')").fetchall()
    other = connection.cursor()
    other.execute(f"SET search_path = {literal(search_path)}")
    _show(other, [find_version(connection, name) for name in versions_among(connection, names)])
    return other


def show_quoted_versions(connection: DuckDBPyConnection, query: str) -> None:
    """Make a method of each version that a query names, as in `method = 'compact@2'`."""
    versions = []
    for text in versions_among(connection, re.findall(r"'([^']*)'", query)):
        with suppress(UsageError):  # It is some other text.
            versions.append(find_version(connection, text))
    _show(connection, versions)


def _show(connection: DuckDBPyConnection, versions: Iterable[Version]) -> None:
    """Make each version a method under its name, in all tables and views, for this connection.

    A temporary view hides a table of its name, even from the store's own views.
    """
    rows = ", ".join(f"({literal(v.name)}, {literal(v.method)}, {v.number})" for v in set(versions))
    if not rows:
        return
    asked = f"(VALUES {rows}) AS asked(name, method, version_number) USING (method, version_number)"
    query = "SELECT table_name FROM information_schema.tables WHERE table_catalog = 'memory'"
    in_memory = {name for (name,) in connection.execute(query).fetchall()}  # Of an older store.
    for table in (*versioned_tables(), "method_records"):
        stored = f"{'memory' if table in in_memory else 'store'}.main.{table}"
        current = "version_spans USING (dataset, method) WHERE until_run IS NULL"
        kept = f"(FROM {EARLIER}{table} UNION ALL BY NAME FROM {stored} JOIN {current})"
        names = [column for column, *_ in connection.execute(f"DESCRIBE {stored}").fetchall()]
        columns = ", ".join("asked.name" if name == "method" else name for name in names)
        connection.execute(
            f"CREATE TEMP VIEW {table} AS FROM {stored} UNION ALL SELECT {columns} "
            f"FROM {'version_records' if table == 'method_records' else kept} JOIN {asked}"
        )
