"""Scoring one pool with no store."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from foldgauge.methods.applying import methods_for, misfit, protein_targets
from foldgauge.methods.base import CannotScore, PoolMethod, PoolResult, SingleMethod, TryAgain
from foldgauge.pipeline.choosing import choose_methods
from foldgauge.pipeline.graph import Job, PoolJob, build_graph
from foldgauge.pipeline.tasks import Context
from foldgauge.pipeline.workers import core_count, start_workers
from foldgauge.progress import progress_bar
from foldgauge_schemas.errors import FoldgaugeError, UsageError
from foldgauge_schemas.records import Confidence, Structure, Target

if TYPE_CHECKING:
    from foldgauge.methods.features.sequence.prediction import SequencePrediction
    from foldgauge.pipeline.tasks import Predicted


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
    chosen = methods_for(target, chosen)
    singles = [method for method in chosen if isinstance(method, SingleMethod)]
    pooled = [method for method in chosen if isinstance(method, PoolMethod)]
    predicts = prediction is None and any(method.needs_sequence for method in chosen)
    predict = partial(try_prediction, cores=core_count(workers, None))
    graph = build_graph(
        Job(
            Context(target, predict_proteins(target, predict) if predicts else prediction),
            dict(zip(names, structures, strict=True)),
            singles=dict.fromkeys(names if singles else (), singles),
            pools={"all": PoolJob(names, pooled)},
            confidences=dict(zip(names, confidences, strict=bool(confidences))),
        )
    )
    with (
        start_workers(workers, None, graph.python_seconds) as compute,
        progress_bar("Scoring", sum(graph.seconds.values())) as advance,
    ):
        done = compute(graph.tasks, lambda key: advance(graph.seconds[key]))
    results: dict[str, PoolResult] = {}
    for method in singles:
        outcomes = (o for key in graph.batches for o in done[key].outcomes[method.name].values())
        results[method.name] = PoolResult(list(outcomes))
    return results | dict(done[graph.pools["all"]].results)
