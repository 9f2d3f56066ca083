"""Writing the store."""

import logging
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import duckdb
import filelock
import polars as pl

from foldgauge_schemas.errors import StoreError
from foldgauge_schemas.migrate import FORMAT_VERSION, format_version, migrate
from foldgauge_schemas.store import _DRAFT, StorePath, _attach, store_path

log = logging.getLogger("foldgauge")


class StoreWriter:
    """The one writer of a store. Nothing it does is seen by others until `publish`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._draft = path.with_name(path.name + _DRAFT)
        self._connection: duckdb.DuckDBPyConnection | None = None
        self.changed = False
        self.discard()

    @property
    def connection(self) -> duckdb.DuckDBPyConnection:
        """A connection for reading, which sees this writer's changes. Do not keep it."""
        if self._connection is None and self.path.exists():
            self._connection = _attach(self.path, writable=False)
            if format_version(self._connection, self.path) < FORMAT_VERSION:
                return self.edit()
        return self._connection or self.edit()

    def edit(self) -> duckdb.DuckDBPyConnection:
        """Return a connection for writing. The first call after a publish copies the store."""
        if self._connection is None or not self.changed:
            self.discard()
            if existed := self.path.exists():
                shutil.copy(self.path, self._draft)
            self._connection = _attach(self._draft, writable=True)
            migrate(self._connection, format_version(self._connection, self.path) if existed else 0)
            # One transaction to the publish, so that large writes skip the write-ahead log.
            self._connection.begin()
            self.changed = True
        return self._connection

    def append(self, table: str, rows: pl.DataFrame) -> None:
        """Add `rows` to `table`, matching columns by name."""
        if rows.height:
            self._execute_with(rows, f"INSERT INTO {table} BY NAME FROM given_rows")

    def delete(self, table: str, keys: pl.DataFrame) -> None:
        """Delete the rows of `table` that equal a row of `keys` in all its columns."""
        if keys.height:
            equal = " AND ".join(f'old."{name}" = given_rows."{name}"' for name in keys.columns)
            statement = f"DELETE FROM {table} AS old USING given_rows WHERE {equal}"
            self._execute_with(keys.unique(), statement)

    def replace(self, table: str, rows: pl.DataFrame, keys: Sequence[str]) -> None:
        """Add `rows` in place of those with the same `keys`."""
        if rows.height:
            self.delete(table, rows.select(keys))
            self.append(table, rows)

    def _execute_with(self, rows: pl.DataFrame, statement: str) -> None:
        connection = self.edit()
        connection.register("given_rows", rows.to_arrow())
        connection.execute(statement)
        connection.unregister("given_rows")

    def publish(self) -> None:
        """Make the changes so far visible, all at once and durably."""
        if self._connection is None or not self.changed:
            return
        self._connection.commit()
        self._connection.execute("CHECKPOINT store")
        self._close()
        self._draft.replace(self.path)

    def discard(self) -> None:
        """Drop what was not published, and any draft that a killed writer left."""
        self._close()
        for suffix in ("", ".wal", ".wal.checkpoint", ".wal.recovery"):
            self._draft.with_name(self._draft.name + suffix).unlink(missing_ok=True)
        shutil.rmtree(f"{self._draft}.spill", ignore_errors=True)

    def _close(self) -> None:
        if self._connection is not None:
            self._connection.close()
        self._connection, self.changed = None, False


@contextmanager
def write_store(path: StorePath = None) -> Iterator[StoreWriter]:
    """Lock the store, making it if need be, and publish on leaving without an error."""
    file = store_path(path).resolve()
    lock = filelock.FileLock(file.with_name(file.name + ".lock"))
    try:
        try:
            lock.acquire(blocking=False)
        except filelock.Timeout:
            log.warning("Waiting for another foldgauge that is writing to %s", file)
            lock.acquire()
        writer = StoreWriter(file)
        try:
            yield writer
            writer.publish()
        finally:
            writer.discard()
    except (OSError, duckdb.IOException, duckdb.TransactionException, duckdb.FatalException) as e:
        raise StoreError(f"Could not write {file}: {e}. It keeps what it last held.") from e
    finally:
        lock.release()
