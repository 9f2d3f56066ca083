"""The process that runs a user's Python method. Requests and replies are pickles on its pipes."""

import importlib
import inspect
import numbers
import os
import pickle
import sys
import time
import traceback
import types
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np

from foldgauge.methods.base import (
    CannotScore,
    Method,
    Outcome,
    Pool,
    PoolMethod,
    PoolResult,
    SingleMethod,
    Subject,
    TryAgain,
)
from foldgauge.orphans import exit_with
from foldgauge_schemas.records import Estimate


@dataclass(frozen=True)
class Code:
    """Where a method is. A file's text travels with it, so that workers need not see the file."""

    module: str
    attribute: str
    text: bytes | None = None


def _load(code: Code) -> tuple[Method, bytes]:
    """Return the method, and the source that its scores depend on."""
    if code.text is None:
        module = importlib.import_module(code.module)
    else:
        module = sys.modules["foldgauge_plugin"] = types.ModuleType("foldgauge_plugin")
        module.__file__ = code.module
        sys.path.insert(0, str(Path(code.module).parent))
        exec(compile(code.text, code.module, "exec"), vars(module))
    found = getattr(module, code.attribute)
    if not isinstance(found, SingleMethod | PoolMethod):
        title = (inspect.getdoc(found) or code.attribute).splitlines()[0]
        found = SingleMethod(
            name=found.__name__, title=title, origin="own", score=found, needs_confidence=True
        )
    return found, code.text or Path(module.__file__ or os.devnull).read_bytes()


def _as_outcome(value: object) -> Outcome:
    if isinstance(value, CannotScore):
        return CannotScore(str(value))
    if isinstance(value, numbers.Real) and not isinstance(value, bool):
        return Estimate(float(value))
    if isinstance(value, Estimate):
        raw = None if value.raw_score is None else float(value.raw_score)
        errors, bounds = (
            None if array is None else np.array(array, dtype=float)
            for array in (value.errors, value.error_bounds)
        )
        details = {str(key): float(number) for key, number in value.details.items()}
        return Estimate(float(value.score), raw, errors, bounds, details)
    return CannotScore(f"it returned {value!r:.60}, which is neither a number nor an Estimate")


def _score(method: Any, subject: Subject) -> Outcome | PoolResult:
    result = method.score(subject)
    if not isinstance(subject, Pool):
        return _as_outcome(result)
    result = result if isinstance(result, PoolResult) else PoolResult(list(result))
    if len(result.outcomes) != len(subject.names):
        return CannotScore(f"it gave {len(result.outcomes)} scores for {len(subject.names)} models")
    return PoolResult([_as_outcome(value) for value in result.outcomes], result.decisions)


def main() -> None:
    """Answer each (code, subject) with (result, CPU seconds). No subject asks what it declares."""
    exit_with(os.getppid())
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # What the user's code prints must not get into the replies.
    sys.path.append(str(Path.cwd()))  # Last, so that no file there hides a library.
    loaded = None
    while requests.peek(1):
        code, subject = pickle.load(requests)
        start = time.process_time()
        reply: object
        try:
            method, source = loaded = loaded or _load(code)
            if method.trained_on:
                raise CannotScore("trained_on is for built-in methods only")
            if subject is None:
                declared = {f.name: getattr(method, f.name) for f in fields(method)}
                reply = declared | {"score": None}, source
            else:
                reply = _score(method, subject)
        except CannotScore as cause:
            reply = CannotScore(str(cause))
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            where = (
                "" if place.filename == __file__ else f" ({place.filename}, line {place.lineno})"
            )
            reply = TryAgain(f"it failed with {type(error).__name__}: {error}{where}")
        pickle.dump((reply, time.process_time() - start), replies)
        replies.flush()
