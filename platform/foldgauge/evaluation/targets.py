"""One pool, close up. Only what names a true score needs a native."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from foldgauge.evaluation.accuracy import of_interfaces
from foldgauge.evaluation.clusters import target_tree
from foldgauge.evaluation.inventory import COMPLEXES
from foldgauge.evaluation.reader import NotAvailable
from foldgauge.evaluation.scores import PoolScores, direction, is_of_interface, positions
from foldgauge.evaluation.study import Focus, Study
from foldgauge.selection.ranks import mean_ranks

_NO_TRUTH = "There is no true score here. Add the native and `foldgauge run PATH` again."
_BINS = 20
_LEADS = ("gauge", "multicom", "consensus-14", "gauge-single", "apollo", "consensus-qs")


def _with_truth(pool: PoolScores) -> pl.DataFrame:
    true = pl.Series(direction(pool.yardstick) * pool.truth, nan_to_null=True)
    return pool.models.with_columns(true=true)


def _one_target(study: Study, focus: Focus) -> PoolScores:
    return study.scores().select(targets=[study.target(focus)])


def methods_on(study: Study, focus: Focus) -> list[str]:
    """Return the methods that scored the target in focus."""
    study.need_scores()
    pool = _one_target(study, focus)
    return [pool.methods[m] for m in np.flatnonzero(np.isfinite(pool.scores).any(axis=1))]


def lead_method(study: Study, focus: Focus) -> str:
    """Return the method in focus; by default one that selects, or else the first."""
    here = methods_on(study, focus)
    if focus.method is not None and focus.method not in here:
        raise NotAvailable(f"{focus.method} scored no model of {study.target(focus)}.")
    if not here:
        raise NotAvailable(f"No method has scored {study.target(focus)}. Run `foldgauge score`.")
    return focus.method or preferred_method(here)


def preferred_method(methods: Sequence[str]) -> str:
    """Return the one of `methods` to pick models by, if the user names none."""
    return next(name for name in (*_LEADS, *methods) if name in methods)


def pool_quality(study: Study, focus: Focus) -> pl.DataFrame:
    """Return the size of each pool and the quartiles of its true scores."""
    true = pl.col("true")
    quartiles = {
        "lowest": 0,
        "lower_quartile": 0.25,
        "median": 0.5,
        "upper_quartile": 0.75,
        "highest": 1,
    }
    table = (
        _with_truth(study.scores())
        .group_by("target")
        .agg(
            models=pl.len(),
            with_truth=true.count(),
            **{name: true.quantile(q, "linear") for name, q in quartiles.items()},
        )
    )
    if table.is_empty():
        study.need_scores()
    return table.join(study.source.classes(study.dataset), on="target", how="left").sort("target")


def target_scores(study: Study, focus: Focus) -> pl.DataFrame:
    """Return each method's score and place for each model of a target, beside the truth."""
    study.need_scores()
    pool = _one_target(study, focus)
    method, model = np.nonzero(~np.isnan(pool.scores))
    rows = _with_truth(pool)[model].with_columns(
        method=pl.Series(pool.methods).gather(method),
        score=pool.scores[method, model],
        place=mean_ranks(-pool.scores)[method, model],
        trained_on=pool.trained_on[method, model],
    )
    return rows.sort("method", "place", "model")


def of_folds(study: Study) -> Study:
    """Return a study against a measure of the fold, so that its scores are those that rank."""
    if not is_of_interface(study.yardstick):
        return study
    return replace(
        study, yardstick=next((y for y in study.yardsticks() if not is_of_interface(y)), "")
    )


