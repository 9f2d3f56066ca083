"""CASP's local measures for complexes: what methods say of each residue in a model's interfaces.

The interface residues of all of a target's models are pooled, as CASP's assessors pool them.
"""

from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from foldgauge.evaluation.accuracy import of_interfaces
from foldgauge.evaluation.casp_ranking import assessed_targets, casp_rule, combined_z, z_ranking
from foldgauge.evaluation.measures import MIN_MODELS_TO_CORRELATE, auc, floored_z, pearson
from foldgauge.evaluation.reader import ALL_TRAINED, NotAvailable, each_target, remembered
from foldgauge.evaluation.scores import positions
from foldgauge.evaluation.statistics import mean_with_interval
from foldgauge.evaluation.study import Focus, Study
from foldgauge.selection.ranks import mean_ranks
from foldgauge.store.by_target import of_targets

_RESIDUE = ["model", "chain", "residue"]
_CASP_TRUTHS = ("local_lddt", "patch_qs", "patch_dockq")
_TRUTHS = (*_CASP_TRUTHS, "in_interface")
_MEASURES = ("pearson", "spearman", "auc")
# A residue has patch scores if it is in an interface of the model.
_TRUE_RESIDUES = """
    SELECT target, model, chain, residue, lddt AS local_lddt, patch_qs, patch_dockq,
        in_interface::FLOAT AS in_interface
    FROM residue_truth ANTI JOIN (FROM native_choices WHERE NOT is_best)
        USING (dataset, target, unit, model)
    WHERE {} AND (patch_qs IS NOT NULL OR patch_dockq IS NOT NULL)"""
_TARGETS_A_QUERY = 10  # To plan that query takes longer than to read a target's rows.
_GIVEN = "FROM interface_residue_scores WHERE dataset = ? AND pool = ?"


def _agreement(chances: np.ndarray, truth: np.ndarray, *, is_label: bool) -> tuple[float, ...]:
    """Return `_MEASURES`. The AUC is for finding the best quarter, or the residues with a label."""
    if len(truth) < MIN_MODELS_TO_CORRELATE or truth.min() == truth.max():
        return (np.nan,) * len(_MEASURES)
    ranks, true_ranks = mean_ranks(chances), mean_ranks(truth)
    good = truth > 0 if is_label else true_ranks > 0.75 * len(truth)
    return pearson(chances, truth), pearson(ranks, true_ranks), float(auc(ranks, good))


def _measure_target(study: Study, truth: pl.DataFrame, target: str) -> pl.DataFrame | None:
    query, pool = study.source.query, study.scores().select(targets=[target])
    true = truth.filter(target=target).drop("target").join(pool.models, "model", "semi")
    given = query(
        f"SELECT method, model, chain, residue, chance {_GIVEN} AND target = ?",
        study.dataset,
        study.pool,
        target,
    ).join(true, _RESIDUE)
    trained = {name for name, row in zip(pool.methods, pool.trained_on, strict=True) if row.any()}
    rows = []
    for (method,), own in given.sort(_RESIDUE).group_by("method"):
        if method in trained or method not in (study.methods or [method]):
            continue
        for name in _TRUTHS:
            known = own.drop_nulls(name)
            x, y = (known[column].to_numpy().astype(float) for column in ("chance", name))
            share = known.height / max(true[name].count(), 1)
            counts = known["model"].n_unique(), known.height, share
            rows.append((method, name, *counts, *_agreement(x, y, is_label=name == "in_interface")))
    columns = ["method", "truth", "models", "residues", "coverage", *_MEASURES]
    table = pl.DataFrame(rows, columns, orient="row")
    return table.with_columns(target=pl.lit(target)) if rows else None


@remembered
def by_target(study: Study) -> pl.DataFrame:
    """Return each `method`'s measures on each `target` and `truth`, on its own residues."""
    query, pool = f"SELECT DISTINCT target, method {_GIVEN}", study.scores()
    given = study.source.query(query, study.dataset, study.pool)
    given = given.filter(pl.col("target").is_in(study.targets()))
    targets, tables = sorted(set(given["target"])), []
    for start in range(0, len(targets), _TARGETS_A_QUERY):
        some = targets[start : start + _TARGETS_A_QUERY]
        condition = of_targets((study.dataset, target) for target in some)
        truth = study.source.query(_TRUE_RESIDUES.format(condition))
        tables += each_target(partial(_measure_target, study, truth), some)
    if not tables:
        chosen = set(given.filter(pl.col("method").is_in(pool.methods)).rows())
        if chosen and not chosen & pool.untrained_pairs():
            raise NotAvailable(ALL_TRAINED)
        raise NotAvailable(
            "This needs values for the interface residues of complexes, and their models and "
            "natives. Run `foldgauge run PATH` on them."
        )
    return pl.concat(tables).sort("target", "method", maintain_order=True)


def _cells(rows: pl.DataFrame, values: str) -> tuple[np.ndarray, list[str], list[str], np.ndarray]:
    """Lay one truth's rows out by target and method; also return where each row went."""
    targets, methods = (rows[name].unique().sort().to_list() for name in ("target", "method"))
    at = np.array([positions(rows["target"], targets), positions(rows["method"], methods)])
    cells = np.full((len(targets), len(methods)), np.nan)
    cells[*at] = rows[values].to_numpy()
    return cells, targets, methods, at


def accuracy(study: Study, focus: Focus) -> pl.DataFrame:
    """Return each method's means over its targets, against each true value of a residue."""
    tables = []
    for rows in by_target(study).partition_by("truth"):
        table = rows.group_by("truth", "method").agg(
            pl.len().alias("targets"), pl.col("models", "residues").sum(), pl.mean("coverage")
        )
        table = table.sort("method")
        for measure in _MEASURES:
            cells, targets, *_ = _cells(rows, measure)
            means = mean_with_interval(measure, cells, proteins=study.proteins(targets))
            table = table.hstack(pl.DataFrame(means, nan_to_null=True))
        tables.append(table.sort("pearson", "method", descending=[True, False], nulls_last=True))
    return pl.concat(tables).select("method", pl.exclude("method"))


def z_rows(study: Study) -> pl.DataFrame:
    """Return the rows for `z_ranking`, under CASP's rules for coverage and targets."""
    measured = by_target(study)
    targets = assessed_targets(of_interfaces(replace(study, methods=None)), of_interface=True)
    counted = measured.filter(
        pl.col("target").is_in(targets),
        pl.col("truth").is_in(_CASP_TRUTHS),
        pl.col("coverage") >= casp_rule(study).kept_share,
    )
    tables = [counted[:0].with_columns(z=0.0)]
    for rows in counted.partition_by("truth"):
        z = combined_z({measure: floored_z(_cells(rows, measure)[0]) for measure in _MEASURES})
        tables.append(rows.with_columns(z=z[*_cells(rows, "auc")[3]]))
    return pl.concat(tables)


def ranking(study: Study, focus: Focus) -> pl.DataFrame:
    """Return CASP's ranking on local values, which has no term for the loss."""
    return z_ranking(study, z_rows(study))
