"""The record of a run, and the store as that run sees it."""

import functools
import json
import platform
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Concatenate, ParamSpec, TypeVar

import duckdb
import polars as pl

from foldgauge.store.leaderboards import Judge, save_leaderboards
from foldgauge_schemas.errors import StoreError, UsageError, is_interruption
from foldgauge_schemas.store import StorePath, fetch_frame
from foldgauge_schemas.writing import StoreWriter, write_store

_PACKAGES = ("foldgauge", "duckdb", "gemmi", "numba", "numpy", "dask")
_Arguments = ParamSpec("_Arguments")
_Value = TypeVar("_Value")


@functools.cache
def _versions() -> dict[str, str]:
    return {name: version(name) for name in _PACKAGES} | {"python": platform.python_version()}


@dataclass
class Run:
    """A run in progress. Add to `touched` each dataset whose scores or truth it changes.

    Only `foldgauge.store` uses `writer`. Others read with `query` and `read`.
    """

    writer: StoreWriter
    judge: Judge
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

    def read(
        self,
        reader: Callable[Concatenate[duckdb.DuckDBPyConnection, _Arguments], _Value],
        *args: _Arguments.args,
        **kwargs: _Arguments.kwargs,
    ) -> _Value:
        """Call a reading function that takes a connection first."""
        return reader(self.writer.connection, *args, **kwargs)

    @contextmanager
    def step(self, name: str) -> Iterator[None]:
        """Time a step of the run."""
        start = time.perf_counter()
        yield
        self.timings[name] = round(self.timings.get(name, 0) + time.perf_counter() - start, 3)

    def evaluate(self) -> None:
        """Bring the leaderboards up to date."""
        if self.touched:
            with self.step("evaluate"):
                for dataset in sorted(self.touched):
                    boards = self.read(self.judge, dataset)
                    save_leaderboards(self.writer, self.number, dataset, boards)
            self.touched.clear()

    def publish_so_far(self) -> None:
        """Publish, and make the draft in which the run goes on."""
        self.publish("running")
        self.writer.edit()

    def publish(self, outcome: str) -> None:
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
        self.writer.publish(merge=outcome != "running")
        self.recorded = True


@contextmanager
def open_run(
    store: StorePath,
    command: str,
    *,
    judge: Judge,
    inputs: Sequence[object] = (),
    parameters: Mapping[str, object] | None = None,
    tag: str | None = None,
    note: str | None = None,
) -> Iterator[Run]:
    """Open the store for writing, and record the run when it ends, however it ends.

    A run that changes nothing, or fails before it does, leaves the store untouched. With a `tag`
    or a `note`, one that succeeds is always recorded. `judge` brings the leaderboards up to date.
    """
    with write_store(store) as writer:
        ((number, was_killed),) = writer.connection.execute(
            "SELECT coalesce(max(run), 0) + 1, bool_or(outcome = 'running') FROM run_records"
        ).fetchall()
        versions: dict[str, object] = dict(_versions())
        run = Run(
            writer, judge, number, command, inputs, dict(parameters or {}), tag, note, versions
        )
        try:
            yield run
        except BaseException as error:
            run.touched.clear()
            stopped = is_interruption(error) or isinstance(error, SystemExit)
            has_begun = writer.changed or run.recorded
            if has_begun and writer.path.exists() and not isinstance(error, UsageError):
                # The cause of the failure, such as a full disk, may stop this write too.
                with suppress(OSError, duckdb.Error, StoreError):
                    writer.roll_back()
                    run.publish("interrupted" if stopped else f"failed: {error}")
            if stopped and isinstance(error, Exception):
                raise KeyboardInterrupt from error
            raise
        if writer.changed or run.recorded or tag or note or was_killed:
            run.publish("done")
