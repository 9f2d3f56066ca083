"""Findings about merging methods, and about combining models."""

import numpy as np
import polars as pl

from foldgauge.evaluation import consensus
from foldgauge.evaluation.results import Results
from foldgauge.evaluation.statistics import wilcoxon
from foldgauge.evaluation.study import Focus, Study
from foldgauge.output.report.findings.leads import labels, lead_in_table, luck, luck_between
from foldgauge.output.report.wording import counted, figure, shown


def ablation(table: pl.DataFrame, study: Study, focus: Focus) -> str:
    whole, most = table.row(0, named=True), table.row(1, named=True)
    opening = f"The consensus of {table.height - 1} methods has a loss of {figure(whole['loss'])}"
    if most["z_change"] >= 0:
        return f"{opening}, and picks no worse without any one of them."
    return (
        f"{opening}. It misses {shown(study, most['without'])} most: without it the pick's Z-score "
        f"falls by {figure(-most['z_change'])}, which {luck(most['p'], most['p_holm'])}."
    )


def contributions(table: pl.DataFrame, study: Study, focus: Focus) -> str:
    what = "the loss that it saves a consensus,"
    return lead_in_table(table, "loss_saved", what, labels(table, study))


def subsets(table: pl.DataFrame, study: Study, focus: Focus) -> str:
    best, whole = table.row(0, named=True), table.row(-1, named=True)
    opening = (
        f"The best subset, {len(best['members'].split(', '))} of the {whole['size']} methods, has "
        f"a loss of {figure(best['in_sample_loss'])} on the targets that chose it"
    )
    if (held_out := best["cross_validated_loss"]) is None:
        return f"{opening}; one protein is too few to cross-validate that."
    helps = held_out < whole["in_sample_loss"]
    return (
        f"{opening} and of {figure(held_out)} on others, which is "
        f"{'' if helps else 'no '}better than all {whole['size']} together "
        f"({figure(whole['in_sample_loss'])})."
    )


def beside_members(table: pl.DataFrame, study: Study, focus: Focus) -> str:
    return _standing(table, consensus.beside_members(study), study, "member")


def in_field(table: pl.DataFrame, study: Study, focus: Focus) -> str:
    return _standing(table, consensus.in_field(study, focus), study, "method of the field")


def _standing(table: pl.DataFrame, results: Results, study: Study, rival: str) -> str:
    """Say where the best row that is no stored method stands among those that are."""
    is_stored = pl.col("method").is_in(list(study.source.origins()))
    own, others = table.filter(~is_stored), table.filter(is_stored).drop_nulls("rank")
    if own.is_empty() or not own["targets"][0]:
        return "The consensus cannot be judged: its members were trained on these targets."
    row = own.row(0, named=True)
    name = row["method"][0].upper() + row["method"][1:]
    if row["rank"] is None:
        return (
            f"{name} covers only {row['targets']} of {counted(len(results.targets), 'target')}, "
            "those that every member scored, so it is not ranked; on those its loss is "
            f"{figure(row['own_loss'])}."
        )
    opening = (
        f"{name} has a loss of {figure(row['loss'])} over "
        f"{counted(row['shared_targets'], 'target')}, and takes place {row['rank']} of "
        f"{table['rank'].count()}"
    )
    if others.is_empty():
        return f"{opening}."
    best = others.row(0, named=True)
    verdict = luck_between(results, "loss", row["method"], best["method"], study)
    return (
        f"{opening}. The best {rival}, {shown(study, best['method'])}, has {figure(best['loss'])}; "
        f"the difference {verdict}."
    )


def combination(table: pl.DataFrame, study: Study, focus: Focus) -> str:
    targets, means = table.group_by("target").agg(pl.col("change").mean())
    change = means.to_numpy().round(9)
    (p,) = wilcoxon(change[:, None], study.proteins(targets))
    return (
        f"Combination changed the first model's GDT-TS by {np.mean(change):+.4f} on average: up on "
        f"{(change > 0).sum()} and down on {(change < 0).sum()} of "
        f"{counted(len(change), 'target')}. That {luck(p)}."
    )
