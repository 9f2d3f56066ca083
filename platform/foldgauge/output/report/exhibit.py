"""An analysis as it leaves the program: with its finding, caption, command and files."""

import hashlib
import re
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial

import numpy as np
import polars as pl

from foldgauge.evaluation.measures import MEASURES, RESIDUE_MEASURES
from foldgauge.evaluation.residues import LOCAL_LDDT, residue_truth
from foldgauge.evaluation.scores import is_of_interface
from foldgauge.evaluation.study import Focus, Study
from foldgauge.output.export.files import safe_name
from foldgauge.output.report.analysis import YARDSTICK
from foldgauge.output.report.catalog import ANALYSES
from foldgauge.output.report.commands import options_of, report_command
from foldgauge.output.report.credits import provenance, scope
from foldgauge.output.report.drawing import Chart
from foldgauge.output.report.paper_tables import PaperTable, paper_table
from foldgauge.output.report.presenting import coverage_notes, main_measure
from foldgauge.output.report.rendering import CONVERTERS
from foldgauge.output.report.wording import counted, series, shown, truth_name
from foldgauge.output.tables import to_csv
from foldgauge_schemas.imported import IMPORTED

_LATEX_ROWS, _NAMED_TARGETS = 2000, 120
_NAMED_OPTIONS = {"dataset", "pool", "class", "yardstick"}
_NAMES = ("method", "against", "target", "model", "chain", "residue", "rule")
_INTERFACE_SCORES = "The scores are those of the interface, where a method has them."
_AS_LDDT = (
    "A predicted error d is set against local lDDT as its S-score, 1 / (1 + (d / 5)^2). A residue "
    "is wrong under an lDDT of 0.63, the S-score of 3.8 Å."
)


