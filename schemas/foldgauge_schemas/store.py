"""Opening and publishing the store.

DuckDB lets one process write or many read, never both. So the store is never written in place:
a writer takes a lock, changes a draft copy, and renames that over the original.
"""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb
import polars as pl

from foldgauge_schemas.errors import StoreError, is_interruption
from foldgauge_schemas.migrate import FORMAT_VERSION, format_version

StorePath = str | os.PathLike[str] | None
log = logging.getLogger("foldgauge")
_DRAFT = ".draft"

# Older DuckDB clients can open this storage version. A row holds a whole model, so row groups of
# the default size would take gigabytes, and reading one target would mean reading them all.
_WRITABLE = "STORAGE_VERSION 'v1.4.0', ROW_GROUP_SIZE 4096"


def store_path(path: StorePath = None) -> Path:
    """Return `path`, else `FOLDGAUGE_STORE`, else `foldgauge.duckdb`."""
    return Path(path or os.environ.get("FOLDGAUGE_STORE") or "foldgauge.duckdb").expanduser()


def existing_store(path: StorePath = None) -> Path:
    """Return the store's file, refusing one that is not there."""
    file = store_path(path)
    if not file.exists():
        raise StoreError(
            f"There is no store at {file}. Make one with `foldgauge run PATH` or "
            "`foldgauge demo`, or name another with --store."
        )
    return file


def _attach(path: Path, *, writable: bool) -> duckdb.DuckDBPyConnection:
    # Connecting by path would reuse this process's cached instance of a replaced file.
    config: dict[str, Any] = {"autoinstall_known_extensions": False, "temp_directory": ""}
    if writable:
        config |= {"memory_limit": "1GiB", "temp_directory": f"{path}.spill"}
    connection = duckdb.connect(config=config)
    quoted = "'" + str(path.absolute()).replace("'", "''") + "'"
    mode = _WRITABLE if writable else "READ_ONLY"
    try:
        connection.execute("SET enable_progress_bar = false")
        connection.execute(f"ATTACH {quoted} AS store (TYPE duckdb, {mode}); USE store")
    except BaseException as error:
        connection.close()
        if isinstance(error, duckdb.Error) and not is_interruption(error):
            raise StoreError(
                f"{str(path).removesuffix(_DRAFT)} cannot be opened as a store: {error}"
            ) from None
        raise
    return connection


def fetch_frame(
    connection: duckdb.DuckDBPyConnection, query: str, *parameters: object
) -> pl.DataFrame:
    """Return the result of `query`, with `parameters` bound to its question marks."""
    frame: pl.DataFrame = connection.sql(query, params=list(parameters) or None).pl()
    return frame


@contextmanager
def read_store(path: StorePath = None) -> Iterator[duckdb.DuckDBPyConnection]:
    """Open the store as last published, read-only. This works while a run is writing."""
    file = existing_store(path)
    with _attach(file, writable=False) as connection:
        if format_version(connection, file) == FORMAT_VERSION:
            yield connection
            return
    from foldgauge_schemas.writing import write_store

    with write_store(file) as writer:
        writer.edit()
    with _attach(file, writable=False) as connection:
        yield connection
