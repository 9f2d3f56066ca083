"""What a worker does. Tasks are given all their input, and open neither the store nor a file."""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from foldgauge.geometry.pair_search import Searches, search_pairs
from foldgauge.geometry.pairs import pair_table
from foldgauge.methods.base import (
    CannotScore,
    Method,
    Model,
    Outcome,
    Pool,
    PoolMethod,
    PoolResult,
    SingleMethod,
    Subject,
    TryAgain,
)
from foldgauge_schemas.records import Confidence, Estimate, Structure, Target, shape_key

if TYPE_CHECKING:
    from foldgauge.methods.features.sequence.prediction import SequencePrediction

PAIR_SEARCH = "pair search"
_Result = TypeVar("_Result")


@dataclass(frozen=True)
class Context:
    """What all tasks of a target share. `prediction` may be the cause of having none."""

    target: Target
    prediction: "SequencePrediction | CannotScore | None" = None

    @property
    def usable_prediction(self) -> "SequencePrediction | None":
        return None if isinstance(self.prediction, CannotScore) else self.prediction


@dataclass(frozen=True)
class Members:
    """A pool's models that vote. `originals` says whose scores each model of the pool gets."""

    structures: Mapping[str, Structure]
    confidences: Sequence[Confidence]
    originals: Sequence[str]


@dataclass
class TaskResult:
    """What a task made: outcomes by method and model, results by pool method, or pair searches."""

    outcomes: dict[str, dict[str, Outcome]] = field(default_factory=dict)
    results: dict[str, PoolResult] = field(default_factory=dict)
    searches: Searches | None = None
    seconds: defaultdict[str, float] = field(default_factory=lambda: defaultdict(float))


def search_block(keys: np.ndarray, ca: np.ndarray, wanted: np.ndarray) -> TaskResult:
    """Search a block of pairs."""
    start = time.thread_time()
    done = TaskResult(searches=search_pairs(keys, ca, wanted))
    done.seconds[PAIR_SEARCH] += time.thread_time() - start
    return done


def score_models(
    context: Context, batch: Sequence[tuple[str, Structure, Confidence, Sequence[SingleMethod]]]
) -> TaskResult:
    """Score a batch of models, each with its own list of methods."""
    done = TaskResult()
    for name, structure, confidence, methods in batch:
        model = Model(
            target=context.target,
            prediction=context.usable_prediction,
            name=name,
            structure=structure,
            confidence=confidence,
        )
        for method in methods:
            outcome = _attempt(context, method, model, lambda: method.score(model))  # noqa: B023
            done.outcomes.setdefault(method.name, {})[name] = _checked(outcome, model)
            done.seconds[method.name] += model.meter.cost(method.name)
    return done


def score_whole_pool(
    context: Context,
    members: Members,
    methods: Sequence[PoolMethod],
    *inputs: TaskResult,
) -> TaskResult:
    """Run `methods`, each after those it needs, on the searches and outcomes in `inputs`."""
    structures = members.structures
    names = list(structures)
    estimates: dict[str, Sequence[Outcome]] = {}
    own = {method.name for method in methods if method.remembers}
    for need in own.union(*(method.needs for method in methods)):
        found = {n: o for done in inputs for n, o in done.outcomes.get(need, {}).items()}
        estimates[need] = [found.get(name, CannotScore("not run")) for name in names]
    table = None
    if any(method.needs_pairs for method in methods):
        ca = np.array([structure.ca for structure in structures.values()])
        keys = np.array([shape_key(trace) for trace in ca], dtype=np.int64)
        table = pair_table(ca, keys, (done.searches for done in inputs if done.searches))
    pool = Pool(
        target=context.target,
        prediction=context.usable_prediction,
        names=names,
        structures=list(structures.values()),
        confidences=members.confidences,
        pair_table=table,
        estimates=estimates,
    )
    done = TaskResult()
    for method in methods:
        result = _attempt(context, method, pool, lambda: method.score(pool))  # noqa: B023
        if isinstance(result, CannotScore):
            result = PoolResult([result] * len(names))
        outcomes = estimates[method.name] = [_checked(o, pool) for o in result.outcomes]
        by_name = dict(zip(names, outcomes, strict=True))
        for_all = [by_name[original] for original in members.originals]
        done.results[method.name] = PoolResult(for_all, result.decisions)
        done.seconds[method.name] += pool.meter.cost(method.name)
    return done


def _attempt(
    context: Context, method: Method, subject: Subject, score: Callable[[], _Result]
) -> _Result | CannotScore:
    if method.needs_sequence and isinstance(context.prediction, CannotScore):
        return context.prediction
    try:
        with subject.meter.timing(method.name):
            return score()
    except CannotScore as cause:
        return type(cause)(str(cause))  # Without its traceback, which holds the model's arrays.
    except Exception as error:  # One method's fault must not stop the others.
        return TryAgain(f"it failed with {type(error).__name__}: {error}")


def _checked(outcome: Outcome, subject: Subject) -> Outcome:
    """Refuse nonsense, and round as the store does, so that stored and fresh are the same."""
    if not isinstance(outcome, Estimate):
        return outcome
    if not math.isfinite(outcome.score):
        return CannotScore(f"its score was {outcome.score}")
    errors, bounds = (
        None if array is None else np.asarray(array, dtype=np.float32)
        for array in (outcome.errors, outcome.error_bounds)
    )
    length = len(subject.target.sequence)
    for array, shape in ((errors, (length,)), (bounds, (2, length))):
        if array is not None and (array.shape != shape or not _are_distances(array)):
            return CannotScore(f"its errors were not {length} distances, one a target residue")
    details = {key: float(value) for key, value in outcome.details.items() if math.isfinite(value)}
    return Estimate(float(outcome.score), outcome.raw_score, errors, bounds, details)


def _are_distances(array: np.ndarray) -> bool:
    """Whether all is finite and not negative, NaN aside."""
    return not (np.fmin.reduce(array, axis=None) < 0 or np.fmax.reduce(array, axis=None) == np.inf)
