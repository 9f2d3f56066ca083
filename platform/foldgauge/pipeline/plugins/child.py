"""The process that runs a user's Python method. Requests and replies are pickles on its pipes."""

import importlib
import inspect
import numbers
import os
import pickle
import sys
import time
import traceback
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import lru_cache, partial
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
from foldgauge.methods.recipe import Value, parameters_of
from foldgauge.orphans import exit_with
from foldgauge.pipeline.plugins.local_code import LocalCode, Source, is_local
from foldgauge_schemas.records import Estimate

FILE_MODULE = "foldgauge_plugin"
"""The module that a plug-in's file becomes."""


@dataclass(frozen=True)
class Code:
    """A method: the `attribute` of a `module`, or else a `pickled` object.

    Attributes
    ----------
    sources : mapping
        The user's modules that have been read so far.
    folders : sequence
        Where its imports are looked for first.
    imports : sequence
        The modules that the pickled object uses.
    """

    module: str = ""
    attribute: str = ""
    pickled: bytes = b""
    sources: Mapping[str, Source] = field(default_factory=dict)
    folders: Sequence[str] = ()
    imports: Sequence[str] = ()


@dataclass(frozen=True)
class Declared:
    """A method's fields, less its function, and what `LocalCode` and `parameters_of` found."""

    fields: dict[str, Any]
    kinds: dict[str, type | None]
    defaults: dict[str, Value]
    sources: dict[str, Source]
    other_files: dict[str, str]
    imports: set[str]


def cached(function: Callable[..., object], settings: Mapping[str, Any]) -> object:
    """Put back the cache that a function had before it was pickled."""
    return lru_cache(**settings)(function)


def _load(code: Code) -> tuple[Method, Declared]:
    sys.path[:0] = code.folders
    sys.path.append(str(Path.cwd()))  # Last, so that no file there hides a library.
    local = LocalCode(code.sources, code.module.partition(".")[0])
    with local.noting_data([Path.cwd(), *map(Path, code.folders[:1])]):
        if code.pickled:
            found = pickle.loads(code.pickled)
        else:
            found = _attribute(importlib.import_module(code.module), code.attribute)
    method = found if isinstance(found, SingleMethod | PoolMethod) else _as_method(found, code)
    if callable(method.trained_on):
        raise CannotScore("trained_on must list the training targets: names or sequences")
    if not inspect.signature(method.score).parameters:
        raise CannotScore("its function must take the model, or the pool, as its first argument")
    local.follow(code.imports)
    declared = {f.name: getattr(method, f.name) for f in fields(method) if f.name != "score"}
    if not isinstance(method.trained_on, str):
        declared["trained_on"] = list(map(str, () if (t := method.trained_on) is None else t))
    kinds, defaults = parameters_of(method.score)
    return method, Declared(
        declared, kinds, defaults, local.sources, local.other_files, local.imports
    )


def _attribute(module: object, name: str) -> object:
    if not hasattr(module, name):
        functions = inspect.getmembers(module, inspect.isfunction)
        own = ", ".join(n for n, function in functions if function.__globals__ is vars(module))
        raise CannotScore(f"it has no {name}. Name a function after the colon: {own or 'add one'}")
    return getattr(module, name)


def _as_method(function: Any, code: Code) -> SingleMethod:
    if not callable(function) or isinstance(function, type):
        raise CannotScore("it is neither a function, a SingleMethod nor a PoolMethod")
    inner = function.func if isinstance(function, partial) else function
    return SingleMethod(
        name=getattr(inner, "__name__", code.attribute or type(inner).__name__),
        title=(inspect.getdoc(inner) or "").partition("\n")[0],
        score=function,
        judges="both",
        needs_confidence=True,
        trained_on=getattr(function, "trained_on", getattr(inner, "trained_on", None)),
    )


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
        plain = {"raw_score": raw, "errors": errors, "error_bounds": bounds, "details": details}
        given: dict[str, Any] = vars(value) | plain | {"score": float(value.score)}
        return Estimate(**given)
    return CannotScore(f"it returned {value!r:.60}, which is neither a number nor an Estimate")


def _score(method: Any, subject: Subject, values: Mapping[str, Value]) -> Outcome | PoolResult:
    result = method.score(subject, **values)
    if not isinstance(subject, Pool):
        return _as_outcome(result)
    result = result if isinstance(result, PoolResult) else PoolResult(list(result))
    if len(result.outcomes) != len(subject.names):
        return CannotScore(f"it gave {len(result.outcomes)} scores for {len(subject.names)} models")
    return PoolResult([_as_outcome(value) for value in result.outcomes], result.decisions)


def _cause(error: Exception) -> CannotScore:
    if isinstance(error, CannotScore):
        return CannotScore(str(error))
    frames = traceback.extract_tb(error.__traceback__)
    own = [f for f in frames if is_local(f.filename) and not f.filename.startswith("<frozen")]
    where = f" ({own[-1].filename}, line {own[-1].lineno})" if own else ""
    return TryAgain(f"it failed with {type(error).__name__}: {error}{where}")


def main() -> None:
    """Answer a `Code` with what it declares, and then each subject once for each set of values.

    Each reply is the result and the CPU seconds that it took.
    """
    exit_with(os.getppid())
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # What the user's code prints must not get into the replies.

    def reply(result: object, seconds: float = 0) -> None:
        pickle.dump((result, seconds), replies)
        replies.flush()

    try:
        method, declared = _load(pickle.load(requests))
    except Exception as error:
        reply(_cause(error))
        return
    reply(declared)
    while requests.peek(1):
        packed, variants = pickle.load(requests)
        memo: dict[object, Any] = {}
        for values in variants:
            # Variants share what is marked as shared, but each gets arrays that it may change.
            subject, start = replace(pickle.loads(packed), memo=memo), time.process_time()
            try:
                result = _score(method, subject, values)
            except Exception as error:
                result = _cause(error)
            reply(result, time.process_time() - start)
