"""Computing what a store lacks, a few targets at a time, and publishing as it goes."""

import logging
import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace

from foldgauge.geometry.pairs import reference_limits
from foldgauge.methods.applying import BY_CHAINS_ALONE, caution, misfit
from foldgauge.methods.base import Method
from foldgauge.options import Scoring
from foldgauge.pipeline.collecting import collect
from foldgauge.pipeline.graph import Graph, Job, build_graph, model_seconds, pair_seconds, window_of
from foldgauge.pipeline.jobs import load_jobs
from foldgauge.pipeline.plugins.isolation import isolated_call, sent_together, stop_children
from foldgauge.pipeline.predictions import Predictions
from foldgauge.pipeline.runs import rare_collections
from foldgauge.pipeline.training_targets import with_training_targets
from foldgauge.pipeline.workers import Window, core_count, overlapping, start_workers
from foldgauge.progress import progress_bar
from foldgauge.store.imports.directions import check_directions
from foldgauge.store.leaderboards import judged_by_older_rules
from foldgauge.store.runs import Run
from foldgauge.store.saving import save, save_methods
from foldgauge.store.staleness import Plan, plan_datasets
from foldgauge.store.user_consensus import refresh_consensus
from foldgauge.store.versions import bring_back, use_versions
from foldgauge_schemas.versions import names_a_version

log = logging.getLogger("foldgauge")

_WINDOW_SECONDS_A_CORE = 3
_PREDICTION_SECONDS_A_RESIDUE = 1e-3
_WINDOW_RESIDUES = 1_000_000  # Two windows are held: about 1 GiB of models and their scores.
_WINDOW_TARGETS = 100  # Enough to share the cost of a query.
_MIN_PUBLISH_GAP = 5  # Seconds. A killed run loses what it did since the last publish.
_PUBLISH_SHARE = 0.05  # A publish copies the store, so a large one is published less often.


def score_store(
    run: Run, scoring: Scoring, methods: Sequence[Method], datasets: Sequence[str]
) -> None:
    """Bring the true scores of `datasets`, and the scores of `methods`, up to date."""
    workers, scheduler = scoring.workers, scoring.scheduler
    with run.step("plan"), rare_collections():
        methods = with_training_targets(run, methods)
        versions = run.versions["methods"] = {method.name: method.version for method in methods}
        for name in filter(names_a_version, scoring.methods or ()):
            versions |= bring_back(run, name, datasets, beside=versions)
        use_versions(run, methods, datasets)
        plans = run.read(plan_datasets, datasets, methods, scoring.whole_native)
        save_methods(run, methods)
    if plans:
        _report_misfits(plans, methods, scoring.methods or ())
        python_seconds = sum(_python_seconds(plan) for plan in plans)
        cores = core_count(workers, scheduler)
        with (
            start_workers(workers, scheduler, python_seconds) as compute,
            closing(Predictions(run, plans, core_count(workers, None))) as predictions,
            progress_bar("Scoring", sum(_seconds(plan) for plan in plans)) as advance,
        ):
            due = time.monotonic() + _MIN_PUBLISH_GAP
            groups = _windows(plans, _WINDOW_SECONDS_A_CORE * cores)
            windows = (_load_window(run, group, predictions) for group in groups)
            for work, results in overlapping(compute, windows, cores, advance):
                with run.step("score"):
                    done = results.result()
                with run.step("save"):
                    save(run, [(plan, collect(plan, graph, done)) for plan, graph in work])
                is_last = work[-1][0] is plans[-1]
                if (start := time.monotonic()) > due and not is_last:
                    with run.step("publish"):
                        run.publish_so_far()
                    spent = time.monotonic() - start
                    due = time.monotonic() + max(_MIN_PUBLISH_GAP, spent / _PUBLISH_SHARE)
        _report_failures(run)
    check_directions(run)
    stop_children()  # Those that loaded a plug-in, if there was nothing to score.
    refresh_consensus(run)
    if outdated := run.read(judged_by_older_rules) & set(datasets):
        run.touched |= outdated
        run.evaluate()


