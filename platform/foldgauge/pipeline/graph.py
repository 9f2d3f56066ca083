"""The dask graph of one target: blocks of pairs and batches of models, then one task a pool."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar
from uuid import uuid4

import numpy as np
from dask.task_spec import Task, TaskRef

from foldgauge.geometry.pair_search import Searches
from foldgauge.geometry.pairs import PANEL_SIZE, needed_pairs
from foldgauge.methods.base import Method, PoolMethod, SingleMethod
from foldgauge.pipeline.tasks import (
    Context,
    Members,
    TaskResult,
    has_panel,
    judged_traces,
    pick_panel,
    score_models,
    score_whole_pool,
    search_block,
    search_panel,
    shares_pairs,
)
from foldgauge.pipeline.workers import Window
from foldgauge.truth.judge import judge_models
from foldgauge_ingest.targets.copies import find_copies
from foldgauge_schemas.records import Confidence, Estimate, Native, Structure, Target, shape_key

_TASK_SECONDS = 0.1  # Long against dask's 2 ms a task, and short enough to keep all cores busy.
_MAX_TILES = 600
_LEAST_COMPLEX_TILE = 50**2  # Each tile prepares its models anew, at ten pairs' cost a model.
_Work = TypeVar("_Work")
_Items = TypeVar("_Items", Sequence[Any], np.ndarray)


def pair_seconds(target: Target) -> float:
    """Estimate the CPU time of one pair search. Estimates only size tasks and progress bars."""
    length = len(target.sequence)
    return 5e-5 + 3e-7 * length if target.chains else 2e-5 + 3e-9 * length**2


def model_seconds(length: int, methods: int) -> float:
    """Estimate the CPU time of single-model methods on one model."""
    return 1e-5 * length * methods


@dataclass(frozen=True)
class PoolJob:
    """The methods to run on a pool, each after those it needs, and the outcomes already known."""

    models: Sequence[str]
    methods: Sequence[PoolMethod]
    known: TaskResult = field(default_factory=TaskResult)


@dataclass(frozen=True)
class Job:
    """All that is to be computed for one target."""

    context: Context
    structures: Mapping[str, Structure]
    singles: Mapping[str, Sequence[SingleMethod]]
    pools: Mapping[str, PoolJob]
    truths: Mapping[str, tuple[Native, Sequence[str]]] = field(default_factory=dict)
    whole_native: bool = False
    known_searches: Searches | None = None
    confidences: Mapping[str, Confidence] = field(default_factory=dict)

    def confidence(self, model: str) -> Confidence:
        return self.confidences.get(model) or Confidence()

    def members(self, pool: PoolJob) -> Members:
        """Part a pool's models into those that vote and their copies."""
        copies = find_copies({m: self.structures[m] for m in pool.models}, self.confidences)
        voters = {model: self.structures[model] for model in pool.models if model not in copies}
        originals = [copies.get(model, model) for model in pool.models]
        return Members(voters, list(map(self.confidence, voters)), originals)


@dataclass
class Graph:
    """A job's tasks by key, their estimated seconds, and the keys of each kind."""

    of_complex: bool = False
    tasks: dict[str, Task] = field(default_factory=dict)
    seconds: dict[str, float] = field(default_factory=dict)
    blocks: list[str] = field(default_factory=list)
    batches: list[str] = field(default_factory=list)
    panels: list[str] = field(default_factory=list)
    pools: dict[str, str] = field(default_factory=dict)
    truths: list[tuple[str, str]] = field(default_factory=list)

    @property
    def python_seconds(self) -> float:
        """The estimated time of the tasks that hold the GIL."""
        return sum(self.seconds[key] for key in self.batches + self.blocks * self.of_complex)

    def add(self, seconds: float, function: Callable[..., Any], *arguments: object) -> str:
        key = f"{function.__name__}-{uuid4().hex}"
        self.tasks[key], self.seconds[key] = Task(key, function, *arguments), seconds
        return key


def window_of(work: _Work, graphs: Sequence[Graph], sizes: Iterable[float]) -> Window[_Work]:
    """Join graphs, each of which is to move the progress bar by its size."""
    shares = {
        key: size * seconds / total
        for graph, size in zip(graphs, sizes, strict=True)
        for total in [sum(graph.seconds.values())]
        for key, seconds in graph.seconds.items()
    }
    return Window(work, {key: task for g in graphs for key, task in g.tasks.items()}, shares)


