"""Tables for reading, and notes on their coverage."""

import re

import polars as pl

INTERVAL = " interval"
_LATEX = {c: rf"\{c}" for c in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "*": "{*}",
    "Å": r"\AA{}",
}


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
        notes.append("trained_on counts targets left out because the method was trained on them.")
    return notes


def without_idle_columns(table: pl.DataFrame) -> pl.DataFrame:
    """Drop the columns about gaps from a table of methods that has none."""
    if "shared_targets" not in table.columns or coverage_notes(table):
        return table
    return table.drop("shared_targets", "trained_on", "^own_.*$")


def _figure(value: float, digits: int) -> str:
    return f"{value:.1e}" if 0 < abs(value) < 10**-digits else f"{value:.{digits}f}"


def with_ranges(table: pl.DataFrame) -> pl.DataFrame:
    """Return a table in which each interval is one column of text, `NAME interval`."""
    table = without_idle_columns(table)
    for name in table.columns:
        if {low := f"{name}_low", high := f"{name}_high"} <= set(table.columns):
            ends = table.select(low, high).iter_rows()
            texts = [None if None in pair else "[{:.3f}, {:.3f}]".format(*pair) for pair in ends]
            table = table.with_columns(pl.Series(low, texts, pl.String))
            table = table.rename({low: name + INTERVAL}).drop(high)
    return table


def readable(table: pl.DataFrame, digits: int = 3) -> pl.DataFrame:
    """Return a table as text, with each interval in brackets after its figure."""
    columns: dict[str, pl.Series] = {}
    for column in with_ranges(table):
        cell = (lambda x: _figure(x, digits)) if column.dtype.is_float() else str
        cells = pl.Series([x if x is None else cell(x) for x in column], dtype=pl.String)
        if (name := column.name.removesuffix(INTERVAL)) in columns:
            columns[name] += (" " + cells).fill_null("")
        else:
            columns[column.name] = cells.fill_null("-")
    return pl.DataFrame(columns)


def to_latex(table: pl.DataFrame, caption: str) -> str:
    """Return a table for the packages booktabs and longtable."""

    def escaped(text: str) -> str:
        plain = "".join(_LATEX.get(c, c) for c in re.sub(r"[\s\x00-\x1f]+", " ", text))
        return re.sub("-(?=-)", "-{}", plain)  # Two hyphens would be set as a dash.

    def cell(text: str, column: str) -> str:
        if table.schema[column].is_numeric() and " " in text:
            figure, ends = text.split(" ", 1)
            return rf"\shortstack[r]{{{figure}\\{{\tiny {ends}}}}}"
        return escaped(text)

    shown = readable(table)
    header = " & ".join(map(escaped, shown.columns)) + r" \\"
    rows = [" & ".join(map(cell, row, shown.columns)) + r" \\" for row in shown.rows()]
    aligned = "".join("r" if table.schema[c].is_numeric() else "l" for c in shown.columns)
    opening = [rf"\begin{{longtable}}{{{aligned}}}", rf"\caption{{{escaped(caption)}}} \\"]
    body = [r"\toprule", header, r"\midrule", r"\endhead", *rows, r"\bottomrule"]
    return "\n".join([*opening, *body, r"\end{longtable}", ""])
