"""What a worker does. Tasks are given all their input, and open neither the store nor a file."""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from foldgauge.geometry.complex_pairs import compare_complexes, complex_pairs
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

    Predicted = SequencePrediction | Mapping[int, SequencePrediction] | CannotScore
    """A chain's prediction, those of a complex's proteins by entity, or the cause of none."""

PAIR_SEARCH = "pair search"
_Result = TypeVar("_Result")


@dataclass(frozen=True)
class Context:
    """What all tasks of a target share."""

    target: Target
    prediction: "Predicted | None" = None

    @property
    def subject(self) -> dict[str, Any]:
        """The fields that every `Subject` of the target has."""
        if self.prediction is None or isinstance(self.prediction, CannotScore):
            return {"target": self.target}
        name = "chain_predictions" if self.target.chains else "prediction"
        return {"target": self.target, name: self.prediction}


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


def search_block(
    keys: np.ndarray, shapes: np.ndarray | Sequence[Structure], wanted: np.ndarray
) -> TaskResult:
    """Search a block of pairs. The `shapes` are chains' CA traces, or whole complexes."""
    start = time.thread_time()
    done = TaskResult(
        searches=search_pairs(keys, shapes, wanted)
        if isinstance(shapes, np.ndarray)
        else compare_complexes(keys, shapes, wanted)
    )
    done.seconds[PAIR_SEARCH] += time.thread_time() - start
    return done


def score_models(
    context: Context, batch: Sequence[tuple[str, Structure, Confidence, Sequence[SingleMethod]]]
) -> TaskResult:
    """Score a batch of models, each with its own list of methods."""
    done = TaskResult()
    for name, structure, confidence, methods in batch:
        model = Model(**context.subject, name=name, structure=structure, confidence=confidence)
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
    table = complex_table = None
    if any(method.needs_pairs for method in methods):
        ca = np.array([structure.ca for structure in structures.values()])
        keys = np.array([shape_key(trace) for trace in ca], dtype=np.int64)
        searches = (done.searches for done in inputs if done.searches)
        if context.target.chains:
            complex_table = complex_pairs(keys, searches)
        else:
            table = pair_table(ca, keys, searches)
    pool = Pool(
        **context.subject,
        names=names,
        structures=list(structures.values()),
        confidences=members.confidences,
        pair_table=table,
        complex_table=complex_table,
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
    rounded = replace(
        outcome, score=float(outcome.score), errors=errors, error_bounds=bounds, details=details
    )
    return _checked_interfaces(rounded, subject.target)


def _checked_interfaces(estimate: Estimate, target: Target) -> Outcome:
    if not target.chains:
        return replace(estimate, interface_score=None, parts={}, interface_chances=None)
    slots, whole = range(len(target.chains)), estimate.interface_score
    if not all(map(math.isfinite, [whole or 0, *estimate.parts.values()])):
        return CannotScore("the score of one of its chains or interfaces was not a finite number")
    if not all(a in slots and (b is None or (b in slots and a < b)) for a, b in estimate.parts):
        return CannotScore("its parts were not (slot, None) or (lower slot, higher slot)")
    chances = estimate.interface_chances
    if chances is not None:
        chances = np.asarray(chances, dtype=np.float32)
        if chances.shape != (len(target.sequence),) or (abs(chances - 0.5) > 0.5).any():
            return CannotScore("its interface chances were not one on 0-1 for each target residue")
    return replace(
        estimate,
        interface_score=None if whole is None else float(whole),
        parts={part: float(score) for part, score in estimate.parts.items()},
        interface_chances=chances,
    )


def _are_distances(array: np.ndarray) -> bool:
    """Whether all is finite and not negative, NaN aside."""
    return not (np.fmin.reduce(array, axis=None) < 0 or np.fmax.reduce(array, axis=None) == np.inf)
