"""Writing the store. Only `foldgauge.store` imports this module.

DuckDB lets one process write or many read, never both. So the store is never written in place:
a writer takes a lock, changes a draft copy, and renames that over the original.
"""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import duckdb
import filelock
import polars as pl

from foldgauge_schemas.draft import Draft
from foldgauge_schemas.errors import OUT_OF_MEMORY, StoreError
from foldgauge_schemas.migrate import check_views, format_version, migrate
from foldgauge_schemas.scripts import FORMAT_VERSION, own_tables
from foldgauge_schemas.store import StorePath, attach, open_published, store_path
from foldgauge_schemas.user_objects import literal

log = logging.getLogger("foldgauge")
_LEAST_WASTE, _WASTED_SHARE = 16 << 20, 1 / 3


class StoreWriter:
    """The one writer of a store. Nothing it does is seen by others until `publish`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._draft = Draft(path)
        self._published: duckdb.DuckDBPyConnection | None = None
        self._editing: duckdb.DuckDBPyConnection | None = None
        self._is_migrated = self._is_scattered = False
        self._first_size = path.stat().st_size if path.exists() else 0
        self._unused_size = 0
        self.discard()

    @property
    def changed(self) -> bool:
        """Whether there is a draft to publish."""
        return self._editing is not None

    @property
    def connection(self) -> duckdb.DuckDBPyConnection:
        """A connection for reading, which sees this writer's changes. Do not keep it."""
        if self._editing or not self.path.exists():
            return self.edit()
        self._published = self._published or open_published(self.path)
        return self._published

    def edit(self) -> duckdb.DuckDBPyConnection:
        """Return a connection for writing. The first call after a publish copies the store.

        So call it only once something is sure to change. An older store's copy is migrated.
        """
        if self._editing is None:
            self.discard()
            version = 0
            if self.path.exists():
                with attach(self.path) as original:
                    version = format_version(original, self.path)
                    self._draft.copy_store()
                # While this is open, DuckDB lets no user start a change that the draft would lack.
                self._published = attach(self.path)
            draft = attach(self.path, draft=self._draft.path)
            try:
                if version < FORMAT_VERSION:
                    migrate(draft, version)
                # One transaction to the publish, so that large writes skip the write-ahead log.
                self._editing = draft.begin()
            except BaseException:
                draft.close()
                raise
            self._is_migrated = 0 < version < FORMAT_VERSION
        return self._editing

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
        connection.register("given_rows", rows.to_arrow(compat_level=pl.CompatLevel.newest()))
        connection.execute(statement)
        connection.unregister("given_rows")

    def publish(self, *, merge: bool = True) -> None:
        """Make the changes so far visible, all at once and durably.

        To `merge` new rows with earlier ones is to write those again, and leave their blocks
        unused. So a command that publishes many times does not, and the store is compacted later.
        """
        if self._editing is None:
            return
        self._is_scattered |= not merge
        if self._is_scattered:
            self._editing.execute("SET max_vacuum_tasks = 0")
        self._editing.commit()
        self._editing.execute("CHECKPOINT store")
        query = "SELECT free_blocks * block_size FROM pragma_database_size() WHERE free_blocks > 0"
        self._unused_size = sum(size for (size,) in self._editing.execute(query).fetchall())
        self._close()
        if self._is_migrated:
            with attach(self._draft.path) as written:
                check_views(written)
        if self.path.exists():
            attach(self.path).close()  # Fails if a user's own connection is writing to it.
        self._draft.replace_store()

    def compact(self) -> None:
        """Write the published rows anew with no gaps, if this writer left enough to repay it."""
        size = self.path.stat().st_size if self.path.exists() else 0
        waste = self._unused_size + self._is_scattered * (size - self._first_size)
        if waste < max(_LEAST_WASTE, size * _WASTED_SHARE):
            return
        # Emptying a copy, unlike filling a new file, keeps all that the user added to the store.
        connection, tables = self.edit(), sorted(own_tables())
        connection.execute("".join(f"TRUNCATE {table};" for table in tables))
        connection.commit()
        connection.execute(f"CHECKPOINT store; ATTACH {literal(str(self.path))} AS old (READ_ONLY)")
        connection.begin()
        for table in tables:
            connection.execute(f"INSERT INTO {table} FROM old.main.{table}")
        self.publish(merge=False)

    def roll_back(self) -> None:
        """Undo what was not published, but keep the draft, so that a next change copies nothing."""
        if self._editing is not None:
            self._editing.rollback()
            self._editing.begin()

    def discard(self) -> None:
        """Drop what was not published, and any draft that a killed writer left."""
        self._close()
        self._draft.remove()

    def _close(self) -> None:
        connections = self._editing, self._published
        self._editing = self._published = None
        for connection in filter(None, connections):
            connection.close()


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
            with suppress(OSError, duckdb.Error, StoreError):  # All is safe; it only stays larger.
                writer.compact()
        finally:
            writer.discard()
    except duckdb.OutOfMemoryException as error:
        raise StoreError(f"{OUT_OF_MEMORY} {file} keeps what it last held.") from error
    except (OSError, duckdb.IOException, duckdb.TransactionException, duckdb.FatalException) as e:
        raise StoreError(f"Could not write {file}: {e}. It keeps what it last held.") from e
    finally:
        lock.release()
