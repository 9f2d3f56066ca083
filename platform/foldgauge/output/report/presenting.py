"""Tables for a terminal, and notes on their coverage."""

import polars as pl

from foldgauge.evaluation.measures import MEASURES
from foldgauge.evaluation.study import Focus
from foldgauge.output.report.wording import figure


def main_measure(table: pl.DataFrame, focus: Focus) -> str:
    """Return the measure in focus; by default the first that the table has figures for."""
    if "measure" in table:
        return str(table["measure"][0])
    measures = [name for name in table.columns if name in MEASURES]
    return focus.measure or next((name for name in measures if table[name].count()), measures[0])


def coverage_notes(table: pl.DataFrame) -> list[str]:
    """Say what a table of methods did about gaps, if there were any."""
    if "shared_targets" not in table.columns:
        return []
    notes = []
    if table["rank"].has_nulls():
        notes.append(
            "A method with no rank covers too little to be compared without emptying the table. "
            "The option 'shared' (--shared) compares them all on what they have in common."
        )
    if table.filter(pl.col("rank").is_not_null(), pl.col("coverage") < 1).height:
        notes.append(
            "Figures are on the targets and models that the ranked methods share. A method that "
            "skipped some is ranked as if they had gone badly for it."
        )
    if table["trained_on"].sum():
        notes.append("A target that a method was trained on is left out for it, and counted apart.")
    return notes


def without_idle_columns(table: pl.DataFrame) -> pl.DataFrame:
    """Drop the columns about gaps from a table of methods that has none."""
    if "shared_targets" not in table.columns or coverage_notes(table):
        return table
    return table.drop("shared_targets", "trained_on", "^own_.*$")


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
