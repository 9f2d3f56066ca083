"""When to do a cycle: once files have stopped changing, or on a schedule.

The folder is polled, because network file systems send no notice of what other machines write.
"""

import logging
import os
import re
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from foldgauge.store.imports.rounds import round_files
from foldgauge_ingest.targets.catalogue import Item
from foldgauge_ingest.targets.reader import files_to_read
from foldgauge_schemas.errors import FoldgaugeError, UsageError

log = logging.getLogger("foldgauge")

POLL_SECONDS = 1.0
RETRY_SECONDS = 60.0
_POLL_SHARE = 0.03  # Of one core, however many files there are.
_LONGEST_WAIT = 12  # In settling times. A folder that is never quiet must not hold up the rest.
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400}

Listing = dict[Path, tuple[int, float]]


@dataclass(frozen=True)
class Cycle:
    """How one cycle went. `outcome` is done, idle or failed."""

    started_at: datetime
    duration: float
    outcome: str
    detail: str


def parse_interval(text: str | float) -> float:
    """Return the seconds in 90, '90s', '15m', '6h', '1d' or '1h30m'."""
    spelt = str(text).lower().replace(" ", "")
    piece = r"([0-9]+(?:\.[0-9]+)?)(?:([smhd])(?:(?:ec|in|r|our|ay)s?)?|$)"
    seconds = sum(float(n) * _SECONDS[unit or "s"] for n, unit in re.findall(piece, spelt))
    if not re.fullmatch(f"(?:{piece})+", spelt) or not 0 < seconds <= 366 * _SECONDS["d"]:
        raise UsageError(f"'{text}' is not an interval of up to a year, such as 90s, 15m or 6h.")
    return float(seconds)


@dataclass
class Watcher:
    """Watches `path`. `store` is left out, as writing to it must not start another cycle."""

    path: Path
    store: Path
    settle: float
    stop: threading.Event

    def __post_init__(self) -> None:
        self._seen: Listing = {}
        self._pause = POLL_SECONDS

    def cycles(self, work: Callable[[], str], every: float | None) -> Iterator[Cycle]:
        """Do `work` now and whenever it is due. It returns what it did, if anything."""
        failures = 0
        while not self.stop.is_set():
            start = time.monotonic()
            cycle = _attempt(work)
            yield cycle
            failures = failures + 1 if cycle.outcome == "failed" else 0
            retry = RETRY_SECONDS * 2 ** min(failures - 1, 6) if failures else float("inf")
            due = min(start + (every or float("inf")), time.monotonic() + retry)
            while (left := due - time.monotonic()) > 0:
                if self.stop.wait(min(left, self._pause)):
                    return
                if every is None and self._listing() != self._seen:
                    break

    def wait_until_quiet(self) -> int:
        """Wait for copying to end, and return how many files it has still not ended for."""
        deadline = time.monotonic() + _LONGEST_WAIT * self.settle
        while True:
            listing, now = self._listing(), time.time()
            ages = {file: now - changed for file, (_, changed) in listing.items()}
            young = {file: age for file, age in ages.items() if 0 <= age < self.settle}
            self._seen = {file: seen for file, seen in listing.items() if file not in young}
            if not young or time.monotonic() > deadline:
                return len(young)
            if self.stop.wait(self.settle - min(young.values())):
                return len(young)

    def _listing(self) -> Listing:
        """Return the size of each file that a cycle would read, and when it last changed."""
        start, listing = time.perf_counter(), {}
        store = str(self.store.absolute())
        with suppress(FoldgaugeError, OSError):
            found = files_to_read([self.path])
            files = [file for _, file, parts in found if Item("", parts).role != "side"]
            for file in files + [file for _, file in round_files(self.path)]:
                with suppress(OSError):
                    status = file.stat()
                    if not (str(file) + ".").startswith(store + ".") and not _is_our_log(status):
                        listing[file] = status.st_size, status.st_ctime
        self._pause = max(POLL_SECONDS, (time.perf_counter() - start) / _POLL_SHARE)
        return listing


def _is_our_log(status: os.stat_result) -> bool:
    with suppress(OSError):
        return os.path.samestat(status, os.fstat(2))
    return False


def _attempt(work: Callable[[], str]) -> Cycle:
    """Do one cycle and log one line. Only a wrong option ends the watch: it cannot mend itself."""
    started_at, start = datetime.now().astimezone(), time.monotonic()
    try:
        detail = work()
        outcome = "done" if detail else "idle"
    except UsageError:
        raise
    except Exception as error:
        log.debug("The cycle failed.", exc_info=True)
        expected = isinstance(error, FoldgaugeError | OSError)
        outcome, detail = "failed", str(error) if expected else repr(error)
    cycle = Cycle(started_at, time.monotonic() - start, outcome, " ".join(detail.split()))
    log.log(
        logging.ERROR if outcome == "failed" else logging.INFO,
        "%s %s in %.1f s: %s",
        started_at.isoformat(timespec="seconds"),
        outcome,
        cycle.duration,
        cycle.detail or "nothing new",
    )
    return cycle
