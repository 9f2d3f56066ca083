"""The targets that an analysis's figures really rest on, where its table does not list them."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import compress

import numpy as np
import polars as pl

from foldgauge.evaluation import casp_ranking, clusters, consensus, predictors, residues
from foldgauge.evaluation.measures import MIN_MODELS_TO_CORRELATE
from foldgauge.evaluation.results import Results
from foldgauge.evaluation.significance import results_for
from foldgauge.evaluation.study import Focus, Study, reference_method
from foldgauge.evaluation.yardsticks import by_yardstick


def _shared(*results: Results) -> list[str]:
    return sorted({t for found in results for t in compress(found.targets, found.shared_targets)})


def _sorted(targets: Iterable[str]) -> list[str]:
    return sorted(set(targets))


def shared(study: Study, focus: Focus) -> list[str]:
    """Those that the ranked methods share."""
    return _shared(results_for(study, focus.measure or "pearson"))


def tested(study: Study, focus: Focus) -> list[str]:
    """Those on which two methods have the measure, among them the methods in focus."""
    measure = focus.measure or "pearson"
    results = results_for(study, measure)
    has = ~np.isnan(results.comparable(measure))
    named = [results.methods.index(name) for name in (focus.method, focus.against) if name]
    return list(compress(results.targets, (has.sum(axis=1) > 1) & has[:, named].all(axis=1)))


def scored(study: Study, focus: Focus) -> list[str]:
    """Those on which the method in focus is judged."""
    results = study.verdicts()
    method = reference_method(results, "pearson", focus.method)
    return list(compress(results.targets, results.scored[:, method]))


def assessed(study: Study, focus: Focus) -> list[str]:
    """Those that count in CASP's Z-scores."""
    results = casp_ranking.assessed(study)
    return list(compress(results.targets, results.untrained))


def in_rows(rows: Callable[[Study], pl.DataFrame]) -> Callable[[Study, Focus], list[str]]:
    """Those in the rows that a table sums up."""
    return lambda study, focus: _sorted(rows(study)["target"])


def compared(study: Study, focus: Focus) -> list[str]:
    """Those on which two methods scored enough models to correlate, native or not."""
    pool = study.scores()
    enough = (
        (target, np.isfinite(pool.scores[:, at]).sum(axis=1) >= MIN_MODELS_TO_CORRELATE)
        for target, at in pool.spans()
    )
    return [target for target, methods in enough if methods.sum() > 1]


def in_both_stages(study: Study, focus: Focus) -> list[str]:
    first, second = (replace(study, pool=pool).verdicts().targets for pool in ("stage1", "stage2"))
    return _sorted(set(first) & set(second))


def by_any_yardstick(study: Study, focus: Focus) -> list[str]:
    return _shared(*by_yardstick(study).values())


def with_residues(study: Study, focus: Focus) -> list[str]:
    return residues.targets_with_distances(study)


def clustered(study: Study, focus: Focus) -> list[str]:
    return _sorted(clusters.largest_cluster(study, focus)["target"])


def of_predictors(study: Study, focus: Focus) -> list[str]:
    return _sorted(predictors.built_models(study)["target"])


def picked_from(study: Study, focus: Focus) -> list[str]:
    pool = study.scores().select(None if focus.method is None else [focus.method])
    return _sorted(pool.models["target"].filter(np.isfinite(pool.scores).any(axis=0)))


def of_members(study: Study, focus: Focus) -> list[str]:
    return _shared(consensus.member_verdicts(study))


def beside_members(study: Study, focus: Focus) -> list[str]:
    return _shared(consensus.beside_members(study))


def in_field(study: Study, focus: Focus) -> list[str]:
    return _shared(consensus.in_field(study, focus))
