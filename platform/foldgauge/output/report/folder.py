"""A whole report in a folder: CSV, LaTeX and SVG for each analysis, and one page with them all."""

import base64
import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from foldgauge.evaluation.reader import NotAvailable
from foldgauge.evaluation.study import Focus, Study
from foldgauge.output.export.files import OutputFolder, safe_name, whole_file
from foldgauge.output.report.analysis import Analysis, wanted
from foldgauge.output.report.credits import credit, provenance, scope
from foldgauge.output.report.pages import render
from foldgauge.output.report.presenting import coverage_notes, readable, to_latex
from foldgauge.output.tables import to_csv
from foldgauge_schemas.errors import UsageError

log = logging.getLogger("foldgauge")
_PAGE_ROWS = 100
_LATEX_ROWS = 2000
_OWN_TITLE = b"<title>foldgauge report</title>"


@dataclass(frozen=True)
class _Entry:
    name: str
    title: str
    notes: Sequence[str] = ()
    table: pl.DataFrame | None = None
    rows: int = 0
    image: str = ""
    files: Sequence[str] = ()
    left_out: str | None = None


def _write(file: Path, text: str) -> None:
    with whole_file(file) as draft:
        draft.write_text(text, encoding="utf-8")


def _entry(name: str, analysis: Analysis, study: Study, focus: Focus, out: Path) -> _Entry:
    folder = Path(*map(safe_name, (study.dataset, study.pool, study.target_class)))
    title, stem = analysis.title, name
    try:
        if analysis.close_up:
            target = study.target(focus)
            title, stem = f"{title}: {target}", f"{name}-{safe_name(target)}"
        table_file = OutputFolder(out).place(folder / f"{stem}.csv").relative_to(out)
        folder, stem = table_file.parent, table_file.stem
        # What an earlier report wrote, and this one does not, would pass for current.
        for suffix in ("csv", "tex", "svg"):
            (out / folder / f"{stem}.{suffix}").unlink(missing_ok=True)
        table, chart = analysis.table(study, focus), analysis.chart(study, focus)
    except NotAvailable as error:
        return _Entry(name, analysis.title, left_out=str(error))

    notes = [analysis.caption, *coverage_notes(table)]
    texts = {"csv": to_csv(table)}
    if table.height <= _LATEX_ROWS:
        texts["tex"] = to_latex(table, " ".join([credit(title, study), *notes]))
    if chart is not None:
        texts["svg"] = chart.svg(credit(title, study))
    files = [folder / f"{stem}.{suffix}" for suffix in texts]
    for file, text in zip(files, texts.values(), strict=True):
        _write(out / file, text)
    image = base64.b64encode(texts.get("svg", "").encode()).decode()
    shown = readable(table.head(_PAGE_ROWS))
    return _Entry(name, title, notes, shown, table.height, image, [f.as_posix() for f in files])


def write_report(
    analyses: Mapping[str, Analysis], studies: Sequence[Study], focus: Focus, out: Path
) -> pl.DataFrame:
    """Write what the data allows, and return a row for each analysis, written or left out."""
    file = out / ("index.html" if len(analyses) > 1 else f"{next(iter(analyses))}.html")
    if file.exists() and _OWN_TITLE not in file.read_bytes():
        raise UsageError(
            f"{file} is not a foldgauge report, and would be lost. Choose another --out."
        )
    sections: dict[Study, list[_Entry]] = {}
    for study, name in wanted(analyses, studies):
        if study not in sections:
            log.info("Writing %s", scope(study))
        sections.setdefault(study, []).append(_entry(name, analyses[name], study, focus, out))
    values = {"sections": sections, "scope": scope, "provenance": provenance}
    _write(file, render(__package__, "report.html", **values))
    log.info("Open %s", file)
    rows = [
        (
            s.dataset,
            s.pool,
            s.target_class,
            entry.name,
            ", ".join(entry.files) or None,
            entry.left_out,
        )
        for s, entries in sections.items()
        for entry in entries
    ]
    columns = ("dataset", "pool", "class", "name", "files", "left_out")
    return pl.DataFrame(rows, schema=dict.fromkeys(columns, pl.String), orient="row")
