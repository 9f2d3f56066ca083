"""Tables for a terminal, and notes on their coverage."""

import polars as pl

from foldgauge.evaluation.fairness import DEFAULT, GapRule
from foldgauge.evaluation.history import BOARD
from foldgauge.evaluation.measures import MEASURES
from foldgauge.evaluation.study import Focus
from foldgauge.output.report.wording import figure, series


def main_measure(table: pl.DataFrame, focus: Focus) -> str:
    """Return the measure in focus; by default the first that the table has figures for."""
    if "measure" in table:
        return str(table["measure"][0])
    measures = [name for name in table.columns if name in MEASURES]
    return focus.measure or next((name for name in measures if table[name].count()), measures[0])


def coverage_notes(table: pl.DataFrame, rule: GapRule = DEFAULT) -> list[str]:
    """Say what a table of methods did about gaps, if there were any."""
    if "shared_targets" not in table.columns:
        return []
    notes, is_ranked, is_trained = [], pl.col("rank").is_not_null(), pl.col("trained_on") > 0
    if table.filter(is_ranked, pl.col("coverage") < 1).height:
        notes.append(_about_gaps(rule))
        if any(c.sum() for c in table if c.name.endswith("lowered_by_skipping")):
            notes.append("'Lowered by skipping' counts the places that this cost it.")
    if table.filter(~is_ranked, ~is_trained).height:
        notes.append(
            "A method with no rank covers too little to be compared. `foldgauge report --own` "
            "ranks each on what it scored, and --shared all on what they have in common."
        )
    if (
        unranked := table.filter(~is_ranked, is_trained)["method"]
        .unique(maintain_order=True)
        .to_list()
    ):
        notes.append(
            f"No rank is given to {series(unranked, 8)}: a method is not judged on targets that it "
            "was trained on, and too few others are left."
        )
    if table.filter(is_ranked, is_trained).height:
        whom = "it" if rule.as_given else "every method"
        notes.append(f"A target that a ranked method was trained on is left out for {whom}.")
    return notes


def _about_gaps(rule: GapRule) -> str:
    if rule.as_given:
        where = f", on targets where that is {rule.kept_share:.0%} of them" * bool(rule.kept_share)
        return f"Each method is ranked on the models that it scored{where}, so not all on the same."
    basis = "what all the methods share" if rule.in_common else "the models that each method scored"
    return (
        f"Figures are on {basis}. A method that skipped some is ranked as if they had gone badly."
    )


def without_idle_columns(table: pl.DataFrame) -> pl.DataFrame:
    """Drop from a table of methods the columns about gaps and complexes, if it has none."""
    if "shared_targets" not in table.columns:
        return table
    idle = [c.name for c in table if c.name.startswith("interface_") and not c.count()]
    idle += (
        ["target_type"] if "target_type" in table and table["target_type"].n_unique() < 2 else []
    )
    idle += [c.name for c in table if c.name.endswith("lowered_by_skipping") and not c.sum()]
    if "interface_from" in table and "score" not in table["interface_from"]:
        idle.append("interface_from")
    if not coverage_notes(table):
        idle += ["shared_targets", "trained_on", "^own_.*$"]
    return table.drop(set(idle))


def interval_texts(table: pl.DataFrame, digits: int = 3) -> dict[str, list[str]]:
    """Return, for each column that has the companions `_low` and `_high`, its intervals as text."""
    return {
        name: [
            "" if low is None or high is None else f"[{low:.{digits}f}, {high:.{digits}f}]"
            for low, high in table.select(f"{name}_low", f"{name}_high").iter_rows()
        ]
        for name in table.columns
        if f"{name}_low" in table and f"{name}_high" in table
    }


def without_intervals(table: pl.DataFrame) -> pl.DataFrame:
    return table.drop(name + end for name in interval_texts(table[:0]) for end in ("_low", "_high"))


def readable(table: pl.DataFrame, digits: int = 3) -> pl.DataFrame:
    """Return a table as text, with each interval in brackets after its figure."""
    columns, intervals = {}, interval_texts(table)
    for column in without_intervals(without_idle_columns(table)):
        write = (lambda x: figure(x, digits)) if column.dtype.is_float() else str
        cells = ["-" if value is None else write(value) for value in column]
        if column.name in intervals:
            cells = [" ".join(p).strip() for p in zip(cells, intervals[column.name], strict=True)]
        columns[column.name] = pl.Series(cells, dtype=pl.String)
    return pl.DataFrame(columns)


def tests_only(changes: pl.DataFrame) -> pl.DataFrame:
    """Return the columns of a comparison of runs that fit a page, less those that say nothing."""
    is_other = pl.col("version_number") != pl.col("version_number_before")
    version = pl.when(is_other).then(pl.format("{}@{}", "against", "version_number_before"))
    return changes.select(
        *(name for name in (*BOARD, "run") if changes[name].n_unique() > 1),
        *("method", "origin", "status", "rank_before", "rank", "pearson", "loss"),
        pl.when(pl.col("against") != pl.col("method")).then("against").otherwise(version),
        *("measure", "^difference.*$", "p", "p_holm", "better", "worse", "most_on"),
    )
