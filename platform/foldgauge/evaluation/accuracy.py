"""How accurate the methods are on whole models: Cao14's five measures, and CASP's own."""

from dataclasses import replace

import numpy as np
import polars as pl

from foldgauge.evaluation.measures import (
    FIVE_MEASURES,
    MIN_MODELS_TO_CORRELATE,
    MODEL_MEASURES,
    PER_TARGET,
    auc,
    floored_z,
    known_mean,
)
from foldgauge.evaluation.reader import NotAvailable
from foldgauge.evaluation.scores import direction
from foldgauge.evaluation.statistics import correlation_from_sums, mean_with_interval
from foldgauge.evaluation.study import Focus, Study, chosen_measure, reference_method
from foldgauge.selection.ranks import mean_ranks

_GOOD_MODEL = 0.5
_CASP16_WEIGHTS = {"pearson": 0.5, "spearman": 0.5, "auc": 1, "loss": 1}
_GRID = 50


def leaderboard(study: Study, focus: Focus) -> pl.DataFrame:
    by = chosen_measure(focus, list(MODEL_MEASURES))
    if by == "absolute_error" and direction(study.yardstick) < 0:
        raise NotAvailable(f"No score is on the scale of {study.yardstick}. Use another measure.")
    measures = FIVE_MEASURES if by in FIVE_MEASURES else (by, *FIVE_MEASURES)
    return study.verdicts().leaderboard(measures, focus.measure, intervals=True)


def per_target(study: Study, focus: Focus) -> pl.DataFrame:
    return focus.rows_of(study.verdicts().per_target(), "method", "target")


def kinds(study: Study, focus: Focus) -> pl.DataFrame:
    """Return the mean over the methods of each kind: single-model against consensus."""
    verdicts, kind_of = study.verdicts(), study.kinds()
    kind = np.array([kind_of.get(method) or "" for method in verdicts.methods])
    found = sorted(set(kind[verdicts.compared]) - {""})
    if len(found) < 2:
        raise NotAvailable(
            "This needs built-in methods of two kinds. Run `foldgauge run PATH` on coordinates."
        )
    columns = {"methods": np.array([(verdicts.compared & (kind == k)).sum() for k in found])}
    columns["targets"] = np.full(len(found), verdicts.shared_targets.sum())
    for measure in dict.fromkeys([chosen_measure(focus, PER_TARGET), "pearson", "loss"]):
        means = [known_mean(verdicts.shared(measure)[:, kind == k], axis=1) for k in found]
        columns |= mean_with_interval(measure, np.stack(means, axis=1))
    return pl.DataFrame({"kind": found, **columns}, nan_to_null=True)


def stages(study: Study, focus: Focus) -> pl.DataFrame:
    """Return each method on stage 1 and on stage 2, over the targets where it covers both."""
    if not {"stage1", "stage2"} <= set(study.source.pools()[study.dataset]):
        raise NotAvailable("The dataset does not have both a stage1 and a stage2 pool.")
    measure = chosen_measure(focus, PER_TARGET)
    both = [replace(study, pool=pool).verdicts() for pool in ("stage1", "stage2")]
    methods = [name for name in both[0].methods if name in both[1].methods]
    targets = [name for name in both[0].targets if name in both[1].targets]
    if not methods or not targets:
        raise NotAvailable("No target was judged in both stages.")
    first, second = (
        stage.comparable(measure)[np.isin(stage.targets, targets)][
            :, np.isin(stage.methods, methods)
        ]
        for stage in both
    )
    change = second - first
    columns = {"targets": (~np.isnan(change)).sum(axis=0)}
    for name, values in (("stage1", first), ("stage2", second), ("change", change)):
        columns |= mean_with_interval(name, np.where(np.isnan(change), np.nan, values))
    return pl.DataFrame({"method": methods, "measure": measure, **columns}, nan_to_null=True)


def casp_measures(study: Study, focus: Focus) -> pl.DataFrame:
    """Return summed two-pass Z-scores, AUC and absolute error. A skipped target adds 0.

    A target that a ranked method was trained on is no fault of its own, and counts for nobody.
    """
    verdicts = study.verdicts()
    counted = ~(verdicts.trained_on & verdicts.compared).any(axis=1)
    z = {
        measure: floored_z(verdicts.sign(measure) * verdicts.comparable(measure)[counted])
        for measure in _CASP16_WEIGHTS
    }
    combined = sum(weight * z[measure] for measure, weight in _CASP16_WEIGHTS.items())
    pooled = np.full(len(verdicts.methods), np.nan)
    if len(at := verdicts.pooled_models) and direction(study.yardstick) > 0:
        ranks = mean_ranks(verdicts.pool.scores[verdicts.compared][:, at])
        pooled[verdicts.compared] = auc(ranks, verdicts.pool.truth[at] >= _GOOD_MODEL)
    sums = mean_with_interval("z_sum", np.asarray(combined), counted.sum())
    return verdicts.table(
        verdicts.ranks("pearson", np.where(verdicts.compared, sums["z_sum"], np.nan)),
        **sums,
        **{f"z_{measure}": values.sum(axis=0) for measure, values in z.items()},
        **verdicts.with_interval("auc"),
        pooled_auc=pooled,
        **verdicts.with_interval("absolute_error"),
    )


def agreement(study: Study, focus: Focus) -> pl.DataFrame:
    """Return the mean Pearson correlation of each two methods, which needs no native."""
    pool = study.need_scores()
    if len(pool.methods) < 2:
        raise NotAvailable("This needs two methods. Run `foldgauge score`.")
    first, second = np.triu_indices(len(pool.methods), 1)
    correlations = []
    for _, at in pool.spans():
        scores = pool.scores[:, at]
        has = (~np.isnan(scores)).astype(float)
        x = np.nan_to_num(scores - np.fmin.reduce(scores, axis=1, keepdims=True))
        n, sums, squares = has @ has.T, x @ has.T, (x * x) @ has.T
        r = correlation_from_sums((n, sums, sums.T, squares, x @ x.T, squares.T))
        r = np.where(n >= MIN_MODELS_TO_CORRELATE, np.nan_to_num(r), np.nan)
        correlations.append(r[first, second])
    values, names = np.array(correlations).reshape(-1, len(first)), pl.Series(pool.methods)
    columns = {
        "method": names.gather(first),
        "against": names.gather(second),
        "targets": (~np.isnan(values)).sum(axis=0),
    }
    return pl.DataFrame(columns | mean_with_interval("pearson", values), nan_to_null=True)


def pooled(study: Study, focus: Focus) -> pl.DataFrame:
    """Return how many models fall in each cell of a grid of one method's score by true score."""
    verdicts = study.verdicts()
    m = reference_method(verdicts, "pearson", focus.method)
    scores, truth = verdicts.pool.scores[m], direction(study.yardstick) * verdicts.pool.truth
    known = ~np.isnan(scores + truth) & ~verdicts.pool.trained_on[m]
    counts, score_edges, true_edges = np.histogram2d(scores[known], truth[known], _GRID)
    row, column = counts.nonzero()
    return pl.DataFrame(
        {
            "method": pl.repeat(verdicts.methods[m], len(row), eager=True),
            "score_from": score_edges[row],
            "score_to": score_edges[row + 1],
            "true_from": true_edges[column],
            "true_to": true_edges[column + 1],
            "models": counts[row, column].astype(int),
        }
    )
