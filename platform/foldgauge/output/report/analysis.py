"""What an analysis is: a table and a chart, made for a study and what is in focus."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import polars as pl

from foldgauge.evaluation.reader import remembered
from foldgauge.evaluation.study import Focus, Study
from foldgauge.output.report.drawing import Chart, Draw


@dataclass(frozen=True)
class Analysis:
    """One table and its chart.

    Attributes
    ----------
    measure : str, optional
        The measure that it is always about.
    close_up : bool
        It is about one target or model.
    whole_dataset : bool
        It is the same for every pool.
    takes : str
        The fields of the focus that it heeds, apart from the target of a close-up.
    """

    title: str
    caption: str
    compute: Callable[[Study, Focus], pl.DataFrame]
    draw: Draw | None = None
    measure: str | None = None
    close_up: bool = False
    whole_dataset: bool = False
    takes: str = ""

    def table(self, study: Study, focus: Focus) -> pl.DataFrame:
        """Return the table, with each method's origin beside its name."""
        return _table(study, self, self._focused(focus))

    def chart(self, study: Study, focus: Focus) -> Chart | None:
        """Return the chart, if it has one and there is something to draw."""
        table = self.table(study, focus)
        if self.draw is None or table.is_empty():
            return None
        chart = self.draw(table, study, self._focused(focus))
        return chart if chart.data.height else None

    @property
    def heeded(self) -> list[str]:
        """The fields of the focus that change its table."""
        fields = self.takes.split() + ["target"] * self.close_up
        return [field for field in fields if field != "measure" or self.measure is None]

    def _focused(self, focus: Focus) -> Focus:
        kept = {field: getattr(focus, field) for field in self.heeded}
        return replace(Focus(self.measure), **kept)


@remembered
def _table(study: Study, analysis: Analysis, focus: Focus) -> pl.DataFrame:
    table = analysis.compute(study, focus)
    for column in ("method", "against", "without"):
        if column in table.columns:
            origin = pl.col(column).replace_strict(
                study.source.origins(), default=None, return_dtype=pl.String
            )
            name = "against_origin" if column == "against" else "origin"
            at = table.get_column_index(column) + 1
            table = table.select(*table.columns[:at], origin.alias(name), *table.columns[at:])
    return table


def wanted(
    analyses: Mapping[str, Analysis], studies: Sequence[Study]
) -> Iterator[tuple[Study, str]]:
    """Yield each analysis for each study, less those that would repeat another's."""
    seen = set()
    for study in studies:
        for name, analysis in analyses.items():
            pool = None if analysis.whole_dataset else study.pool
            key = name, study.dataset, pool, None if analysis.close_up else study.target_class
            if key not in seen:
                seen.add(key)
                yield study, name
