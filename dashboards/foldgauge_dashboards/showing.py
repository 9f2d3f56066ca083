"""Text, tables and charts on a page. Names from users' files never pass through Markdown."""

import html
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import polars as pl
import streamlit as st

from foldgauge.evaluation.measures import MEASURES
from foldgauge.evaluation.reader import NotAvailable, StoreReader
from foldgauge.evaluation.scores import direction
from foldgauge.evaluation.study import Focus, Study
from foldgauge.output.report.catalog import ANALYSES
from foldgauge.output.report.commands import with_store
from foldgauge.output.report.drawing import Chart
from foldgauge.output.report.exhibit import Exhibit
from foldgauge.output.report.pages import prose, render
from foldgauge.output.report.paper_tables import METHOD_COLUMNS, PaperTable, paper_table
from foldgauge.output.report.wording import shown_names
from foldgauge.output.tables import to_csv
from foldgauge_dashboards import address
from foldgauge_dashboards.browser import visit
from foldgauge_schemas.store import store_path

Opener = Callable[[Mapping[str, Any]], str | None]
"""Gives the link for a clicked row or mark, from the names that it holds."""
_VISIBLE_ROWS, _MOST_ROWS = 32, 600
# The columns that can be clicked, and the names that each takes along from its row.
_OPENS = {
    "method": ("method", "against"),
    "target": ("target", "method"),
    "model": ("target", "model", "method"),
}


def _paragraph(kind: str, text: str, role: str = "paragraph") -> None:
    st.html(f"<p class='{kind}' role='{role}'>{prose(text)}</p>")


def caption(*texts: str) -> None:
    if any(texts):
        _paragraph("caption", with_store(" ".join(texts), store_path()))


def notice(text: str) -> None:
    """Say why there is nothing to show, and what would change that."""
    _paragraph("notice", with_store(text, store_path()), "note")


def command(line: str, introduction: str = "") -> None:
    st.html(f"<p class='caption'>{html.escape(introduction)} <code>{html.escape(line)}</code></p>")


def finding(text: str) -> None:
    """Say what a section shows. The first finding of a page stands at its top."""
    page = visit.get()
    if page.headline is None:
        _paragraph("finding", text)
    else:
        with page.headline:
            _paragraph("headline", text, "status")
        page.headline = None


def heading(
    text: str, key: str = "", downloads: Mapping[str, Callable[[], str | bytes]] | None = None
) -> None:
    """Draw a heading, with a button for each file that can be had. Files are made on demand."""
    with st.container(horizontal=True, vertical_alignment="center"):
        st.html(f"<h3>{html.escape(text)}</h3>", width="content")
        for file, content in (downloads or {}).items():
            suffix = file.rpartition(".")[2]
            st.download_button(
                "LaTeX" if suffix == "tex" else suffix.upper(),
                content,
                file,
                key=f"download-{key}-{suffix}",
                on_click="ignore",
                type="tertiary",
                icon=":material/download:",
            )


def choose_measure(study: Study, measures: Sequence[str]) -> str:
    """Draw a list of measures, with the meaning of the chosen one."""
    left, right = st.columns([1, 2], vertical_alignment="bottom")
    with left:
        measure = address.choose("Measure", "measure", measures, show=lambda m: MEASURES[m].title)
    with right:
        sign = direction(study.yardstick) if measure == "top_true" else MEASURES[measure].sign
        caption(MEASURES[measure].meaning, f"{'Higher' if sign > 0 else 'Lower'} is better.")
    return measure


def labeller(source: StoreReader) -> Callable[[str], str]:
    """Return what gives a method's label, for a list of methods."""
    return lambda method: shown_names(source).get(method, method)


def open_clicked(names: Mapping[str, Any]) -> str | None:
    """Return the link to the residue, model, target or method that was clicked."""
    if "residue" in names:
        return address.link(**names) + "#structure"
    names = {name: value for name, value in names.items() if name != "against"}
    if "model" in names:
        return address.link("Model", **names)
    if "target" in names:
        return address.link("Target", view="Ranking", **names)
    return address.link("Methods", view="One method", **names) if "method" in names else None


