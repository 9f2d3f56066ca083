"""Calling users' code in other processes, with a time limit."""

import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any
from uuid import uuid4

from foldgauge.methods.base import CannotScore, Method, Pool, SingleMethod, Subject, TryAgain
from foldgauge.methods.meter import Meter
from foldgauge.methods.recipe import Value
from foldgauge.pipeline.plugins.child import Code, Declared

_START = "from foldgauge.pipeline.plugins.child import main; main()"
_START_SECONDS = 60  # For imports, on top of the limit.
_GIVE_UP_AFTER = 3
_idle_children: defaultdict[str, list["subprocess.Popen[bytes]"]] = defaultdict(list)
_running: set["subprocess.Popen[bytes]"] = set()
_hangs_in_a_row: Counter[tuple[str, str]] = Counter()

Values = Mapping[str, Value]
_Reply = tuple[Any, float]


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

    def has_given_up(self, values: Values) -> bool:
        return _hangs_in_a_row[self.token, repr(values)] >= _GIVE_UP_AFTER

    def check(self, values: Values) -> None:
        """Refuse to go on with a variant that keeps hanging, which could hold a run for days."""
        if self.has_given_up(values):
            raise TryAgain(f"it was given up after it timed out {_GIVE_UP_AFTER} times in a row")

    def for_subject(self, subject: Subject) -> float:
        return self.seconds + (len(subject.names) if isinstance(subject, Pool) else 0)

    @contextmanager
    def watching(
        self, process: "subprocess.Popen[bytes]", seconds: float
    ) -> Iterator[Callable[[Values], None]]:
        """Kill `process`, and its own children, if one variant outlasts `seconds`.

        Call what this yields as each variant begins.
        """
        ended, late = threading.Event(), threading.Event()
        deadline, variant, hangs = time.monotonic() + seconds, (self.token, ""), 0

        def begin(values: Values) -> None:
            nonlocal deadline, variant, hangs
            deadline, variant = time.monotonic() + seconds, (self.token, repr(values))
            hangs = _hangs_in_a_row.pop(variant, 0)

        def watch() -> None:
            while (left := deadline - time.monotonic()) > 0:
                if ended.wait(left):
                    return
            late.set()
            _kill(process)

        threading.Thread(target=watch, daemon=True).start()
        _running.add(process)
        try:
            yield begin
        finally:
            _running.discard(process)
            ended.set()
        if late.is_set():
            _hangs_in_a_row[variant] += hangs + 1
            process.communicate()
            raise TryAgain(
                f"it timed out after {seconds:g} s. Raise --plugin-timeout if it is slow"
            )


@dataclass(frozen=True)
class Isolated:
    """A user's scoring function. Children are kept between calls, so that it loads once.

    `variants` are the sets of values that each subject will be scored with. They go to the child
    together, where they share the subject's inputs.
    """

    code: Code
    limit: TimeLimit
    needs_sequence: bool = False
    variants: Sequence[Values] = ()

    def declared(self) -> Declared:
        """Load the method, and return what it says of itself."""
        child, declared = self._start()
        _idle_children[self.limit.token].append(child)
        return declared

    def __call__(self, subject: Subject, /, **values: Value) -> Any:
        replies: dict[str, _Reply] = subject.memo.setdefault(self.limit.token, {})
        if repr(values) not in replies:
            self.limit.check(values)
            others = [v for v in self.variants if v != values and repr(v) not in replies]
            due = [values, *(v for v in others if not self.limit.has_given_up(v))]
            replies |= zip(map(repr, due), self._score(subject, due), strict=False)
        result, seconds = replies[repr(values)]
        subject.meter.add(seconds)
        if isinstance(result, CannotScore):
            raise result
        return result

    def _score(self, subject: Subject, variants: Sequence[Values]) -> list[_Reply]:
        """Return a reply for each variant, up to the first that ends the child."""
        idle = _idle_children[self.limit.token]
        try:
            child = idle.pop()
        except IndexError:
            child, _ = self._start()
        if not self.needs_sequence:
            subject = replace(subject, prediction=None, chain_predictions={})
        packed = pickle.dumps(replace(subject, memo={}, meter=Meter()))
        replies: list[_Reply] = []
        try:
            replies += self._ask(
                child, (packed, variants), variants, self.limit.for_subject(subject)
            )
        except TryAgain as cause:
            return [*replies, (TryAgain(str(cause)), 0)]
        idle.append(child)
        return replies

    def _start(self) -> tuple["subprocess.Popen[bytes]", Declared]:
        pipe, command = subprocess.PIPE, [sys.executable, "-P", "-c", _START]
        child = subprocess.Popen(command, stdin=pipe, stdout=pipe, start_new_session=True)
        ((declared, _),) = self._ask(child, self.code, [{"": None}], _START_SECONDS)
        if isinstance(declared, CannotScore):
            child.communicate()
            raise declared
        return child, declared

    def _ask(
        self,
        child: "subprocess.Popen[bytes]",
        request: object,
        variants: Sequence[Values],
        seconds: float,
    ) -> Iterator[_Reply]:
        assert child.stdin and child.stdout
        with (
            self.limit.watching(child, seconds) as begin,
            suppress(EOFError, OSError, pickle.UnpicklingError),
        ):
            with suppress(OSError):  # A child that has died is found out by its silence.
                pickle.dump(request, child.stdin)
                child.stdin.flush()
            for values in variants:
                begin(values)
                yield pickle.load(child.stdout)
            return
        child.communicate()
        raise TryAgain(f"it crashed, with exit status {child.returncode}")


def isolated_call(method: Method) -> tuple[Isolated, Values] | None:
    """Return the function and the values of a method that runs in a child process."""
    call = partial(method.score)
    return (call.func, call.keywords) if isinstance(call.func, Isolated) else None


def sent_together(methods: Sequence[SingleMethod]) -> list[SingleMethod]:
    """Return `methods`, with the variants of each function sharing one request a model."""
    variants: defaultdict[TimeLimit, list[Values]] = defaultdict(list)
    together = []
    for method in methods:
        if call := isolated_call(method):
            function, values = call
            variants[function.limit].append(values)
            function = replace(function, variants=variants[function.limit])
            method = replace(method, score=partial(function, **values))
        together.append(method)
    return together
