"""Scoring pools with no store."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING

from foldgauge.geometry.pair_search import Searches
from foldgauge.methods.applying import methods_for, misfit, protein_targets
from foldgauge.methods.base import (
    CannotScore,
    Method,
    Outcome,
    PoolMethod,
    PoolResult,
    SingleMethod,
    TryAgain,
)
from foldgauge.pipeline.choosing import choose_methods
from foldgauge.pipeline.graph import Graph, Job, PoolJob, build_graph, window_of
from foldgauge.pipeline.tasks import Context, TaskResult
from foldgauge.pipeline.workers import Window, core_count, overlapping, start_workers
from foldgauge.progress import progress_bar
from foldgauge_schemas.errors import FoldgaugeError, UsageError
from foldgauge_schemas.records import Confidence, Structure, Target

if TYPE_CHECKING:
    from foldgauge.methods.features.sequence.prediction import SequencePrediction
    from foldgauge.pipeline.tasks import Predicted

_WINDOW_RESIDUES_A_CORE = 15_000  # Of models: a second or so of work, and little memory.


@dataclass(frozen=True, eq=False)
class Unscored:
    """The distinct models of a target, in order of name."""

    target: Target
    names: Sequence[str]
    structures: Sequence[Structure]
    confidences: Sequence[Confidence] = ()
    prediction: "Predicted | None" = None


@dataclass(frozen=True, eq=False)
class Scored:
    """A pool, each method's results, and the pairs of models that were compared for them."""

    pool: Unscored
    results: dict[str, PoolResult]
    searches: Sequence[Searches]


def try_prediction(target: Target, cores: int = 1) -> "SequencePrediction | CannotScore":
    """Return what the sequence predicts, or the cause of having nothing."""
    from foldgauge.methods.features.sequence.prediction import predict_sequence

    try:
        return predict_sequence(target, cores)
    except FoldgaugeError as error:
        return TryAgain(str(error))


def predict_proteins(
    target: Target, predict: "Callable[[Target], SequencePrediction | CannotScore]"
) -> "Predicted":
    """Call `predict` on a chain, or once on each distinct protein of a complex."""
    predictions = {}
    for entity, protein in protein_targets(target).items():
        if isinstance(found := predict(protein), CannotScore) or not target.chains:
            return found
        predictions[entity] = found
    return predictions


def score_pool(
    target: Target,
    names: Sequence[str],
    structures: Sequence[Structure],
    methods: Iterable[str] | None = None,
    *,
    confidences: Sequence[Confidence] = (),
    no_confidence: bool = False,
    workers: int | None = None,
    prediction: "Predicted | None" = None,
) -> dict[str, PoolResult]:
    """Return the results of the named methods, and of those they need, in the order of `names`.

    By default, all that are for this kind of target. Naming one that is not is a `UsageError`.
    """
    chosen = choose_methods(methods, no_confidence=no_confidence)
    for method in reversed(chosen) if methods is not None else ():
        if reason := misfit(method, target):
            raise UsageError(reason)
    pool = Unscored(target, names, structures, confidences, prediction)
    (scored,) = score_pools([pool], chosen, len(names), workers=workers)
    return scored.results


def score_pools(
    pools: Iterable[Unscored], methods: Sequence[Method], models: int, *, workers: int | None
) -> Iterator[Scored]:
    """Score pools in their order, several at a time, on one set of workers.

    `methods` come each after those that it needs. `models`, about how many all the pools have,
    decides which workers are worth starting.
    """
    cores = core_count(workers, None)
    with progress_bar("Scoring", models) as advance:
        windows = _windows(pools, methods, cores)
        if (first := next(windows, None)) is None:
            return
        share = sum(len(pool.names) for pool, _ in first.work) / models
        seconds = sum(graph.python_seconds for _, graph in first.work) / share
        with start_workers(workers, None, seconds) as compute:
            for work, done in overlapping(compute, chain([first], windows), cores, advance):
                yield from (_collect(pool, graph, done.result()) for pool, graph in work)


def _windows(
    pools: Iterable[Unscored], methods: Sequence[Method], cores: int
) -> Iterator[Window[list[tuple[Unscored, Graph]]]]:
    waiting = iter(pools)
    while True:
        work, residues = [], 0
        for pool in waiting:
            work.append((pool, _graph(pool, methods_for(pool.target, methods), cores)))
            residues += len(pool.names) * len(pool.target.sequence)
            if residues > _WINDOW_RESIDUES_A_CORE * cores:
                break
        if not work:
            return
        yield window_of(work, [graph for _, graph in work], (len(pool.names) for pool, _ in work))


def _graph(pool: Unscored, methods: Sequence[Method], cores: int) -> Graph:
    singles = [method for method in methods if isinstance(method, SingleMethod)]
    names, prediction = pool.names, pool.prediction
    if prediction is None and any(method.needs_sequence for method in methods):
        prediction = predict_proteins(pool.target, partial(try_prediction, cores=cores))
    return build_graph(
        Job(
            Context(pool.target, prediction),
            dict(zip(names, pool.structures, strict=True)),
            singles=dict.fromkeys(names if singles else (), singles),
            pools={"all": PoolJob(names, [m for m in methods if isinstance(m, PoolMethod)])},
            confidences=dict(zip(names, pool.confidences, strict=bool(pool.confidences))),
        ),
        cores,
    )


def _collect(pool: Unscored, graph: Graph, done: Mapping[str, TaskResult]) -> Scored:
    outcomes = defaultdict[str, list[Outcome]](list)
    for key in graph.batches:
        for method, by_model in done[key].outcomes.items():
            outcomes[method] += by_model.values()
    results = {method: PoolResult(own) for method, own in outcomes.items()}
    searches = list(filter(None, (done[key].searches for key in graph.blocks)))
    return Scored(pool, results | done[graph.pools["all"]].results, searches)