def _link(names: Mapping[str, Any], source: StoreReader, opener: Opener) -> str | None:
    """Return the link for those names that can be opened. A consensus not yet kept is no method."""
    known = {
        name: value
        for name, value in names.items()
        if value is not None and (name != "method" or value in source.origins())
    }
    return opener(known)


def _table(shown: PaperTable, source: StoreReader, rows: int, opener: Opener) -> None:
    def link(record: dict[str, Any], column: str) -> str | None:
        if column in METHOD_COLUMNS and column != "method":
            record = record | {"method": record[column], "against": record.get("method")}
            column = "method"
        if column not in _OPENS:
            return None
        names = {name: record.get(name) for name in ("dataset", "pool", *_OPENS[column])}
        return _link(names, source, opener)

    st.html(render(__package__, "rows.html", shown=shown, rows=rows, link=link))


def table(
    title: str, name: str, frame: pl.DataFrame, source: StoreReader, *notes: str, rows: int = 12
) -> None:
    """Draw a table that is no analysis of `report`."""
    heading(title, name, {f"{name}.csv": lambda: to_csv(frame)})
    caption(*notes)
    _table(paper_table(frame, source, most_rows=_MOST_ROWS), source, rows, open_clicked)


def records(title: str, name: str, frame: pl.DataFrame) -> None:
    """Draw a table just as it is, that downloads as CSV."""
    heading(title, name, {f"{name}.csv": lambda: to_csv(frame)})
    height = 28 * min(frame.height, 15) + 40
    st.dataframe(frame, hide_index=True, placeholder="-", row_height=28, height=height)


def _chart(chart: Chart, source: StoreReader, opener: Opener) -> None:
    """Draw a chart that fits the page, in which a click on a mark follows its `link`."""
    if len(panels := chart.panel_names) > 1:
        with st.columns([1, 2])[0]:
            panel = address.choose("Enlarge", "enlarge", ["", *panels], show=lambda p: p or "None")
        chart = chart.enlarged(panel) if panel else chart
    data = chart.data
    if chart.opens:
        marks = data.select(chart.opens).unique()
        links = [_link(names, source, opener) for names in marks.iter_rows(named=True)]
        marks = marks.with_columns(link=pl.Series(links, dtype=pl.String))
        data = data.join(marks, on=chart.opens, how="left", maintain_order="left")
    # Streamlit would pour new rows into the old chart, whose rows keep their order, and would draw
    # many marks on a canvas, where they are no elements that can be clicked.
    settings = {
        "rows": str(data.with_row_index().hash_rows().sum()),
        "embedOptions": {"renderer": "svg"},
    }
    spec = chart.fitted(visit.get().width) | {"usermeta": settings}
    st.vega_lite_chart(data, spec, width="content")


def analysis(
    name: str,
    study: Study,
    focus: Focus,
    *,
    rows: int = _VISIBLE_ROWS,
    opener: Opener = open_clicked,
) -> bool:
    """Draw one analysis of `report`, and return whether the data allowed it.

    With `rows=0` the table behind a chart is only offered for download.
    """
    try:
        exhibit = Exhibit(name, study, focus)
    except NotAvailable as error:
        heading(ANALYSES[name].title)
        notice(str(error))
        return False
    files = {exhibit.file_name(suffix): make for suffix, make in exhibit.files().items()}
    heading(exhibit.title, name, files)
    finding(exhibit.finding)
    if exhibit.chart is not None:
        _chart(exhibit.chart, study.source, opener)
    if rows or exhibit.chart is None:
        _table(exhibit.paper_table(_MOST_ROWS), study.source, rows or _VISIBLE_ROWS, opener)
    _paragraph("caption", " ".join([*exhibit.notes, exhibit.basis()]))
    command(exhibit.command(files=exhibit.chart is not None))
    return True
