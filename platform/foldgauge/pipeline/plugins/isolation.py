"""Calling users' code in other processes, with a time limit."""

import os
import pickle
import signal
import subprocess
import sys
import threading
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from typing import Any
from uuid import uuid4

from foldgauge.methods.base import CannotScore, Pool, Subject, TryAgain
from foldgauge.methods.meter import Meter
from foldgauge.pipeline.plugins.child import Code

_START = "from foldgauge.pipeline.plugins.child import main; main()"
_START_SECONDS = 60  # For imports, on top of the limit.
_GIVE_UP_AFTER = 3
_idle_children: defaultdict[str, list["subprocess.Popen[bytes]"]] = defaultdict(list)
_running: set["subprocess.Popen[bytes]"] = set()
_hangs_in_a_row: Counter[str] = Counter()


def _kill(process: "subprocess.Popen[bytes]") -> None:
    with suppress(OSError):
        if hasattr(os, "killpg"):
            os.killpg(process.pid, signal.SIGKILL)
        process.kill()


def stop_children() -> None:
    """End every process that this one started for a user's method."""
    for process in [*_running]:
        _kill(process)
    for key in [*_idle_children]:
        for process in _idle_children.pop(key):
            _kill(process)
            process.communicate()


@dataclass(frozen=True)
class TimeLimit:
    """The seconds that a method may take for a model, in one run."""

    seconds: float
    token: str = field(default_factory=lambda: uuid4().hex)

    def check(self) -> None:
        """Refuse to go on with a method that keeps hanging, which could hold a run for days."""
        if _hangs_in_a_row[self.token] >= _GIVE_UP_AFTER:
            raise TryAgain(f"it was given up after it timed out {_GIVE_UP_AFTER} times in a row")

    def for_subject(self, subject: Subject) -> float:
        return self.seconds + (len(subject.names) if isinstance(subject, Pool) else 0)

    @contextmanager
    def watching(self, process: "subprocess.Popen[bytes]", seconds: float) -> Iterator[None]:
        """Kill `process`, and its own children, if the block outlasts `seconds`."""
        late = threading.Event()

        def expire() -> None:
            late.set()
            _kill(process)

        timer = threading.Timer(seconds, expire)
        timer.daemon = True
        timer.start()
        _running.add(process)
        try:
            yield
        finally:
            _running.discard(process)
            timer.cancel()
        _hangs_in_a_row[self.token] = _hangs_in_a_row[self.token] + 1 if late.is_set() else 0
        if late.is_set():
            process.wait()
            raise TryAgain(
                f"it timed out after {seconds:g} s. Raise --plugin-timeout if it is slow"
            )


@dataclass(frozen=True)
class Isolated:
    """A user's scoring function. Children are kept between calls, so that it loads once."""

    code: Code
    limit: TimeLimit

    def declared(self) -> tuple[dict[str, Any], bytes]:
        """Return the method's fields and its source."""
        found: tuple[dict[str, Any], bytes] = self._call(None)[0]
        return found

    def __call__(self, subject: Subject) -> Any:
        self.limit.check()
        result, seconds = self._call(replace(subject, memo={}, meter=Meter()))
        subject.meter.add(seconds)
        return result

    def _call(self, subject: Subject | None) -> tuple[Any, float]:
        idle = _idle_children[self.limit.token]
        try:
            child = idle.pop()
        except IndexError:
            pipe = subprocess.PIPE
            command = [sys.executable, "-P", "-c", _START]
            child = subprocess.Popen(command, stdin=pipe, stdout=pipe, start_new_session=True)
            reply = self._ask(child, None, replace(self.limit, token=""), _START_SECONDS)
        if subject is not None:
            reply = self._ask(child, subject, self.limit, self.limit.for_subject(subject))
        idle.append(child)
        if isinstance(reply[0], CannotScore):
            raise reply[0]
        return reply

    def _ask(
        self,
        child: "subprocess.Popen[bytes]",
        subject: Subject | None,
        limit: TimeLimit,
        seconds: float,
    ) -> tuple[Any, float]:
        assert child.stdin and child.stdout
        with limit.watching(child, seconds), suppress(EOFError, OSError, pickle.UnpicklingError):
            pickle.dump((self.code, subject), child.stdin)
            child.stdin.flush()
            reply: tuple[Any, float] = pickle.load(child.stdout)
            return reply
        child.communicate()
        raise TryAgain(f"it crashed, with exit status {child.returncode}")
