"""Tables as a paper sets them: plain headings, methods by their labels, and the best value bold."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from foldgauge.evaluation.measures import MEASURES
from foldgauge.evaluation.predictors import PLACES
from foldgauge.evaluation.reader import StoreReader
from foldgauge.evaluation.scores import direction
from foldgauge.names import method_label
from foldgauge.output.report.presenting import (
    interval_texts,
    without_idle_columns,
    without_intervals,
)
from foldgauge.output.report.wording import heading, p_value, shown_names

METHOD_COLUMNS = ("method", "against", "without")
# Models that tie share a pick, so these counts can be fractions.
_COUNTS = {*PLACES, "top_five", "best_in_pool", "models"}
_HIGHER = (
    r"z_(?!change)\w+|two_pass_z_first|pooled_auc|interface_pearson|loss_saved|best_\w+|in_top_\d+"
)
_LOWER = r"in_sample_loss|cross_validated_loss|penalty|interface_loss"
_VALUES_OF = {"value": "method", "against_value": "against"}
_LETTERS_A_LINE = 135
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


@dataclass(frozen=True)
class Cell:
    text: str
    interval: str = ""
    is_best: bool = False


@dataclass(frozen=True)
class Column:
    name: str
    heading: str
    meaning: str
    is_numeric: bool
    cells: list[Cell]

    @property
    def is_prose(self) -> bool:
        """Whether its cells are sentences, which may be broken into lines."""
        return any(len(cell.text) > 40 and " " in cell.text for cell in self.cells)

    @property
    def letters(self) -> int:
        """Its width in print. A heading breaks between words, and an interval is set small."""
        cells = (len(cell.text) + 0.7 * len(cell.interval) for cell in self.cells)
        return 2 + min(40, round(max([*cells, *map(len, self.heading.split())], default=0)))


@dataclass(frozen=True)
class PaperTable:
    """The first rows of a table of `height` rows. `records` holds them as they were given."""

    columns: list[Column]
    records: list[dict[str, Any]]
    height: int

    def blocks(self) -> Iterator["PaperTable"]:
        """Yield it in parts that each fit a printed page. All have the columns that name a row."""
        named = next((i for i, c in enumerate(self.columns) if not c.is_numeric), 0) + 1
        keys, block = self.columns[:named], self.columns[:named]
        for column in self.columns[named:]:
            if len(block) > named and sum(c.letters for c in (*block, column)) > _LETTERS_A_LINE:
                yield replace(self, columns=block)
                block = [*keys]
            block.append(column)
        yield replace(self, columns=block)

    def latex(self, caption: str) -> str:
        """Return it for the packages booktabs and longtable."""
        lines = [r"\begingroup\footnotesize\setlength{\tabcolsep}{3pt}"]
        for part, block in enumerate(self.blocks()):
            aligned = "".join("r" if column.is_numeric else "l" for column in block.columns)
            lines.append(rf"\begin{{longtable}}{{{aligned}}}")
            lines += [] if part else [rf"\caption{{{_escaped(caption)}}} \\"]
            header = " & ".join(_stacked(column.heading) for column in block.columns)
            lines += [r"\toprule", header + r" \\", r"\midrule", r"\endhead"]
            for cells in zip(*(column.cells for column in block.columns), strict=True):
                lines.append(" & ".join(map(_latex_cell, cells)) + r" \\")
            lines += [r"\bottomrule", r"\end{longtable}"]
        return "\n".join([*lines, r"\endgroup", ""])


def _escaped(text: str) -> str:
    plain = "".join(_LATEX.get(c, c) for c in re.sub(r"[\s\x00-\x1f]+", " ", text))
    return re.sub("-(?=-)", "-{}", plain)  # Two hyphens would be set as a dash.


def _stacked(text: str) -> str:
    lines = re.findall(r"\S.{0,10}(?= |$)|\S+", text)
    stack = r"\\".join(map(_escaped, lines))
    return rf"\shortstack{{{stack}}}" if len(lines) > 1 else stack


def _latex_cell(cell: Cell) -> str:
    text = rf"\textbf{{{_escaped(cell.text)}}}" if cell.is_best else _escaped(cell.text)
    return rf"\shortstack[r]{{{text}\\{{\tiny {cell.interval}}}}}" if cell.interval else text


def paper_table(
    table: pl.DataFrame,
    source: StoreReader,
    yardstick: str = "",
    named: Collection[str] = (),
    most_rows: int | None = None,
) -> PaperTable:
    """Return a table without the columns that are empty, or that its caption has `named`."""
    labels = shown_names(source)
    # A column of one method's scores, and a list of members, have its name as `Study` labels it.
    relabelled = {method_label(m, origin): labels[m] for m, origin in source.origins().items()}
    if "coverage" in table and (table["coverage"] == 1).all():
        table = table.drop("models", strict=False)
    shown, columns = table[:most_rows], []
    intervals = interval_texts(shown)
    for values in without_intervals(without_idle_columns(table)):
        name = values.name
        if not _says_something(values, named):
            continue
        sign = 1 if name in relabelled else _better(table, name, yardstick)
        best = _best(table, name, sign)
        texts = [_text(value, name, labels, relabelled) for value in shown[name]]
        ranges = intervals.get(name, [""] * shown.height)
        cells = list(map(Cell, texts, ranges, best))
        title = relabelled.get(name) or heading(name)
        if name == "true" and yardstick:
            title = heading(f"true:{yardstick}")
        if name in _VALUES_OF and _VALUES_OF[name] in table:
            title = labels[table[_VALUES_OF[name]][0]]
        meaning = MEASURES[name].meaning if name in MEASURES else ""
        columns.append(Column(name, title, meaning, values.dtype.is_numeric(), cells))
    return PaperTable(columns, shown.to_dicts(), table.height)


def _says_something(values: pl.Series, named: Collection[str]) -> bool:
    if values.name in ("origin", "against_origin") or not values.count():
        return False
    if values.n_unique() > 1:
        return True
    usual = {"coverage": 1, "trained_on": 0, "with_truth": 0}.get(values.name)
    return values.name not in named and values[0] != usual


def _better(table: pl.DataFrame, column: str, yardstick: str) -> int:
    """Return 1 if higher is better in a column, -1 if lower is, and 0 if it has no best."""
    measure, _, own_yardstick = column.partition(":")
    if "status" in table or ("against" in table and "rank" not in table):
        return 0
    if measure in ("true", "top_true"):
        return direction(own_yardstick or yardstick)
    if measure in MEASURES:
        return MEASURES[measure].sign * ("distance_from" not in table)
    if column.startswith("stage") and "measure" in table:
        return _better(table, table["measure"][0], yardstick)
    return 1 if re.fullmatch(_HIGHER, column) else -1 if re.fullmatch(_LOWER, column) else 0


def _best(table: pl.DataFrame, column: str, sign: int) -> list[bool]:
    """Mark the best values: among the methods on each target, if the table has several of both."""
    if not sign or not table[column].dtype.is_numeric():
        return [False] * table.height
    value = (sign * pl.nth(table.get_column_index(column)).cast(pl.Float64)).round(9)
    is_best = (value == value.max()) & (value > value.min())
    if all(name in table and table[name].n_unique() > 1 for name in ("target", "method")):
        is_best = is_best.over("target")
    return table.select(is_best.fill_null(False)).to_series().to_list()


def _text(value: Any, column: str, labels: dict[str, str], relabelled: dict[str, str]) -> str:
    if value is None:
        return "nothing" if column == "without" else "–"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if column in METHOD_COLUMNS:
        return labels.get(value, str(value))
    if column == "members":
        return ", ".join(relabelled.get(member, member) for member in value.split(", "))
    if column in ("measure", "yardstick"):
        return heading(value)
    if not isinstance(value, float):
        return str(value)
    if column in _COUNTS:
        return str(round(value))
    if column in ("p", "p_holm"):
        return p_value(value)
    return f"{value:g}" if column == "place" else f"{value:z.3f}"
