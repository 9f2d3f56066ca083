"""What a worker does. Tasks are given all their input, and open neither the store nor a file."""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from foldgauge.geometry.complex_pairs import compare_complexes, complex_pairs
from foldgauge.geometry.pair_search import Searches, search_pairs
from foldgauge.geometry.pairs import PairTable, Panel, pair_table, reference_limits, search_traces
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
from foldgauge.methods.precision import ERRORS, LDDTS
from foldgauge_schemas.records import Confidence, Estimate, Structure, Target, shape_key

if TYPE_CHECKING:
    from foldgauge.methods.features.sequence.prediction import SequencePrediction

    Predicted = SequencePrediction | Mapping[int, SequencePrediction] | CannotScore
    """A chain's prediction, those of a complex's proteins by entity, or the cause of none."""

PAIR_SEARCH = "pair search"
_Result = TypeVar("_Result")
_Subject = TypeVar("_Subject", bound=Subject)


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
    """What a task made: outcomes by method and model, results by pool method, or pair searches.

    `steps` are the outcomes of pool methods' `each_model`. `panel_rows` are some models' values
    against a method's panel, which follows the pool's scores, so the store does not keep them.
    """

    outcomes: dict[str, dict[str, Outcome]] = field(default_factory=dict)
    results: dict[str, PoolResult] = field(default_factory=dict)
    searches: Searches | None = None
    steps: dict[str, dict[str, Outcome]] = field(default_factory=dict)
    panel_rows: dict[str, tuple[Panel, np.ndarray]] = field(default_factory=dict)
    seconds: defaultdict[str, float] = field(default_factory=lambda: defaultdict(float))


def has_panel(method: Method, target: Target, models: int) -> bool:
    """Say whether a method chooses its own references among so many distinct models."""
    chooses = isinstance(method, PoolMethod) and method.choose_panel is not None
    return chooses and not target.chains and models > reference_limits(of_complex=False)[0]


def shares_pairs(method: PoolMethod, target: Target, models: int) -> bool:
    """Say whether a method reads the pairs that all methods share and the store keeps."""
    return method.needs_pairs and not has_panel(method, target, models)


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


def judged_traces(target: Target, members: Members) -> np.ndarray:
    """Return the members' CA atoms, shape (N, L, 3), with NaN outside the judged range."""
    ca = np.array([structure.ca for structure in members.structures.values()])
    return np.where(target.modelled[:, None], ca, np.float32(np.nan))


def pick_panel(
    target: Target, method: PoolMethod, names: Sequence[str], ca: np.ndarray, *inputs: TaskResult
) -> tuple[Panel, np.ndarray]:
    """Return the references that a method chooses, and their traces."""
    assert method.choose_panel is not None
    panel = method.choose_panel(
        target, ca, _gathered(method.needs, names, [d.outcomes for d in inputs])
    )
    return panel, ca[panel.references]


def search_panel(method: str, picked: tuple[Panel, np.ndarray], ca: np.ndarray) -> TaskResult:
    """Search some models against a method's panel."""
    start, (panel, references) = time.thread_time(), picked
    rows, columns = np.split(np.arange(len(ca) + len(references)), [len(ca)])
    values = search_traces(np.concatenate([ca, references]), rows[:, None], columns)
    done = TaskResult(panel_rows={method: (panel, values)})
    done.seconds[method] += time.thread_time() - start
    return done


def score_models(
    context: Context, batch: Sequence[tuple[str, Structure, Confidence, Sequence[Method]]]
) -> TaskResult:
    """Score a batch of models, each with its own list of methods."""
    done = TaskResult()
    for name, structure, confidence, methods in batch:
        model = Model(**context.subject, name=name, structure=structure, confidence=confidence)
        for method in methods:
            is_whole = isinstance(method, SingleMethod)
            score = method.score if isinstance(method, SingleMethod) else method.each_model
            assert score is not None
            outcome = _checked(_attempt(context, method, model, score), method, model)
            (done.outcomes if is_whole else done.steps).setdefault(method.name, {})[name] = outcome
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
    own = {method.name for method in methods if method.remembers}
    needed = {need for method in methods for need in method.needs}
    estimates = _gathered(needed, names, [done.outcomes for done in inputs])
    estimates |= _gathered(
        own, names, [made for done in inputs for made in (done.outcomes, done.steps)]
    )
    table = complex_table = None
    if any(shares_pairs(method, context.target, len(names)) for method in methods):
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
        seen = pool
        if has_panel(method, context.target, len(names)):
            panels, rows = zip(
                *(d.panel_rows[method.name] for d in inputs if method.name in d.panel_rows),
                strict=True,
            )
            ca, panel = judged_traces(context.target, members), panels[0]
            table = PairTable(ca, panel.references, np.concatenate(rows), panel)
            seen = replace(pool, pair_table=table, memo={})
        result = _attempt(context, method, seen, method.score)
        if isinstance(result, CannotScore):
            result = PoolResult([result] * len(names))
        outcomes = estimates[method.name] = [_checked(o, method, pool) for o in result.outcomes]
        by_name = dict(zip(names, outcomes, strict=True))
        for_all = [by_name[original] for original in members.originals]
        done.results[method.name] = PoolResult(for_all, result.decisions)
        done.seconds[method.name] += pool.meter.cost(method.name)
    return done


def _gathered(
    methods: Iterable[str],
    names: Sequence[str],
    made: Sequence[Mapping[str, Mapping[str, Outcome]]],
) -> dict[str, Sequence[Outcome]]:
    estimates: dict[str, Sequence[Outcome]] = {}
    for method in methods:
        found = {name: outcome for part in made for name, outcome in part.get(method, {}).items()}
        estimates[method] = [found.get(name, CannotScore("not run")) for name in names]
    return estimates


def _attempt(
    context: Context, method: Method, subject: _Subject, score: Callable[[_Subject], _Result]
) -> _Result | CannotScore:
    if method.needs_sequence and isinstance(context.prediction, CannotScore):
        return context.prediction
    try:
        with subject.meter.timing(method.name):
            return score(subject)
    except CannotScore as cause:
        return type(cause)(str(cause))  # Without its traceback, which holds the model's arrays.
    except Exception as error:  # One method's fault must not stop the others.
        return TryAgain(f"it failed with {type(error).__name__}: {error}")


def _checked(outcome: Outcome, method: Method, subject: Subject) -> Outcome:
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
    lddts = outcome.lddts
    if method.origin != "user":
        errors, bounds, lddts = ERRORS.rounded(errors), ERRORS.rounded(bounds), LDDTS.rounded(lddts)
    score = float(outcome.score)
    rounded = replace(
        outcome, score=score, errors=errors, error_bounds=bounds, lddts=lddts, details=details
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