class Exhibit:
    """The analysis `name`, worked out. Raises `NotAvailable` if the data does not allow it."""

    def __init__(self, name: str, study: Study, focus: Focus) -> None:
        self.name, self.study, self.analysis = name, study, ANALYSES[name]
        self._asked = self.analysis.focused(focus)
        self.table = self.analysis.table(study, focus)
        if self.analysis.turn is not None:
            self.study = self.analysis.turn(study)

    @cached_property
    def focus(self) -> Focus:
        """What it singles out, with the defaults filled in."""
        focus, table, heeded = self._asked, self.table, self.analysis.heeded
        if "measure" in heeded:
            focus = replace(focus, measure=main_measure(table, focus))
        if self.analysis.lead is not None:
            focus = replace(focus, method=self.analysis.lead(self.study, focus))
        only = (n for n in _NAMES if n in heeded and n in table and table[n].n_unique() == 1)
        return replace(focus, **{name: table[name][0] for name in only})

    @cached_property
    def chart(self) -> Chart | None:
        return self.analysis.chart(self.study, self._asked)

    @cached_property
    def finding(self) -> str:
        if self.table.is_empty():
            return "There is nothing to show."
        return self.analysis.find(self.table, self.study, self.focus)

    @cached_property
    def targets(self) -> list[str]:
        """The targets that its figures rest on."""
        if "target" in self.table:
            return self.table["target"].unique().sort().to_list()
        return self.analysis.uses(self.study, self.focus)

    @cached_property
    def truth(self) -> str | None:
        """The true measure that it is judged against; None without a native."""
        if self.analysis.close_up:
            known = self.study.scores().select(targets=self.targets).truth
            if np.isnan(known).all():
                return None
        if self.focus.measure in RESIDUE_MEASURES:
            return residue_truth(self.study)
        truth = self.analysis.truth
        return (self.study.yardstick or None) if truth == YARDSTICK else truth

    @property
    def title(self) -> str:
        """Its title, with the measure, methods, target and model that it is about."""
        focus = self.focus
        about = [
            focus.measure and MEASURES[focus.measure].title,
            focus.method and shown(self.study, focus.method),
            focus.against and f"against {shown(self.study, focus.against)}",
            focus.rule,
            focus.target,
            focus.model,
            focus.unit not in (None, focus.target) and f"on the native of {focus.unit}",
            focus.chain and f"chain {focus.chain}",
            focus.residue is not None and f"residue {focus.residue}",
        ]
        return ": ".join(
            filter(None, [self.analysis.title, ", ".join(map(str, filter(None, about)))])
        )

    @property
    def notes(self) -> list[str]:
        """How to read it."""
        analysis, of_interface = self.analysis, is_of_interface(self.study.yardstick)
        holding = {
            analysis.caption: True,
            analysis.with_truth: self.truth is not None,
            _AS_LDDT: self.truth == LOCAL_LDDT,
            _INTERFACE_SCORES: of_interface and analysis.close_up and analysis.truth == YARDSTICK,
        }
        return [note for note, holds in holding.items() if note and holds] + self.gap_notes

    @property
    def gap_notes(self) -> list[str]:
        """What was done about methods that left something out."""
        return coverage_notes(self.table, self.analysis.gap_rule(self.study))

    def basis(self, most_named: int = 0) -> str:
        """Return what it is made of, naming the targets if there are at most `most_named`."""
        used = counted(len(self.targets), "target")
        if 0 < len(self.targets) <= max(most_named, 1):
            used += f" ({series(self.targets, len(self.targets))})"
        against = f", against {truth_name(self.truth)}" if self.truth else ""
        return f"Based on {used} of {scope(self.study)}{against}."

    def command(self, *, files: bool) -> str:
        """Return the command that prints its table or, with `files`, writes all its files."""
        heeded = Focus(**{name: getattr(self.focus, name) for name in self.analysis.heeded})
        return report_command(self.name, self.study, heeded, "results" if files else None)

    @cached_property
    def subject(self) -> str:
        """The start of its files' names, which differs for anything that changes the content."""
        options = options_of(self.study)
        place = [options["dataset"], *(options.get(n) for n in ("pool", "class"))]
        parts = [self.name, *(p for p in place if p != "all"), *vars(self.focus).values()]
        parts.append(self.truth)
        if others := {n: value for n, value in options.items() if n not in _NAMED_OPTIONS}:
            parts.append(hashlib.sha256(repr(others).encode()).hexdigest()[:6])
        words = (str(part).removeprefix(IMPORTED) for part in parts if part is not None)
        return safe_name(re.sub(r"[/ ]", "-", "_".join(words)))

    def file_name(self, suffix: str) -> str:
        return f"{self.subject}_{counted(len(self.targets), 'target').replace(' ', '-')}.{suffix}"

    def paper_table(self, most_rows: int) -> PaperTable:
        named = [name for name, value in vars(self.focus).items() if value is not None]
        return paper_table(self.table, self.study.source, self.study.yardstick, named, most_rows)

    def files(self) -> dict[str, Callable[[], bytes]]:
        """Return, by suffix, a function that makes each file that it can be had as."""
        files = {"csv": lambda: to_csv(self._described_table()).encode()}
        if self.table.height <= _LATEX_ROWS:
            files["tex"] = self._latex
        if self.chart is not None:
            files["svg"] = lambda: self.svg.encode()
            files |= {suffix: partial(self._converted, suffix) for suffix in CONVERTERS}
        return files

    def _converted(self, suffix: str) -> bytes:
        return CONVERTERS[suffix](self.svg)

    @property
    def _caption(self) -> str:
        credit = provenance(self.study.source, self.study.dataset)
        about = [f"{self.title}.", *self.notes, self.basis(_NAMED_TARGETS), credit]
        return " ".join(filter(None, about))

    def _latex(self) -> bytes:
        caption = f"{self._caption} Made by: {self.command(files=False)}"
        return self.paper_table(_LATEX_ROWS).latex(caption).encode()

    @cached_property
    def svg(self) -> str:
        """Its chart, with the caption and command."""
        return self.chart.svg(self._caption, self.command(files=True)) if self.chart else ""

    def _described_table(self) -> pl.DataFrame:
        """Return the table with further columns that say what it is of."""
        about = options_of(self.study) | options_of(self.focus) | {"yardstick": self.truth}
        if "methods" in about:
            about["chosen_methods"] = ", ".join(self.study.methods or ())
            del about["methods"]
        if "targets" in about:
            about["chosen_targets"] = ", ".join(self.study.choice.targets or ())
            del about["targets"]
        if "target" not in self.table:
            about["targets_used"] = " ".join(self.targets)
        added = {n: pl.lit(str(v)) for n, v in about.items() if v and n not in self.table}
        return self.table.with_columns(**added)