def build_graph(job: Job, least_batches: int = 1) -> Graph:
    """Cut a job into tasks. `least_batches` spreads even a few models over so many cores."""
    graph, length = Graph(bool(job.context.target.chains)), len(job.context.target.sequence)
    members = {name: job.members(pool) for name, pool in job.pools.items()}
    for keys, shapes, wanted in _pair_blocks(job, members):
        seconds = pair_seconds(job.context.target) * len(wanted) / 2
        graph.blocks.append(graph.add(seconds, search_block, keys, shapes, wanted))

    steps = _steps_by_model(job, members)
    models = [(name, job.structures[name], job.confidence(name), steps[name]) for name in steps]
    each = model_seconds(length, max(map(len, steps.values()), default=1))
    sized = max(each, _TASK_SECONDS * least_batches / max(len(models), 1))
    for batch in _batches(models, sized, at_least=4 if least_batches == 1 else 1):
        graph.batches.append(graph.add(each * len(batch), score_models, job.context, batch))

    for name, pool in job.pools.items():
        inputs: list[object] = [pool.known]
        target, size = job.context.target, len(members[name].structures)
        if any(method.needs or method.each_model for method in pool.methods):
            inputs += map(TaskRef, graph.batches)
        for method in pool.methods:
            if has_panel(method, target, size):
                inputs += map(TaskRef, _add_panel(graph, target, method, members[name], inputs))
        if any(shares_pairs(method, target, size) for method in pool.methods):
            inputs += [TaskResult(searches=job.known_searches), *map(TaskRef, graph.blocks)]
        seconds = model_seconds(length, 1) * len(pool.models)
        arguments = job.context, members[name], pool.methods, *inputs
        graph.pools[name] = graph.add(seconds, score_whole_pool, *arguments)

    for unit, (native, names) in job.truths.items():
        each = model_seconds(length, 1)
        for names_batch in _batches(names, each, at_least=64):  # Each prepares the native anew.
            structures = {name: job.structures[name] for name in names_batch}
            key = graph.add(
                each * len(structures), judge_models, native, structures, job.whole_native
            )
            graph.truths.append((unit, key))
    return graph


def _steps_by_model(job: Job, members: Mapping[str, Members]) -> dict[str, list[Method]]:
    """Return each model's single-model methods, and the pool methods that have a step for it."""
    steps: dict[str, list[Method]] = {name: list(own) for name, own in job.singles.items()}
    for name, pool in job.pools.items():
        for method in (method for method in pool.methods if method.each_model):
            known = pool.known.outcomes.get(method.name, {})
            for model in members[name].structures:
                is_known = isinstance(known.get(model), Estimate)
                if not is_known and method not in steps.setdefault(model, []):
                    steps[model].append(method)
    return steps


def _add_panel(
    graph: Graph, target: Target, method: PoolMethod, members: Members, inputs: Sequence[object]
) -> list[str]:
    """Add the choice of a method's references, and return the keys of the searches against them."""
    ca, each = judged_traces(target, members), pair_seconds(target) * PANEL_SIZE
    names = list(members.structures)
    picked = TaskRef(graph.add(_TASK_SECONDS, pick_panel, target, method, names, ca, *inputs))
    keys = [
        graph.add(each * len(rows), search_panel, method.name, picked, rows)
        for rows in _batches(ca, each, at_least=PANEL_SIZE)
    ]
    graph.panels += keys
    return keys


def _batches(items: _Items, seconds: float, at_least: int) -> Iterator[_Items]:
    size = max(at_least, math.ceil(_TASK_SECONDS / seconds))
    return (items[start : start + size] for start in range(0, len(items), size))


def _pair_blocks(
    job: Job, members: Mapping[str, Members]
) -> Iterator[tuple[np.ndarray, np.ndarray | tuple[Structure, ...], np.ndarray]]:
    """Yield the pairs not yet searched in square tiles, each of which needs few traces."""
    pools = [
        members[name].structures
        for name, pool in job.pools.items()
        for size in [len(members[name].structures)]
        if any(shares_pairs(method, job.context.target, size) for method in pool.methods)
    ]
    if not pools:
        return
    key_of = {name: shape_key(job.structures[name].ca) for pool in pools for name in pool}
    structure_of = {key_of[name]: job.structures[name] for name in sorted(key_of, reverse=True)}
    shapes, of_complex = np.array(sorted(structure_of), np.int64), bool(job.context.target.chains)
    missing = np.zeros((len(shapes), len(shapes)), dtype=bool)
    for pool in pools:
        pairs = needed_pairs(np.array([key_of[name] for name in pool], dtype=np.int64), of_complex)
        missing[tuple(np.searchsorted(shapes, pairs).T)] = True
    if job.known_searches:
        known = job.known_searches.pairs
        places = np.searchsorted(shapes, known) % len(shapes)
        missing[tuple(places[(shapes[places] == known).all(axis=1)].T)] = False

    indices = np.argwhere(missing)
    per_task = _TASK_SECONDS / pair_seconds(job.context.target)
    per_task = max(per_task, _LEAST_COMPLEX_TILE * of_complex)
    side = math.isqrt(int(max(per_task, len(indices) / _MAX_TILES))) + 1
    tiles = np.sort(indices, axis=1) // side @ [len(shapes), 1]
    order = np.argsort(tiles, kind="stable")
    for tile in np.split(indices[order], np.flatnonzero(np.diff(tiles[order])) + 1):
        if len(tile):
            keys = shapes[np.unique(tile)]
            whole = tuple(structure_of[key] for key in keys.tolist())
            yield keys, whole if of_complex else np.array([s.ca for s in whole]), shapes[tile]
