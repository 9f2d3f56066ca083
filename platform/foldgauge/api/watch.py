"""`foldgauge watch`."""

import logging
import os
import threading
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

import polars as pl

from foldgauge.api.fetch import fetch as fetch_round
from foldgauge.api.run import ingest_and_score
from foldgauge.options import Reading, Scoring, with_shared_options
from foldgauge.pipeline.requests import methods_of
from foldgauge.pipeline.watching import Watcher, parse_interval
from foldgauge.store.runs import Run
from foldgauge_schemas.errors import FoldgaugeError, InputError, UsageError
from foldgauge_schemas.store import StorePath, read_frame, store_path

_FETCH_INTERVAL = "6h"
_KEPT_CYCLES = 10_000


@with_shared_options
def watch(
    path: str | os.PathLike[str],
    *,
    every: str | float | None = None,
    once: bool = False,
    settle: float = 5,
    fetch: str | None = None,
    targets: Sequence[str] | None = None,
    include: Sequence[str] | None = None,
    base_url: str | None = None,
    dataset: str | None = None,
    scoring: Scoring,
    reading: Reading,
    stop: threading.Event | None = None,
    store: StorePath = None,
) -> pl.DataFrame:
    """Ingest and score what lands under `path`, in cycles. A failed cycle does not end the watch.

    Parameters
    ----------
    every
        Do a cycle at this interval, such as '6h', instead of when files change.
    once
        Do one cycle and return.
    settle
        The seconds for which a file must stay unchanged before it is read.
    fetch, targets, include, base_url
        Start each cycle by mirroring this round into `path`; by default every six hours.
    stop
        Set it, from another thread, to return after the cycle in progress.

    Returns
    -------
    DataFrame
        For each cycle: `started_at`, `duration`, `outcome` (done, idle or failed) and `detail`.
    """
    folder = Path(path).expanduser().absolute()
    if every is None and fetch:
        every = _FETCH_INTERVAL
    interval = None if every is None else parse_interval(every)
    if not fetch and (targets or include or base_url):
        raise UsageError("--targets, --include and --base-url go with --fetch ROUND.")
    if not fetch and not folder.exists():
        raise InputError(f"{folder}: there is no such file or folder.")
    methods_of(scoring)  # Refuses a wrong name before the watch begins.
    watcher = Watcher(folder, store_path(store), settle, stop or threading.Event())

    def work() -> str:
        trouble = None
        with _held_messages() as not_found:
            try:
                if fetch:
                    fetch_round(
                        fetch, to=folder, targets=targets, include=include, base_url=base_url
                    )
            except UsageError:
                raise
            except FoldgaugeError as error:
                trouble = error  # What did arrive is still scored.
        with _held_messages() as warnings:
            unsettled = watcher.wait_until_quiet()
            run, _ = ingest_and_score(
                folder,
                scoring,
                command="watch",
                dataset=dataset,
                reading=reading,
                settle_seconds=settle,
                store=store,
            )
        said = [*_changes(run, store), *warnings]
        said += [f"{unsettled} files are still being written"] if unsettled else []
        said += not_found if said else []  # What the site still lacks is no news.
        if trouble:
            raise FoldgaugeError("; ".join([str(trouble), *said]))
        return "; ".join(said)

    cycles = watcher.cycles(work, interval)
    done = deque(islice(cycles, 1 if once else None), _KEPT_CYCLES)
    return pl.DataFrame([vars(cycle) for cycle in done])


def _changes(run: Run, store: StorePath) -> Iterator[str]:
    if run.recorded:
        counts = ", ".join(f"{count:,} {what}" for what, count in run.computed.items() if count)
        yield f"run {run.number}: {counts or 'no new scores'}"
        if rejected := read_frame(store, "SELECT count(*) FROM rejected_files").item():
            yield f"{rejected} files are set aside (see the view rejected_files)"


@contextmanager
def _held_messages() -> Iterator[list[str]]:
    """Keep this thread's warnings for the cycle's one line, and drop its chatter."""
    warnings: list[str] = []
    thread = threading.get_ident()

    def passes(record: logging.LogRecord) -> bool:
        if record.thread == thread and record.levelno >= logging.WARNING:
            warnings.append(record.getMessage())
        return record.thread != thread

    logging.getLogger("foldgauge").addFilter(passes)
    try:
        yield warnings
    finally:
        logging.getLogger("foldgauge").removeFilter(passes)
