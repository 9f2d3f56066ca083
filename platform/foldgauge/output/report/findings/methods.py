"""Findings about methods and predictors, over all targets."""

import numpy as np
import polars as pl

from foldgauge.evaluation.local_measures import DISTANCE_BINS
from foldgauge.evaluation.predictors import PLACES
from foldgauge.evaluation.scores import direction
from foldgauge.evaluation.significance import results_for
from foldgauge.evaluation.study import Focus, Study
from foldgauge.evaluation.yardsticks import by_yardstick
from foldgauge.output.report.analysis import Find
from foldgauge.output.report.findings.leads import (
    LUCK,
    labels,
    lead,
    lead_in_table,
    luck,
    luck_between,
    title_of,
)
from foldgauge.output.report.wording import counted, figure, series, shown, truth_name

_NO_FIGURES = "The pools are too small or too even for this."


def leader(table: pl.DataFrame, study: Study, focus: Focus) -> str:
    measure = focus.measure or "pearson"
    return lead(results_for(study, measure), measure, study)


def leader_on(measure: str) -> Find:
    return lambda table, study, focus: lead(study.verdicts(), measure, study)


def yardsticks(table: pl.DataFrame, study: Study, focus: Focus) -> str:
    measure = focus.measure or "pearson"
    led: dict[str, list[str]] = {}
    for yardstick, results in by_yardstick(study).items():
        firsts = [results.methods[m] for m in np.flatnonzero(results.ranks(measure) == 1)]
        if firsts:
            names = series([shown(study, name) for name in firsts], 2)
            led.setdefault(names, []).append(truth_name(yardstick))
    if not led:
        return _NO_FIGURES
    parts = (f"{names} against {series(found, 6)}" for names, found in led.items())
    depends = "depends" if len(led) > 1 else "does not depend"
    return f"The leader on {title_of(measure)} {depends} on the yardstick: {'; '.join(parts)}."


def per_target(table: pl.DataFrame, study: Study, focus: Focus) -> str:
    measure = focus.measure or "pearson"
    by = "method" if focus.target else "target"
    means = table.group_by(by).agg(pl.col(measure).mean()).drop_nulls()
    means = means.sort(-results_for(study, measure).sign(measure) * pl.col(measure), by)
    if means.is_empty():
        return _NO_FIGURES
    (best, highest), (worst, lowest) = means.row(0), means.row(-1)
    title = title_of(measure)
    if focus.target:
        best, worst = shown(study, best), shown(study, worst)
        rest = f", and {worst} the worst ({figure(lowest)})" if means.height > 1 else ""
        return f"On {focus.target}, {best} has the best {title} ({figure(highest)}){rest}."
    whose = f"{shown(study, focus.method)}'s" if focus.method else "The methods' mean"
    return (
        f"{whose} {title} is best on {best} ({figure(highest)}) and worst on {worst} "
        f"({figure(lowest)}); its median over {counted(means.height, 'target')} is "
        f"{figure(float(np.median(means[measure])))}."
    )


def kinds(table: pl.DataFrame, study: Study, focus: Focus) -> str:
    measure = focus.measure or "pearson"
    rows = table.sort(-study.verdicts().sign(measure) * pl.col(measure), nulls_last=True)
    names = [
        f"the average {kind.replace('single', 'single-model')} method" for kind in rows["kind"]
    ]
    return "T" + lead_in_table(rows, measure, title_of(measure), names)[1:]


def stages(table: pl.DataFrame, study: Study, focus: Focus) -> str:
    measure = table["measure"][0]
    fall = -study.verdicts().sign(measure) * table["change"]
    clear = ((table["change_low"] > 0) | (table["change_high"] < 0)).sum()
    return (
        f"{(fall > 0).sum()} of {counted(table.height, 'method')} have a worse {title_of(measure)} "
        f"on stage 2 than on stage 1, and {(fall < 0).sum()} a better one; for {clear} the change "
        "is more than luck, as its 95% interval leaves out 0."
    )


def summed(column: str, what: str) -> Find:
    """Return the finding of a table of methods that is ranked on `column`."""
    return lambda table, study, focus: lead_in_table(table, column, what, labels(table, study))


def interface_residues(table: pl.DataFrame, study: Study, focus: Focus) -> str:
    firsts = table.drop_nulls("pearson").unique("truth", keep="first", maintain_order=True)
    leads = (
        f"{shown(study, method)} against {truth_name(truth)} ({figure(r)})"
        for method, truth, r in firsts.select("method", "truth", "pearson").iter_rows()
    )
    return f"The highest Pearson r is that of {'; '.join(leads)}." if firsts.height else _NO_FIGURES


def wins(table: pl.DataFrame, study: Study, focus: Focus) -> str:
    ranked = table.drop_nulls("rank")
    if ranked.is_empty():
        return _NO_FIGURES
    names, counts, results = labels(ranked, study), ranked["best_of_picks"], study.verdicts()
    targets = counted(results.shared_targets.sum(), "target")
    opening = f"{names[0]} made the best of all the picks on {counts[0]} of {targets}"
    if ranked.height == 1:
        return f"{opening}."
    verdict = luck_between(results, "loss", ranked["method"][0], ranked["method"][1], study)
    return f"{opening}, and {names[1]} on {counts[1]}; the difference in their loss {verdict}."


