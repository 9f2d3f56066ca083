"""Who leads, by how much, and whether that is more than luck."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from foldgauge.evaluation.measures import INTERFACE_FIGURES, MEASURES
from foldgauge.evaluation.results import Results
from foldgauge.evaluation.significance import pair_tests
from foldgauge.evaluation.statistics import interval
from foldgauge.evaluation.study import Study
from foldgauge.output.report.wording import counted, figure, in_sentence, p_value, series, shown

LUCK = 0.05
"""A p-value from here up could be luck."""


def title_of(measure: str) -> str:
    if measure in INTERFACE_FIGURES:
        return f"{title_of(INTERFACE_FIGURES[measure])} for the interface"
    return in_sentence(MEASURES[measure].title)


def luck(p: float | None, p_holm: float | None = None) -> str:
    """Return what a test says of a difference, to follow "that"."""
    if p is None or np.isnan(p):
        return "cannot be tested"
    if p >= LUCK:
        return f"could be luck (p = {p_value(p)})"
    if p_holm is None or p_holm == p:
        return f"is more than luck (p = {p_value(p)})"
    corrected = f"(p = {p_value(p)}, or {p_value(p_holm)} after Holm's correction)"
    verdict = "is more than luck" if p_holm < LUCK else "could be luck among so many tests"
    return f"{verdict} {corrected}"


def pair_luck(test: Mapping[str, Any], study: Study, sign: int) -> str:
    """Return `luck` for a row of `pair_tests`, and say so if the ranks contradict the mean."""
    verdict = luck(test["p"], test["p_holm"])
    if (test["p"] or 1) < LUCK and test["difference"] * test["rank_biserial"] < 0:
        favoured = test["method"] if sign * test["rank_biserial"] > 0 else test["against"]
        return f"rests on a few targets: the ranks favour {shown(study, favoured)}, which {verdict}"
    return verdict


def luck_between(results: Results, measure: str, first: str, second: str, study: Study) -> str:
    """Return what the test of two methods says, to follow "that"."""
    if measure == "pooled_pearson":
        draws = results.resampled(measure, results.draws)
        a, b = (draws[:, [results.methods.index(name)]] for name in (first, second))
        (low,), (high,) = interval(a - b)
        if np.isnan(low):
            return luck(None)
        verdict = "could be luck" if low <= 0 <= high else "is more than luck"
        return f"{verdict} (95% interval {low:.3f} to {high:.3f})"
    return pair_luck(_test(results, measure, [first, second], study), study, results.sign(measure))


def _test(results: Results, measure: str, pair: list[str], study: Study) -> dict[str, Any]:
    tests = pair_tests(results, measure, study)
    return tests.filter(pl.col("method").is_in(pair), pl.col("against").is_in(pair)).row(
        0, named=True
    )


def _paired_margin(results: Results, measure: str, pair: list[str], study: Study) -> float | None:
    """Return how far the first of a pair is ahead on what both scored, which is what is tested."""
    if measure == "pooled_pearson":
        return None
    test = _test(results, measure, pair, study)
    side = results.sign(measure) * (1 if test["method"] == pair[0] else -1)
    return None if test["difference"] is None else float(side * test["difference"])


def lead(results: Results, measure: str, study: Study) -> str:
    """Return how far the best method on a measure is ahead of the next."""
    title, ranks, means = title_of(measure), results.ranks(measure), results.mean(measure)
    order = [m for m in np.argsort(ranks, kind="stable") if not np.isnan(ranks[m])]
    if not order:
        return f"No method can be ranked on {title} with so few models and shared targets."
    names = [shown(study, results.methods[m]) for m in order]
    best, tied = figure(means[order[0]]), int((ranks == 1).sum())
    used = results.counted[:, order[0]]
    if measure in results.values:  # A pool of two models has a loss, but no correlation.
        used = used & ~np.isnan(results.values[measure][:, order[0]])
    on = f"over {counted(used.sum(), 'target')}"
    if len(order) == 1:
        return f"{names[0]} is the only method ranked; its {title} is {best} {on}."
    if tied > 1:
        return f"{series(names[:tied])} tie for the lead on {title}, with {best} {on}."
    margin = results.sign(measure) * (means[order[0]] - means[order[1]])
    if margin <= 0:
        return (
            f"{names[0]} leads on {title} with {best} {on}; {names[1]} has "
            f"{figure(means[order[1]])}, but is ranked lower for what it skipped."
        )
    first, second = (results.methods[m] for m in order[:2])
    verdict = luck_between(results, measure, first, second, study)
    paired = _paired_margin(results, measure, [first, second], study)
    is_alike = np.array_equal(*results.used[:, order[:2]].T)
    if paired is not None and not is_alike and figure(paired) != figure(margin):
        return (
            f"{names[0]} leads on {title} with {best} {on}, against {figure(means[order[1]])} for "
            f"{names[1]}. Target by target, on what both scored, it is {figure(abs(paired))} "
            f"{'behind' if paired < 0 else 'ahead'}; that {verdict}."
        )
    return (
        f"{names[0]} leads on {title} with {best} {on}, {figure(margin)} ahead of {names[1]}; "
        f"that {verdict}."
    )


def lead_in_table(table: pl.DataFrame, column: str, what: str, names: list[str]) -> str:
    """Return the lead of a table's first row over its second, judged by their intervals."""
    values = table[column].drop_nulls().to_list()
    if not values:
        return f"There are too few shared targets to compare on {what}."
    opening = f"{names[0]} leads on {what} with {figure(values[0])}"
    if len(values) == 1:
        return f"{opening}, and is the only one ranked."
    tied = [n for n, value in zip(names, values, strict=False) if abs(value - values[0]) < 1e-9]
    if len(tied) > 1:
        return f"{series(tied)} tie for the lead on {what} with {figure(values[0])}."
    (low, high), (other_low, other_high) = table[f"{column}_low", f"{column}_high"].rows()[:2]
    if low is None or other_low is None:
        verdict = "one target cannot tell that from luck"
    elif low <= other_high and other_low <= high:
        verdict = "their 95% intervals overlap, so that could be luck"
    else:
        verdict = "their 95% intervals do not overlap, so that is more than luck"
    return f"{opening}, against {figure(values[1])} for {names[1]}; {verdict}."


def labels(table: pl.DataFrame, study: Study, column: str = "method") -> list[str]:
    return [shown(study, name) for name in table[column]]
