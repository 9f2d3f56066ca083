"""What an analysis is asked about: which part of the store, and with what in focus."""

import difflib
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from foldgauge.evaluation.fairness import KEPT_SHARE
from foldgauge.evaluation.judging import ModelResults, judge
from foldgauge.evaluation.reader import NotAvailable, StoreReader, remembered
from foldgauge.evaluation.results import Results
from foldgauge.evaluation.scores import PoolScores
from foldgauge.names import method_label
from foldgauge_schemas.errors import UsageError
from foldgauge_schemas.imported import IMPORTED

TARGET_CLASSES = {"all": "all targets", "tbm": "template-based", "fm": "free modelling"}


def resolve(what: str, given: str, known: Collection[str]) -> str:
    """Return the known name that was meant: in any case, with or without `imported/`."""
    typed = given.strip()
    for spell in (str, str.casefold):
        for wanted in (typed, IMPORTED + typed, typed.replace("-", "_")):
            if len(found := [name for name in known if spell(name) == spell(wanted)]) == 1:
                return found[0]
    near = sorted(known) if len(known) <= 40 else difflib.get_close_matches(typed, known, 5, 0.3)
    hint = f"Choose from: {', '.join(near)}." if near else "The store has none."
    raise UsageError(f"There is no {what} {given!r}. {hint}")


@dataclass(frozen=True)
class Focus:
    """What an analysis singles out. Each has a default."""

    measure: str | None = None
    method: str | None = None
    against: str | None = None
    target: str | None = None
    model: str | None = None
    unit: str | None = None
    residue: int | None = None
    rule: str | None = None

    def rows_of(self, table: pl.DataFrame, *columns: str) -> pl.DataFrame:
        """Keep the rows that have, in each of `columns`, what is in focus under that name."""
        for column in columns:
            if (name := getattr(self, column)) is not None:
                table = table.filter(pl.col(column) == name)
                if table.is_empty():
                    raise NotAvailable(f"This has nothing on {name} among what was chosen.")
        return table


@dataclass(frozen=True)
class Study:
    """One pool of one dataset. With `shared`, every method is compared, however little is left."""

    source: StoreReader
    dataset: str
    pool: str
    yardstick: str = ""
    target_class: str = "all"
    methods: tuple[str, ...] | None = None
    shared: bool = False

    @property
    def kept_share(self) -> float:
        return 0 if self.shared else KEPT_SHARE

    @property
    def class_targets(self) -> list[str] | None:
        """The targets of the chosen class; None for all."""
        if self.target_class == "all":
            return None
        classes = self.source.classes(self.dataset)
        if classes.is_empty():
            raise NotAvailable(
                "The targets have no classes. Load CASP's domain table with "
                "`foldgauge import-scores FILE --dataset NAME`."
            )
        return classes.filter(pl.col("class") == self.target_class)["target"].to_list()

    @remembered
    def scores(self) -> PoolScores:
        """Return the chosen methods on the chosen targets, with the truth where it is known."""
        pool = self.source.scores(self.dataset, self.pool).select(self.methods, self.class_targets)
        return pool.against(self.source.truth(self.dataset, self.yardstick), self.yardstick)

    def need_scores(self) -> PoolScores:
        """Return `scores`, if there are any."""
        pool = self.scores()
        if not pool.models.height and self.target_class != "all":
            raise NotAvailable(f"No target here is {TARGET_CLASSES[self.target_class]}.")
        if not pool.methods:
            raise NotAvailable(
                "No method has scored these models. Run `foldgauge score`, or load scores with "
                "`foldgauge import-scores FILE`."
            )
        return pool

    @remembered
    def verdicts(self) -> ModelResults:
        verdicts = judge(self.need_scores(), self.kept_share)
        if not verdicts.targets:
            raise NotAvailable(
                "No target has true scores for two of its scored models. Add natives and "
                "`foldgauge run PATH` again, or load them with `foldgauge import-scores FILE`."
            )
        return verdicts

    def kinds(self) -> dict[str, str | None]:
        return dict(self.source.methods().select("method", "kind").iter_rows())

    def label(self, method: str) -> str:
        """Return a method's name as it is shown."""
        return method_label(method, self.source.origins().get(method))

    def method_records(self) -> pl.DataFrame:
        """Return what the chosen methods are, where they come from and what they cost."""
        records = self.source.methods().filter(pl.col("method").is_in(self.scores().methods))
        return records.select("method", "origin", "kind", "ms_per_model", "title", "citation")

    def targets(self) -> list[str]:
        return self.scores().models["target"].unique(maintain_order=True).to_list()

    def target(self, focus: Focus) -> str:
        """Return the target in focus; by default the one that methods found hardest."""
        targets = self.scores().models["target"]
        if focus.target is not None:
            if focus.target not in targets:
                raise NotAvailable(f"{focus.target} is not among the chosen targets.")
            return focus.target
        if targets.is_empty():
            self.need_scores()
        try:
            verdicts = self.verdicts()
        except NotAvailable:
            return str(targets[0])
        agreement = np.nan_to_num(verdicts.values["pearson"], nan=1).mean(axis=1)
        return verdicts.targets[int(agreement.argmin())]


def reference_method(results: Results, measure: str, named: str | None) -> int:
    """Return the position of the method that others are set against; by default the leader."""
    if named is None:
        return int(np.nan_to_num(results.ranks(measure), nan=np.inf).argmin())
    if named not in results.methods:
        raise NotAvailable(f"{named} has no such scores among the chosen methods.")
    return results.methods.index(named)


def chosen_measure(focus: Focus, allowed: Sequence[str]) -> str:
    """Return the measure in focus; by default the first that is allowed."""
    if focus.measure is not None and focus.measure not in allowed:
        raise NotAvailable(f"This takes one of {', '.join(allowed)}, not {focus.measure}.")
    return focus.measure or allowed[0]