def pooled(table: pl.DataFrame, study: Study, focus: Focus) -> str:
    results, method = study.verdicts(), table["method"][0]
    m = results.methods.index(method)
    r = results.mean("pooled_pearson")[m]
    if np.isnan(r):
        return f"{shown(study, method)} scored too few models to be compared."
    truth = truth_name(study.yardstick)
    return (
        f"Over {counted(results.models[m], 'model')}, the scores of "
        f"{shown(study, method)} have a Pearson r of {figure(r)} with "
        f"{truth if direction(study.yardstick) > 0 else f'minus the {truth}'}."
    )


def agreement(table: pl.DataFrame, study: Study, focus: Focus) -> str:
    pairs = table.drop_nulls("pearson").sort(-pl.col("pearson"), "method", "against")
    if pairs.is_empty():
        return _NO_FIGURES
    most, least = (
        (
            f"{shown(study, row['method'])} and {shown(study, row['against'])}",
            figure(row["pearson"]),
        )
        for row in (pairs.row(0, named=True), pairs.row(-1, named=True))
    )
    if pairs.height == 1:
        return "The scores of {} have a mean Pearson r of {}.".format(*most)
    return "{} agree most (mean Pearson r {}); {} agree least ({}).".format(*most, *least)


def error_by_distance(table: pl.DataFrame, study: Study, focus: Focus) -> str:
    weight = pl.col("residues")
    missed = (
        table.filter(pl.col("distance_from") < DISTANCE_BINS - 1)
        .group_by("method")
        .agg(by=(pl.col("absolute_error") * weight).sum() / weight.sum())
        .sort("by", "method")
    )
    if missed.is_empty():
        return f"Every residue is {DISTANCE_BINS - 1} Å or more from its true place."
    names = labels(missed, study)
    rest = f", and {names[-1]} by most ({missed['by'][-1]:.1f} Å)" if names[1:] else ""
    return (
        f"For residues under {DISTANCE_BINS - 1} Å from their true place, {names[0]} misses the "
        f"true error by least ({missed['by'][0]:.1f} Å on average){rest}."
    )


def largest_cluster(table: pl.DataFrame, study: Study, focus: Focus) -> str:
    targets = table.group_by("target").agg(pl.col("ratio", "pearson").mean()).sort("ratio")
    poor, rest = (targets.filter((pl.col("ratio") < 1) == side) for side in (True, False))
    if poor.is_empty():
        return f"On all {counted(rest.height, 'target')} the largest cluster is above average."
    there, elsewhere = (part["pearson"].to_numpy() for part in (poor, rest))
    return (
        f"On {poor.height} of {counted(targets.height, 'target')} "
        f"({series(poor['target'].to_list())}) the models that agree are worse than the pool's "
        f"mean; there the methods' mean Pearson r is {figure(there.mean())}"
        + (f", against {figure(elsewhere.mean())} elsewhere." if rest.height else ".")
    )


def cluster_dependence(table: pl.DataFrame, study: Study, focus: Focus) -> str:
    clear = (table["dependence_low"] > 0).sum()
    return (
        f"The accuracy of {labels(table, study)[0]} follows the largest cluster's quality most "
        f"closely (r = {figure(table['dependence'][0])}); for {clear} "
        f"of {counted(table.height, 'method')} the dependence is more than luck, as its 95% "
        "interval is above 0."
    )


def repacking(table: pl.DataFrame, study: Study, focus: Focus) -> str:
    rows = table.drop_nulls("difference").sort("p", -pl.col("difference").abs(), "method")
    if rows.is_empty():
        return _NO_FIGURES
    top = rows.row(0, named=True)
    return (
        f"Repacking changes {(rows['p_holm'] < LUCK).sum()} of {counted(rows.height, 'figure')} by "
        f"more than luck. The clearest change is {top['difference']:+.3f} in the "
        f"{title_of(top['measure'])} of {shown(study, top['method'])}, which "
        f"{luck(top['p'], top['p_holm'])}."
    )


def predictors(table: pl.DataFrame, study: Study, focus: Focus) -> str:
    what = "the summed Z of first models"
    return lead_in_table(table, "z_first", what, list(map(_group, table["predictor"])))


def selectors(table: pl.DataFrame, study: Study, focus: Focus) -> str:
    top = table.row(0, named=True)
    return (
        f"{shown(study, top['method'])} built no model, but the first models that it selects have "
        f"a summed Z of {figure(top['z_first'])} over {counted(top['targets'], 'target')}, which "
        f"would take place {top['would_rank']} among the predictors."
    )


def picked_predictors(table: pl.DataFrame, study: Study, focus: Focus) -> str:
    totals = table.group_by("predictor").agg(pl.col(PLACES[0], "top_five").sum().round(9))
    (first, firsts), (five, fives) = (
        totals.sort(-pl.col(column), "predictor").select("predictor", column).row(0)
        for column in (PLACES[0], "top_five")
    )
    by = counted(table["method"].n_unique(), "method")
    return (
        f"Of the {counted(sum(totals[PLACES[0]]), 'first pick')} of "
        f"{shown(study, focus.method) if focus.method else by}, {_group(first)} built the most "
        f"({round(firsts)}); {_group(five)} is most often in the top five "
        f"({counted(fives, 'time')})."
    )


def _group(predictor: str) -> str:
    return f"group {predictor}" if predictor.isdigit() else predictor
