"""Finding the store, and opening it for reading. `writing` has the rest."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import duckdb
import polars as pl

from foldgauge_schemas.errors import OUT_OF_MEMORY, StoreError, is_interruption
from foldgauge_schemas.migrate import format_version
from foldgauge_schemas.older_store import show_as_current
from foldgauge_schemas.scripts import FORMAT_VERSION
from foldgauge_schemas.user_objects import literal

StorePath = str | os.PathLike[str] | None
OPEN_FILES_STAY = os.name == "nt"
"""Whether the system refuses to rename a file over one that is open."""

# Older DuckDB clients can open this storage version. A row holds a whole model, so row groups of
# the default size would take gigabytes, and reading one target would mean reading them all.
_WRITABLE = "STORAGE_VERSION 'v1.4.0', ROW_GROUP_SIZE 4096"


def store_path(path: StorePath = None) -> Path:
    """Return `path`, else `FOLDGAUGE_STORE`, else `foldgauge.duckdb`."""
    file = Path(path or os.environ.get("FOLDGAUGE_STORE") or "foldgauge.duckdb").expanduser()
    if file.is_dir():
        example = file / "foldgauge.duckdb"
        raise StoreError(f"{file} is a folder, but a store is a file, such as {example}.")
    if file.exists() and not file.stat().st_size:
        raise StoreError(f"{file} is empty, so it is no store. Delete it, or name another.")
    return file


def existing_store(path: StorePath = None) -> Path:
    """Return the store's file, refusing one that is not there."""
    file = store_path(path)
    if not file.exists():
        raise StoreError(
            f"There is no store at {file}. Make one with `foldgauge run PATH` or "
            "`foldgauge demo`, or name another with --store."
        )
    return file


def attach(path: Path, *, draft: Path | None = None) -> duckdb.DuckDBPyConnection:
    """Open the store's file as it is, read-only; or else its `draft`, for writing."""
    # Connecting by path would reuse this process's cached instance of a replaced file.
    config: dict[str, Any] = {"autoinstall_known_extensions": False, "temp_directory": ""}
    if draft:
        config |= {"memory_limit": "1GiB", "temp_directory": f"{draft}.spill"}
    connection = duckdb.connect(config=config)
    file, mode = literal(str((draft or path).absolute())), _WRITABLE if draft else "READ_ONLY"
    try:
        # In Jupyter without ipywidgets it is off already, and DuckDB refuses to set it.
        with suppress(duckdb.InvalidInputException):
            connection.execute("SET enable_progress_bar = false")
        connection.execute(f"ATTACH {file} AS store (TYPE duckdb, {mode}); USE store.main")
    except BaseException as error:
        connection.close()
        if isinstance(error, duckdb.Error) and not is_interruption(error):
            raise StoreError(_why_not_opened(path, error)) from None
        raise
    return connection


def _why_not_opened(path: Path, error: duckdb.Error) -> str:
    cause = " ".join(str(error).split())
    if isinstance(error, duckdb.OutOfMemoryException):
        return OUT_OF_MEMORY
    # DuckDB has no class of error for these two.
    if "Conflicting lock" in cause or "file handle conflict" in cause:
        return f"{path} is open for writing in another DuckDB connection. Close that one first."
    if "WAL checkpoint iteration" in cause:
        return f"{path}.wal belongs to an earlier state of the store. Move it away to go on."
    return f"{path} cannot be opened as a store: {cause}"


def open_published(path: Path) -> duckdb.DuckDBPyConnection:
    """Open the store read-only. An older one answers in the current format, and stays as it is."""
    connection = attach(path)
    try:
        if (version := format_version(connection, path)) < FORMAT_VERSION:
            show_as_current(connection, version)
    except BaseException:
        connection.close()
        raise
    return connection


@contextmanager
def read_store(
    path: StorePath = None, *, for_long: bool = False
) -> Iterator[duckdb.DuckDBPyConnection]:
    """Open the store as last published, read-only. This works while a run is writing.

    A reader that stays open `for_long` gets a copy, where it would otherwise hold up every writer.
    """
    file = existing_store(path)
    try:
        with ExitStack() as stack:
            if for_long and OPEN_FILES_STAY:
                folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="foldgauge-"))
                file = Path(shutil.copy(file, folder))
            yield stack.enter_context(open_published(file))
    except duckdb.OutOfMemoryException as error:
        raise StoreError(OUT_OF_MEMORY) from error


def fetch_frame(
    connection: duckdb.DuckDBPyConnection, query: str, *parameters: object
) -> pl.DataFrame:
    """Return the result of `query`, with `parameters` bound to its question marks."""
    frame: pl.DataFrame = connection.sql(query, params=list(parameters) or None).pl()
    return frame


def read_frame(path: StorePath, query: str, *parameters: object) -> pl.DataFrame:
    """Open the store for one query, as `fetch_frame` takes it."""
    with read_store(path) as connection:
        return fetch_frame(connection, query, *parameters)
