"""Findings of the tests of pairs of methods."""

from collections import Counter

import polars as pl

from foldgauge.evaluation import significance
from foldgauge.evaluation.study import Focus, Study
from foldgauge.output.report.analysis import Find
from foldgauge.output.report.findings.leads import LUCK, labels, pair_luck, title_of
from foldgauge.output.report.pair_charts import sides
from foldgauge.output.report.wording import counted, figure, series, shown


def tests(column: str) -> Find:
    """Return the finding of a table of tests, going by the p-values in `column`."""

    def find(table: pl.DataFrame, study: Study, focus: Focus) -> str:
        if table.height == 1:
            return one_pair(table, study, focus)
        method = focus.method or focus.against or table["method"][0]
        own = significance.pairwise(study, Focus(focus.measure, method)).drop_nulls("p")
        if own.is_empty():
            return f"{shown(study, method)} shares no judged target with another method."
        clear = own.filter(pl.col(column) < LUCK)
        counts = Counter(clear.select(sides(table, study, "rank_biserial")).to_series())
        beats, loses = counts["better"], counts["worse"]
        level = labels(own.filter(pl.col(column) >= LUCK), study, "against")
        how = "after Holm's correction" if column == "p_holm" else "without correction"
        return (
            f"On {title_of(table['measure'][0])}, {shown(study, method)} beats {beats} of the "
            f"{counted(own.height, 'other method')} by more than luck"
            + (f", loses to {loses}" if loses else "")
            + (f", and cannot be told from {series(level, 3)}" if level else "")
            + f". {(table[column] < LUCK).sum()} of the {table[column].count():,} pairs differ, "
            + f"{how}."
        )

    return find


def one_pair(table: pl.DataFrame, study: Study, focus: Focus) -> str:
    method, against, measure = table.select("method", "against", "measure").row(0)
    pair, first, second = (
        Focus(measure, method, against),
        *(shown(study, m) for m in (method, against)),
    )
    test = significance.pairwise(study, pair).row(0, named=True)
    if not test["targets"]:
        return f"{first} and {second} share no target that has a {title_of(measure)}."
    rows = significance.differences(study, pair)
    counts = Counter(rows.select(sides(rows, study, "difference")).to_series())
    targets = counted(rows.height, "target")
    if counts["tied"] == rows.height:
        return f"{first} and {second} tie on {title_of(measure)} on all {targets}."
    sign = significance.results_for(study, measure).sign(measure)
    side = "ahead of" if sign * test["difference"] >= 0 else "behind"
    return (
        f"{first} is {figure(abs(test['difference']))} {side} {second} in mean "
        f"{title_of(measure)}: better on {counts['better']}, worse on {counts['worse']} and "
        f"tied on {counts['tied']} of {targets}. That {pair_luck(test, study, sign)}."
    )
