"""The record of a run: every command that writes to the store goes through `tracked_run`."""

import functools
import json
import platform
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from importlib.metadata import version

import duckdb
import polars as pl

from foldgauge_schemas.errors import StoreError, UsageError, is_interruption
from foldgauge_schemas.store import StorePath, fetch_frame
from foldgauge_schemas.writing import StoreWriter, write_store

_PACKAGES = ("foldgauge", "duckdb", "gemmi", "numba", "numpy", "dask")


@functools.cache
def _versions() -> dict[str, str]:
    return {name: version(name) for name in _PACKAGES} | {"python": platform.python_version()}


@dataclass
class Run:
    """A run in progress. Add to `touched` each dataset whose scores or truth it changes."""

    writer: StoreWriter
    number: int
    command: str
    inputs: Sequence[object]
    parameters: dict[str, object]
    tag: str | None
    note: str | None
    versions: dict[str, object]
    computed: Counter[str] = field(default_factory=Counter)
    timings: dict[str, float] = field(default_factory=dict)
    touched: set[str] = field(default_factory=set)
    started_at: datetime = field(default_factory=lambda: datetime.now(UTC))
    recorded: bool = False

    def query(self, sql: str, *parameters: object) -> pl.DataFrame:
        """Read the store as this run has changed it so far."""
        return fetch_frame(self.writer.connection, sql, *parameters)

    @contextmanager
    def step(self, name: str) -> Iterator[None]:
        """Time a step of the run."""
        start = time.perf_counter()
        yield
        self.timings[name] = round(self.timings.get(name, 0) + time.perf_counter() - start, 3)

    def evaluate(self) -> None:
        """Bring the leaderboards up to date."""
        if self.touched:
            from foldgauge.evaluation.snapshot import refresh

            with self.step("evaluate"):
                refresh(self.writer, self.number, sorted(self.touched))
            self.touched.clear()

    def publish(self, outcome: str = "running") -> None:
        """Show readers all that was done so far."""
        self.evaluate()
        row = {
            "run": self.number,
            "started_at": self.started_at.replace(tzinfo=None),
            "command": self.command,
            "tag": self.tag,
            "note": self.note,
            "duration": (datetime.now(UTC) - self.started_at).total_seconds(),
            "outcome": outcome,
        }
        for name in ("inputs", "versions", "parameters", "computed", "timings"):
            row[name] = json.dumps(getattr(self, name), default=str)
        self.writer.replace("run_records", pl.DataFrame([row]), ["run"])
        # This run holds the lock, so any other that still says it is running was killed.
        self.writer.edit().execute(
            "UPDATE run_records SET outcome = 'interrupted' WHERE outcome = 'running' AND run < ?",
            [self.number],
        )
        self.writer.publish()
        self.recorded = True


@contextmanager
def tracked_run(
    store: StorePath,
    command: str,
    *,
    inputs: Sequence[object] = (),
    parameters: Mapping[str, object] | None = None,
    tag: str | None = None,
    note: str | None = None,
    record_idle: bool = False,
) -> Iterator[Run]:
    """Open the store for writing, and record the run when it ends, however it ends.

    A run that changes nothing leaves the store untouched, unless `record_idle` is set.
    """
    with write_store(store) as writer:
        connection = writer.edit() if record_idle else writer.connection
        ((number,),) = connection.execute(
            "SELECT coalesce(max(run), 0) + 1 FROM run_records"
        ).fetchall()
        versions: dict[str, object] = dict(_versions())
        run = Run(writer, number, command, inputs, dict(parameters or {}), tag, note, versions)
        try:
            yield run
        except BaseException as error:
            writer.discard()
            run.touched.clear()
            stopped = is_interruption(error) or isinstance(error, SystemExit)
            if writer.path.exists() and not isinstance(error, UsageError):
                # The cause of the failure, such as a full disk, may stop this write too.
                with suppress(OSError, duckdb.Error, StoreError):
                    run.publish("interrupted" if stopped else f"failed: {error}")
            if stopped and isinstance(error, Exception):
                raise KeyboardInterrupt from error
            raise
        if writer.changed or run.recorded:
            run.publish("done")
