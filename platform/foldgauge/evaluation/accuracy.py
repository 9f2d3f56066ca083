"""How accurate the methods are on whole models: Cao14's five measures, and CASP's own."""

from dataclasses import replace

import numpy as np
import polars as pl

from foldgauge.evaluation.measures import (
    FIVE_MEASURES,
    MIN_MODELS_TO_CORRELATE,
    MODEL_MEASURES,
    PER_TARGET,
    known_mean,
)
from foldgauge.evaluation.reader import NotAvailable
from foldgauge.evaluation.scores import direction, is_of_interface
from foldgauge.evaluation.statistics import correlation_from_sums, mean_with_interval
from foldgauge.evaluation.study import Focus, Study, chosen_measure, reference_method

_OF_INTERFACES = ("rank", "pearson", "loss", "lowered_by_skipping")
_GRID = 50


def leaderboard(study: Study, focus: Focus) -> pl.DataFrame:
    by = chosen_measure(focus, list(MODEL_MEASURES))
    if by == "absolute_error" and direction(study.yardstick) < 0:
        raise NotAvailable(f"No score is on the scale of {study.yardstick}. Use another measure.")
    measures = FIVE_MEASURES if by in FIVE_MEASURES else (by, *FIVE_MEASURES)
    return with_interfaces(
        study, study.verdicts().leaderboard(measures, focus.measure, intervals=True)
    )


def of_interfaces(study: Study) -> Study:
    """Return a study against a measure of the interface: its own, or else the default one."""
    found = [name for name in (study.yardstick, *study.yardsticks()) if is_of_interface(name)]
    if not found:
        raise NotAvailable(
            "This needs complexes and their natives. Run `foldgauge run PATH` on them, or load a "
            "true measure of the interface, such as DockQ, with `foldgauge import-scores FILE`."
        )
    return replace(study, yardstick=found[0])


def with_interfaces(study: Study, table: pl.DataFrame) -> pl.DataFrame:
    """Add the figures for the interface to a leaderboard of complexes."""
    try:
        other = of_interfaces(study)
        results = other.verdicts()
    except NotAvailable:
        return table
    if other != study:
        figures = results.leaderboard(("pearson", "loss"))
        figures = figures.select("method", pl.col(_OF_INTERFACES).name.prefix("interface_"))
        table = table.join(figures, on="method", how="left", maintain_order="left")
        table = table.with_columns(interface_yardstick=pl.lit(other.yardstick))
    return table.with_columns(interface_from(other))


def interface_from(study: Study) -> pl.Expr:
    """Return the column that says which score of each `method` is judged on the interface."""
    has_one = pl.col("method").is_in(list(study.scores().interface_scores))
    judged = pl.when(has_one).then(pl.lit("interface_score")).otherwise(pl.lit("score"))
    return judged.alias("interface_from")


def interface_leaderboard(study: Study, focus: Focus) -> pl.DataFrame:
    return leaderboard(of_interfaces(study), focus)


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
        columns |= mean_with_interval(
            measure, np.stack(means, axis=1), proteins=verdicts.shared_proteins
        )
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
        columns |= mean_with_interval(
            name, np.where(np.isnan(change), np.nan, values), proteins=study.proteins(targets)
        )
    return pl.DataFrame({"method": methods, "measure": measure, **columns}, nan_to_null=True)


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
    means = mean_with_interval("pearson", values, proteins=study.proteins(study.targets()))
    return pl.DataFrame(columns | means, nan_to_null=True)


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
