"""Users' SQL, which may read the store and nothing else."""

import re
import threading
from collections.abc import Mapping

import duckdb
import polars as pl

from foldgauge_schemas.errors import StoreError
from foldgauge_schemas.store import StorePath, fetch_frame, read_store
from foldgauge_schemas.versions import show_quoted_versions

_READING = {"SELECT", "EXPLAIN", "PRAGMA", "CALL", "MULTI"}
_NOT_IN_POLARS = re.compile(r"\b(INTERVAL|VARIANT|UNION|BIT|BIGNUM|GEOMETRY|TIME WITH TIME ZONE)\b")


def run_query(
    query: str,
    store: StorePath = None,
    *,
    max_rows: int | None = None,
    max_seconds: float | None = None,
) -> pl.DataFrame:
    """Return the result of one read-only query, cut to `max_rows`."""
    with read_store(store) as connection:
        show_quoted_versions(connection, query)
        return confined_query(connection, query, max_rows=max_rows, max_seconds=max_seconds)


def confined_query(
    connection: duckdb.DuckDBPyConnection,
    query: str,
    *,
    max_rows: int | None = None,
    max_seconds: float | None = None,
    frames: Mapping[str, pl.DataFrame] | None = None,
) -> pl.DataFrame:
    """As `run_query`, on a read-only connection that from then on reaches no file.

    The query can also read `frames`, by their names.
    """
    if not fetch_frame(connection, "SELECT current_setting('lock_configuration')").item():
        connection.execute("SET enable_external_access = false; SET lock_configuration = true")
    for name, given in (frames or {}).items():
        connection.register(name, given.to_arrow())
    timer = threading.Timer(max_seconds or 0, connection.interrupt)
    if max_seconds is not None:
        timer.start()
    try:
        if any(s.type.name not in _READING for s in connection.extract_statements(query)):
            raise StoreError(
                "SQL here is read-only, so nothing was changed. Give one SELECT statement."
            )
        described = connection.execute("DESCRIBE FROM query(?)", [query]).fetchall()
        columns = ", ".join(
            f"#{place}::VARCHAR" if _NOT_IN_POLARS.search(kind) else f"#{place}"
            for place, (_, kind, *_) in enumerate(described, 1)
        )
        frame = fetch_frame(connection, f"SELECT {columns} FROM query(?) LIMIT ?", query, max_rows)
        frame.columns = [name for name, *_ in described]
        return frame
    except duckdb.InterruptException:
        raise StoreError(f"The query was stopped after {max_seconds} s.") from None
    except duckdb.OutOfMemoryException:
        raise
    except duckdb.Error as error:
        cause = re.split(r"\s*LINE 1: [^\n]*query\(\?\)", str(error))[0]
        raise StoreError(f"The query failed: {cause}") from None
    finally:
        timer.cancel()
