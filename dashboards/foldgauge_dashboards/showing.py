"""Text, tables and charts on a page. Names from users' files never pass through Markdown."""

import html
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import polars as pl
import streamlit as st

from foldgauge.evaluation.measures import MEASURES
from foldgauge.evaluation.reader import NotAvailable
from foldgauge.evaluation.study import Focus, Study
from foldgauge.output.report.analysis import Analysis
from foldgauge.output.report.catalog import ANALYSES
from foldgauge.output.report.credits import credit
from foldgauge.output.report.drawing import CLICK, Chart
from foldgauge.output.report.presenting import INTERVAL, coverage_notes, with_ranges
from foldgauge.output.tables import to_csv
from foldgauge_dashboards import address

Opener = Callable[[Mapping[str, Any]], None]
_ROW_HEIGHT, _VISIBLE_ROWS = 28, 32
# The columns that can be clicked, and the names that each takes along from its row.
_OPENS = dict.fromkeys(("method", "against", "without"), ("method",)) | {
    "target": ("target", "method"),
    "model": ("target", "model", "method"),
}


def _html(text: str) -> str:
    return re.sub(r"`([^`]+)`", r"<code>\1</code>", html.escape(text))


def heading(text: str, downloads: Mapping[str, Callable[[], str]] | None = None) -> None:
    """Draw a heading, with a button for each file that can be had. Files are made on demand."""
    with st.container(horizontal=True, vertical_alignment="center"):
        st.html(f"<h3 style='margin: 0'>{html.escape(text)}</h3>", width="content")
        for file, content in (downloads or {}).items():
            st.download_button(
                file.rpartition(".")[2].upper(),
                content,
                file,
                key=f"download-{file}",
                on_click="ignore",
                type="tertiary",
                icon=":material/download:",
            )


def caption(*texts: str) -> None:
    st.html(f"<p style='opacity: .75; font-size: .9rem; margin: 0'>{_html(' '.join(texts))}</p>")


def notice(text: str) -> None:
    """Say why there is nothing to show, and which command would change that."""
    style = "background: #3f90da22; border-radius: .5rem; padding: 1rem; margin: 0"
    st.html(f"<p role='note' style='{style}'>{_html(text)}</p>")


def plain(text: str) -> str:
    """Return Markdown that reads as `text`, for widgets that take nothing else."""
    return "`" + re.sub(r"[`\s]", " ", text) + "`"


def choose_measure(measures: Sequence[str]) -> str:
    """Draw a list of measures, with the meaning of the chosen one."""
    left, right = st.columns([1, 2], vertical_alignment="bottom")
    with left:
        measure = address.choose("Measure", "measure", measures, show=lambda m: MEASURES[m].title)
    with right:
        better = "Higher" if MEASURES[measure].sign > 0 else "Lower"
        caption(MEASURES[measure].meaning, "" if measure == "top_true" else f"{better} is better.")
    return measure


def open_clicked(clicked: Mapping[str, Any]) -> None:
    """Open the residue, model, target or method that was clicked."""
    names = {name: str(value) for name, value in clicked.items() if value is not None}
    if "residue" in names:
        address.stay(residue=names["residue"])
    if "model" in names:
        address.go("Model", **names)
    if "target" in names:
        address.go("Target", **names)
    if "method" in names:
        address.go("Methods", view="One method", **names)


def _click_key(name: str) -> str:
    """Return a widget's key, which is new after each click, so that a selection is used once."""
    return f"{name}-{st.session_state.get('clicks', 0)}"


def _follow(clicked: Mapping[str, Any], opener: Opener) -> None:
    st.session_state["clicks"] = st.session_state.get("clicks", 0) + 1
    opener(clicked)


def _column(name: str, kind: pl.DataType) -> Any:
    if kind.is_float():
        digits = {"p": "%.2g", "p_holm": "%.2g", "place": "%g"}.get(name, "%.3f")
        meaning = MEASURES[name].meaning if name in MEASURES else None
        return st.column_config.NumberColumn(format=digits, help=meaning)
    return st.column_config.Column(help="Click one to open it." if name in _OPENS else None)


def _height(frame: pl.DataFrame, rows: int) -> int:
    return _ROW_HEIGHT * min(frame.height, rows) + 40


def records(title: str, name: str, frame: pl.DataFrame) -> None:
    """Draw a table just as it is, that downloads as CSV."""
    heading(title, {f"{name}.csv": lambda: to_csv(frame)})
    st.dataframe(
        frame, hide_index=True, placeholder="-", row_height=_ROW_HEIGHT, height=_height(frame, 15)
    )


def _table(name: str, frame: pl.DataFrame, rows: int) -> None:
    """Draw a table in which a click on a name opens it. The figures come before their intervals."""
    shown, key = with_ranges(frame), _click_key(f"table-{name}")
    shown = shown.select(sorted(shown.columns, key=lambda column: column.endswith(INTERVAL)))
    event = st.dataframe(
        shown,
        hide_index=True,
        row_height=_ROW_HEIGHT,
        height=_height(shown, rows),
        column_config={column: _column(column, kind) for column, kind in shown.schema.items()},
        placeholder="-",
        key=key,
        on_select="rerun",
        selection_mode="single-cell",
    )
    for row, column in event["selection"]["cells"]:
        if column in _OPENS and row < shown.height:
            values = shown.row(row, named=True)
            if column in ("against", "without"):
                values["method"] = values[column]
            _follow({n: values.get(n) for n in ("dataset", "pool", *_OPENS[column])}, open_clicked)


def table(title: str, name: str, frame: pl.DataFrame, *notes: str, rows: int = 12) -> None:
    """Draw a table that is no analysis of `report`."""
    heading(title, {f"{name}.csv": lambda: to_csv(frame)})
    if notes:
        caption(*notes)
    _table(name, frame, rows)


def _chart(name: str, drawn: Chart, focus: Focus, opener: Opener) -> None:
    """Draw a chart in which a click on a mark opens it."""
    key, clickable = _click_key(f"chart-{name}"), CLICK in str(drawn.spec)
    st.vega_lite_chart(
        drawn.data,
        drawn.configured() | {"autosize": "pad", "padding": {"top": 6, "left": 2, "bottom": 6}},
        width="content",
        key=key,
        on_select="rerun" if clickable else "ignore",
    )
    for clicked in st.session_state[key]["selection"].get(CLICK, ()) if clickable else ():
        _follow({"target": focus.target, **clicked}, opener)


def analysis(
    name: str,
    study: Study,
    focus: Focus,
    *,
    rows: int = _VISIBLE_ROWS,
    variant: Analysis | None = None,
    opener: Opener = open_clicked,
) -> bool:
    """Draw one analysis of `report`, and return whether the data allowed it.

    With `rows=0` its table is only offered for download.
    """
    chosen = variant or ANALYSES[name]
    try:
        with st.spinner():
            frame, drawn = chosen.table(study, focus), chosen.chart(study, focus)
    except NotAvailable as error:
        heading(chosen.title)
        notice(str(error))
        return False
    downloads = {f"{name}.csv": lambda: to_csv(frame)}
    if drawn is not None:
        downloads[f"{name}.svg"] = lambda: drawn.svg(credit(chosen.title, study))
    heading(chosen.title, downloads)
    caption(chosen.caption, *coverage_notes(frame))
    if drawn is not None:
        _chart(name, drawn, focus, opener)
    if rows or drawn is None:
        _table(name, frame, rows or _VISIBLE_ROWS)
    return True
