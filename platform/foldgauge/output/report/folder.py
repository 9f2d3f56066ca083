"""A whole report in a folder: each analysis as files, and a page that reads as a paper."""

import base64
import filecmp
import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path

import polars as pl

from foldgauge.evaluation.reader import NotAvailable
from foldgauge.evaluation.statistics import RESAMPLES
from foldgauge.evaluation.study import Focus, Study
from foldgauge.output.export.files import OutputFolder, safe_name, whole_file
from foldgauge.output.report.analysis import Analysis, wanted
from foldgauge.output.report.converting import Convert, converting
from foldgauge.output.report.credits import provenance, scope
from foldgauge.output.report.exhibit import Exhibit
from foldgauge.output.report.pages import render
from foldgauge.output.report.rendering import CONVERTERS
from foldgauge_schemas.errors import UsageError

log = logging.getLogger("foldgauge")
_OWN_TITLE = b"<title>foldgauge report</title>"
_PAPER = Path("paper")
# What the results are made of, and whether each is shown as a figure, a table or both.
_RESULTS = {
    "leaderboard": "figure table",
    "significance": "figure",
    "top-models": "figure",
    "interfaces": "figure table",
    "yardsticks": "table",
    "residues": "figure",
}
_WITHOUT_NATIVES = {"top-five": "table", "agreement": "figure", "predictors": "figure"}


@dataclass
class _Entry:
    """One analysis of one study. `links` and `files` are relative to the report's folder."""

    name: str
    title: str
    exhibit: Exhibit | None = None
    left_out: str | None = None
    links: dict[str, str] = field(default_factory=dict)
    files: list[str] = field(default_factory=list)
    shown_as: str = ""

    @property
    def image(self) -> str:
        """Its chart with no caption, as an address that holds it."""
        if self.exhibit is None or self.exhibit.chart is None:
            return ""
        return (
            "data:image/svg+xml;base64,"
            + base64.b64encode(self.exhibit.chart.svg().encode()).decode()
        )


def write_report(
    analyses: Mapping[str, Analysis], studies: Sequence[Study], focus: Focus, out: Path
) -> pl.DataFrame:
    """Write what the data allows, and return a row for each analysis, written or left out."""
    page = out / ("index.html" if len(analyses) > 1 else f"{next(iter(analyses))}.html")
    if page.exists() and _OWN_TITLE not in page.read_bytes():
        raise UsageError(
            f"{page} is not a foldgauge report, and would be lost. Choose another --out."
        )
    sections: dict[Study, list[_Entry]] = {}
    with converting(many=len(analyses) > 1) as convert:
        for study, name in wanted(analyses, studies):
            if study not in sections:
                log.info("Writing %s", scope(study))
            entry = _entry(name, analyses[name], study, focus, out, convert)
            sections.setdefault(study, []).append(entry)
    results = {
        study: main
        for study, entries in sections.items()
        if study.target_class == studies[0].target_class and (main := _main_entries(entries))
    }
    text = render(
        __package__,
        "report.html",
        sections=sections,
        results=results,
        scope=scope,
        provenance=provenance,
        resamples=RESAMPLES,
        version=version("foldgauge"),
    )
    _write(text.encode(), page)
    log.info("Open %s", page)
    rows = [
        (s.dataset, s.pool, s.target_class, e.name, ", ".join(e.files) or None, e.left_out)
        for s, entries in sections.items()
        for e in entries
    ]
    columns = ("dataset", "pool", "class", "name", "files", "left_out")
    return pl.DataFrame(rows, schema=dict.fromkeys(columns, pl.String), orient="row")


def _main_entries(entries: Sequence[_Entry]) -> list[_Entry]:
    """Return those that make a study's results, marked with how they are shown."""
    made = {entry.name: entry for entry in entries if entry.exhibit is not None}
    plan = _RESULTS if "leaderboard" in made else _WITHOUT_NATIVES
    if len(entries) == 1:
        plan = {entries[0].name: "figure table"}
    for name in plan.keys() & made.keys():
        made[name].shown_as = plan[name] if "svg" in made[name].links else "table"
    return [made[name] for name in plan if name in made]


def _entry(
    name: str, analysis: Analysis, study: Study, focus: Focus, out: Path, convert: Convert
) -> _Entry:
    """Write one analysis twice: under a name that says what it is, and a fixed one for scripts."""
    place = study.dataset, study.pool, study.target_type, study.target_class
    folder, known = Path(*map(safe_name, filter(None, place))), None
    try:
        stem = f"{name}-{safe_name(study.target(focus))}" if analysis.close_up else name
        known = OutputFolder(out).place(folder / f"{stem}.csv")
        exhibit = Exhibit(name, study, focus)
    except NotAvailable as error:
        if known is not None and known.exists():
            twins = (out / _PAPER).glob(f"{name}_*.csv")
            _remove(known, *(twin for twin in twins if filecmp.cmp(twin, known, shallow=False)))
        return _Entry(name, analysis.title, left_out=str(error))

    alike = (out / _PAPER).glob(f"{exhibit.subject}_*.csv")
    _remove(known, *(table for table in alike if table.name.rpartition("_")[0] == exhibit.subject))
    entry, paper = _Entry(name, exhibit.title, exhibit), OutputFolder(out)
    for suffix, make in exhibit.files().items():
        files = [paper.place(_PAPER / exhibit.file_name(suffix))]
        if suffix in CONVERTERS:
            convert(exhibit.svg, files[0])
        else:
            files.append(known.with_suffix(f".{suffix}"))
            _write(make(), *files)
        entry.files += [file.relative_to(out).as_posix() for file in files]
        entry.links[suffix] = files[0].relative_to(out).as_posix()
    return entry


def _remove(*tables: Path) -> None:
    """Remove an earlier report's tables with their figures, which would pass for current."""
    for table in tables:
        for suffix in ("csv", "tex", "svg", *CONVERTERS):
            table.with_suffix(f".{suffix}").unlink(missing_ok=True)


def _write(content: bytes, *files: Path) -> None:
    for file in files:
        with whole_file(file) as draft:
            draft.write_bytes(content)