def both_scores(study: Study, focus: Focus) -> pl.DataFrame:
    """Return `target_scores` of the fold; for complexes, with the interface's score and truth."""
    rows = target_scores(of_folds(study), focus)
    if study.judged_type != COMPLEXES:
        return rows
    pool, keys = _one_target(study, focus), ["model", "method"]
    given = [
        pool.models.select("model", method=pl.lit(method), interface_score=pl.Series(scores))
        for method, scores in pool.interface_scores.items()
    ]
    if given:
        rows = rows.join(
            pl.concat(given).fill_nan(None), on=keys, how="left", maintain_order="left"
        )
    try:
        judged = of_interfaces(of_folds(study))
    except NotAvailable:
        return rows
    true = _with_truth(_one_target(judged, focus)).select(
        "model", pl.col("true").alias(f"true:{judged.yardstick}")
    )
    return rows.join(true, on="model", how="left", maintain_order="left")


def ranking(study: Study, focus: Focus) -> pl.DataFrame:
    """Return a target's models in one method's order."""
    return target_scores(study, focus).filter(method=lead_method(study, focus))


def pool_table(study: Study, focus: Focus) -> pl.DataFrame:
    """Return a target's models in one method's order, with a column of scores for each method."""
    pool, lead = _one_target(study, focus), lead_method(study, focus)
    order = sorted(range(len(pool.methods)), key=lambda m: pool.methods[m] != lead)
    columns = [
        pl.Series(study.label(pool.methods[m]), pool.scores[m], nan_to_null=True) for m in order
    ]
    table = _with_truth(pool).with_columns(columns)
    return table.sort(columns[0].name, "model", descending=[True, False], nulls_last=True)


def distribution(study: Study, focus: Focus) -> pl.DataFrame:
    """Return a histogram of a pool's true scores; without a native, of one method's scores."""
    values, of = _with_truth(_one_target(study, focus))["true"].drop_nulls(), study.yardstick
    by = {}
    if values.is_empty():
        by = {"method": lead_method(study, focus)}
        values, of = ranking(study, focus)["score"], study.label(by["method"])
    span = (0, 1) if values.is_between(0, 1).all() else None
    counts, edges = np.histogram(values.to_numpy(), _BINS, span)
    columns = {"from": edges[:-1], "to": edges[1:], "models": counts}
    return pl.DataFrame({"target": study.target(focus), "score": of, **columns, **by})


def dendrogram(study: Study, focus: Focus) -> pl.DataFrame:
    """Return the leaves in the tree's order, each with the height at which it joins the next."""
    from scipy.cluster.hierarchy import cophenet, leaves_list
    from scipy.spatial.distance import squareform

    tree = target_tree(study, focus)
    order = leaves_list(tree.merges)
    heights = squareform(cophenet(tree.merges))[order[:-1], order[1:]]
    leaves = pl.DataFrame(
        {
            "model": pl.Series(tree.models).gather(order),
            "in_largest_cluster": tree.largest[order],
            "joins_next_at": [*heights.tolist(), None],
        }
    )
    return _with_truth(_one_target(study, focus)).join(leaves, on="model", maintain_order="right")


def similarity(study: Study, focus: Focus) -> pl.DataFrame:
    """Return how alike each two models are, averaged over both ways, in the tree's order."""
    tree, leaves = target_tree(study, focus), dendrogram(study, focus)["model"]
    order = positions(leaves, tree.models)
    row, column = np.divmod(np.arange(len(order) ** 2), len(order))
    pairs = {"model": leaves.gather(row), "other": leaves.gather(column)}
    values = tree.similarity[order[row], order[column]]
    return pl.DataFrame({"target": study.target(focus), **pairs, tree.measure: values})


def models_of(study: Study, focus: Focus) -> list[str]:
    return _one_target(study, focus).models["model"].to_list()


def predicted_against_true(study: Study, focus: Focus) -> pl.DataFrame:
    rows = target_scores(study, focus).drop_nulls("true")
    if rows.is_empty():
        raise NotAvailable(_NO_TRUTH)
    if rows["trained_on"].all():
        raise NotAvailable(
            f"Every method here was trained on {rows['target'][0]}, so none is judged."
        )
    return rows.filter(~pl.col("trained_on")).drop("trained_on")