def _python_seconds(plan: Plan) -> float:
    """Estimate the CPU time of what holds the GIL: single-model methods, and complexes' pairs."""
    # Plug-ins run in processes of their own, so they gain nothing from more.
    isolated = {m.name for m in plan.methods if isolated_call(m)}
    own = sum(m.name not in isolated for methods in plan.singles.values() for m in methods)
    return model_seconds(len(plan.target.sequence), own) + _pair_seconds(plan) * bool(
        plan.target.chains
    )


def _single_seconds(plan: Plan) -> float:
    return model_seconds(len(plan.target.sequence), sum(map(len, plan.singles.values())))


def _pair_seconds(plan: Plan) -> float:
    limit, _ = reference_limits(bool(plan.target.chains))
    sizes = [len(plan.pools[pool]) for pool in plan.pooled]
    return sum(size * min(size, limit) / 2 for size in sizes) * pair_seconds(plan.target)


def _seconds(plan: Plan) -> float:
    """Estimate all the CPU time of a plan, if no pair has been searched yet."""
    others = sum(len(plan.pools[pool]) for pool in plan.pooled) + sum(
        map(len, plan.truths.values())
    )
    rest = model_seconds(len(plan.target.sequence), others)
    return _single_seconds(plan) + _pair_seconds(plan) + rest


def _windows(plans: Sequence[Plan], seconds: float) -> Iterator[list[Plan]]:
    window: list[Plan] = []
    residues, work = 0, 0.0
    for plan in plans:
        window.append(plan)
        residues += len(plan.contents) * len(plan.target.sequence)
        work += _seconds(plan)
        work += plan.needs_sequence * _PREDICTION_SECONDS_A_RESIDUE * len(plan.target.sequence)
        if work > seconds or residues > _WINDOW_RESIDUES or len(window) == _WINDOW_TARGETS:
            yield window
            window, residues, work = [], 0, 0.0
    if window:
        yield window


def _load_window(
    run: Run, plans: Sequence[Plan], predictions: Predictions
) -> Window[list[tuple[Plan, Graph]]]:
    predicted = [predictions.get(plan) for plan in plans]
    with run.step("load"):
        jobs = load_jobs(run, plans, predicted)
        graphs = [build_graph(_with_variants_together(job)) for job in jobs]
    return window_of(list(zip(plans, graphs, strict=True)), graphs, map(_seconds, plans))


def _report_misfits(plans: Sequence[Plan], methods: Sequence[Method], named: Sequence[str]) -> None:
    """Say which methods that the user chose fit no target, and which judge only the chains."""
    targets = list({bool(plan.target.chains): plan.target for plan in plans}.values())
    for method in methods:
        if method.name in map(str.lower, named) and all(misfit(method, t) for t in targets):
            log.warning(
                "Not run on %s and its like: %s", targets[0].name, misfit(method, targets[0])
            )
    for target in targets:
        if alone := [method.name for method in methods if caution(method, target)]:
            log.warning("%s: %s", ", ".join(alone), BY_CHAINS_ALONE)


def _with_variants_together(job: Job) -> Job:
    names = {model: tuple(m.name for m in methods) for model, methods in job.singles.items()}
    alike = dict(zip(names.values(), job.singles.values(), strict=True))
    together = {key: sent_together(methods) for key, methods in alike.items()}
    return replace(job, singles={model: together[key] for model, key in names.items()})


def _report_failures(run: Run) -> None:
    failures = run.query(
        "SELECT cause, string_agg(DISTINCT method, ', ' ORDER BY method), "
        "count(DISTINCT (dataset, target, model)) AS models FROM predicted_scores "
        "WHERE run = ? AND cause IS NOT NULL GROUP BY cause ORDER BY models DESC, cause",
        run.number,
    ).rows()
    for cause, methods, count in failures[:10]:
        log.warning("Not run on %d model(s): %s: %s", count, methods, cause)
    if len(failures) > 10:
        log.warning("The view not_run has %d more causes.", len(failures) - 10)
