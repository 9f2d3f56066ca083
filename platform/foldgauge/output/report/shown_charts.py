"""An analysis's charts as Python returns them, which a notebook shows."""

import base64
import html
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from foldgauge.output.report.drawing import Chart
from foldgauge.output.report.exhibit import Exhibit
from foldgauge.output.report.rendering import to_pdf, to_png
from foldgauge_schemas.errors import UsageError

_FORMATS: dict[str, Callable[[str], bytes]] = {".svg": str.encode, ".pdf": to_pdf, ".png": to_png}


@dataclass(frozen=True, eq=False, repr=False)
class ShownCharts:
    """An analysis's chart for each dataset and pool.

    Attributes
    ----------
    table : DataFrame
        What `report` returns without `chart`.
    findings, captions : list of str
        What each chart shows, and what it is made of.
    """

    table: pl.DataFrame
    findings: list[str]
    captions: list[str]
    _charts: list[Chart]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the chart, with its caption, as SVG, PDF or PNG."""
        file = Path(path).expanduser()
        if file.suffix.lower() not in _FORMATS:
            raise UsageError(f"A chart is saved as {', '.join(_FORMATS)}, not as {file.name}.")
        if len(self._charts) > 1:
            raise UsageError(
                f"There are {len(self._charts)} charts. Choose one with dataset=, pool= or "
                "target_type=, or write them all with out=."
            )
        file.write_bytes(_FORMATS[file.suffix.lower()](self._charts[0].svg(self.captions[0])))

    def __repr__(self) -> str:
        return "\n".join(self.findings)

    def _repr_html_(self) -> str:
        figures = []
        for finding, caption, chart in zip(self.findings, self.captions, self._charts, strict=True):
            # As an image it needs no script, and its ids cannot clash with another chart's.
            image = base64.b64encode(chart.svg().encode()).decode()
            figures.append(
                f"<p><b>{html.escape(finding)}</b></p>"
                f'<img src="data:image/svg+xml;base64,{image}" alt="{html.escape(caption)}">'
                f"<p><small>{html.escape(caption)}</small></p>"
            )
        return "".join(figures)


def shown_charts(table: pl.DataFrame, exhibits: Sequence[Exhibit]) -> ShownCharts:
    """Take all that is needed from the exhibits, so that the store can be closed."""
    drawn = [(exhibit, chart) for exhibit in exhibits if (chart := exhibit.chart) is not None]
    if not drawn:
        raise UsageError(f"{exhibits[0].title} has no chart here. Leave out chart=True.")
    return ShownCharts(
        table,
        [exhibit.finding for exhibit, _ in drawn],
        [" ".join([f"{each.title}.", *each.notes, each.basis()]) for each, _ in drawn],
        [chart for _, chart in drawn],
    )
