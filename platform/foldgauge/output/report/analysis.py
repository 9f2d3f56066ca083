"""What an analysis is: a table, a chart and a finding, made for a study and what is in focus."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from operator import attrgetter
from typing import TypeVar

import polars as pl

from foldgauge.evaluation import used_targets
from foldgauge.evaluation.fairness import GapRule
from foldgauge.evaluation.reader import NotAvailable, remembered
from foldgauge.evaluation.study import Focus, Study
from foldgauge.output.report.commands import with_store
from foldgauge.output.report.drawing import Chart, Draw
from foldgauge.output.report.wording import series, shown

YARDSTICK = "yardstick"
Find = Callable[[pl.DataFrame, Study, Focus], str]
_Value = TypeVar("_Value")


@dataclass(frozen=True)
class Analysis:
    """One table, what it says in a sentence, and its chart.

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
    lead : callable, optional
        Gives the method that it is about, where its table does not say.
    uses : callable
        Gives the targets behind a table that does not list them.
    truth : str, optional
        The true measure that it shows, if there is one: by default the study's.
    with_truth : str
        The part of the caption that holds only where there is a native.
    turn : callable, optional
        Gives the study that it is really about, such as one against another yardstick.
    gap_rule : callable
        Gives its rule for methods that skip: by default the study's.
    """

    title: str
    caption: str
    compute: Callable[[Study, Focus], pl.DataFrame]
    find: Find
    draw: Draw | None = None
    measure: str | None = None
    close_up: bool = False
    whole_dataset: bool = False
    takes: str = ""
    lead: Callable[[Study, Focus], str] | None = None
    uses: Callable[[Study, Focus], list[str]] = used_targets.shared
    truth: str | None = YARDSTICK
    with_truth: str = ""
    turn: Callable[[Study], Study] | None = None
    gap_rule: Callable[[Study], GapRule] = attrgetter("rule")

    def table(self, study: Study, focus: Focus) -> pl.DataFrame:
        """Return the table, with each method's origin beside its name."""
        return advised(study, lambda chosen: _table(chosen, self, self.focused(focus)))

    def chart(self, study: Study, focus: Focus) -> Chart | None:
        """Return the chart, if it has one and there is something to draw."""
        table = self.table(study, focus)
        if self.draw is None or table.is_empty():
            return None
        chart = self.draw(table, self.turn(study) if self.turn else study, self.focused(focus))
        return chart if chart.data.height else None

    @property
    def heeded(self) -> list[str]:
        """The fields of the focus that change its table."""
        fields = self.takes.split() + ["target"] * self.close_up
        return [field for field in fields if field != "measure" or self.measure is None]

    def focused(self, focus: Focus) -> Focus:
        """Return the part of a focus that it heeds."""
        kept = {field: getattr(focus, field) for field in self.heeded}
        return replace(Focus(self.measure), **kept)


def advised(study: Study, work: Callable[[Study], _Value]) -> _Value:
    """Return `work(study)`. If the data does not allow it, the error names the real remedy."""
    try:
        return work(study)
    except NotAvailable as error:
        advice = str(error)
    if study.methods is not None:
        # If the whole field fails too, the choice of methods is not the cause.
        advised(replace(study, methods=None), work)
        chosen = series([shown(study, method) for method in study.methods])
        cause = advice.partition(". ")[0].removesuffix(".")
        advice = f"{cause}. The cause is the choice of methods ({chosen}): choose others, or all."
    raise NotAvailable(with_store(advice, study.source.path))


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
            kind = None if analysis.close_up else study.target_class
            key = name, study.dataset, pool, study.target_type, kind
            if key not in seen:
                seen.add(key)
                yield study, name
