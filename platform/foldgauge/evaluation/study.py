"""What an analysis is asked about: which part of the store, and with what in focus."""

import difflib
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
import polars as pl

from foldgauge.evaluation.fairness import DEFAULT, OWN, SHARED, GapRule
from foldgauge.evaluation.filters import models_where, named_targets
from foldgauge.evaluation.inventory import COMPLEXES, Inventory
from foldgauge.evaluation.judging import ModelResults, judge
from foldgauge.evaluation.reader import NotAvailable, StoreReader, remembered
from foldgauge.evaluation.results import Results
from foldgauge.evaluation.scores import PoolScores
from foldgauge.names import method_label
from foldgauge.options import Choice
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
    chain: str | None = None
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
    """The chains or the complexes of one pool of one dataset. Its fields are options of `report`.

    With `shared`, all methods are compared on what they share, however little that is; with `own`,
    each on all that it scored. `target_type` is needed only in a dataset that has both types.
    """

    source: StoreReader
    dataset: str
    pool: str
    yardstick: str = ""
    target_class: str = "all"
    methods: tuple[str, ...] | None = None
    shared: bool = False
    own: bool = False
    by_domain: bool = False
    target_type: str | None = None
    choice: Choice = Choice()  # noqa: RUF009 (it is frozen)

    def __post_init__(self) -> None:
        if self.shared and self.own:
            raise UsageError(
                "Methods are judged either on what they all share (--shared), or each on its own "
                "models (--own). Choose one."
            )

    @property
    def rule(self) -> GapRule:
        return SHARED if self.shared else OWN if self.own else DEFAULT

    @property
    def inventory(self) -> Inventory:
        return self.source.inventory(self.dataset)

    @property
    def judged_type(self) -> str:
        """Whether it is about chains or complexes."""
        return self.target_type or self.inventory.types[0]

    def yardsticks(self) -> list[str]:
        """Return the true measures that its type of target has, the default first."""
        return self.inventory.yardsticks(self.judged_type)

    def with_yardstick(self) -> "Study":
        """Return it with the default yardstick, if it has none."""
        return replace(self, yardstick=self.yardstick or next(iter(self.yardsticks()), ""))

    def proteins(self, targets: Iterable[str]) -> np.ndarray:
        return self.inventory.proteins(targets)

    @remembered
    def domains(self) -> dict[str, str]:
        """Return each domain that it takes as a target, and the target that has its models."""
        if not self.by_domain:
            return {}
        stored = set(self.source.scores(self.dataset, self.pool).models["target"].unique())
        return {unit: whole for unit, whole in self.inventory.domains.items() if unit not in stored}

    def stored(self, target: str) -> str:
        """Return the name under which the store has a target's models."""
        return self.domains().get(target, target)

    def as_judged(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Return rows of the store, with those of a target repeated for each of its `domains`."""
        if not (domains := self.domains()):
            return rows
        names = pl.DataFrame({"target": domains.values(), "domain": domains.keys()})
        joined = rows.join(names, on="target", how="left", maintain_order="left_right")
        return joined.with_columns(target=pl.coalesce("domain", "target")).drop("domain")

    @remembered
    def kept_targets(self) -> list[str] | None:
        """Return the targets of the chosen type, class, names and split; None for all."""
        if (self.target_class, self.choice, self.inventory.types) == (
            "all",
            Choice(),
            [self.judged_type],
        ):
            return None
        of_type, wholes = set(self.inventory.of_type(self.judged_type)), self.inventory.domains
        named = named_targets(self.source, self.dataset, self.choice, self.by_domain)
        kept = {target for target in named if of_type & {target, wholes.get(target)}}
        if self.target_class != "all":
            classes = self.source.classes(self.dataset)
            if classes.is_empty():
                raise NotAvailable(
                    "The targets have no classes. Load CASP's domain table with "
                    "`foldgauge import-scores FILE --dataset NAME`."
                )
            kept &= set(classes.filter(pl.col("class") == self.target_class)["target"])
        return sorted(kept)

    def chosen(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Keep the rows whose `target` and `model` are among the chosen."""
        if (targets := self.kept_targets()) is not None:
            rows = rows.filter(pl.col("target").is_in(targets))
        if (condition := self.choice.where) is not None:
            kept = models_where(self.source, self.dataset, self.pool, condition, self.by_domain)
            rows = rows.join(kept, on=kept.columns, how="semi", maintain_order="left")
        return rows

    def truth(self) -> pl.DataFrame:
        """Return `target`, `model` and the yardstick's `value`, chosen or not."""
        return self.source.truth(self.dataset, self.yardstick, self.by_domain)

    @remembered
    def scores(self) -> PoolScores:
        """Return the chosen methods on the chosen models, with the truth where it is known.

        Unless it is asked for by name, a method is left out if it scored none of them. So is one
        that only picked five, beside others: its picks would count as gaps in their scores.
        """
        pool = self.source.scores(self.dataset, self.pool, self.by_domain)
        pool = pool.against(self.truth(), self.yardstick)
        columns = self.chosen(pool.models.with_row_index())["index"].to_numpy()
        has_any = (~np.isnan(pool.scores)).take(columns, axis=1).any(axis=1)
        present = set(compress(pool.methods, has_any))
        wanted = self.methods or present - self.source.pickers(self.dataset) or present
        pool = pool.take([m for m, name in enumerate(pool.methods) if name in wanted], columns)
        targets = pool.models["target"].unique().to_list()
        return replace(pool, proteins=dict(zip(targets, self.proteins(targets), strict=True)))

    def need_scores(self) -> PoolScores:
        """Return `scores`, if there are any."""
        pool = self.scores()
        if not pool.models.height and self.choice != Choice():
            raise NotAvailable("No model here meets the choice of targets.")
        if not pool.models.height and self.target_class != "all":
            raise NotAvailable(f"No target here is {TARGET_CLASSES[self.target_class]}.")
        if not pool.models.height and self.target_type is not None:
            raise NotAvailable(f"This pool has no {self.target_type}.")
        if not pool.methods:
            raise NotAvailable(
                "No method has scored these models. Run `foldgauge score`, or load scores with "
                "`foldgauge import-scores FILE`."
            )
        return pool

    def need_chains(self, what: str) -> None:
        """Raise if it is about complexes, for which no command would supply `what`."""
        if self.judged_type == COMPLEXES:
            raise NotAvailable(f"{what} is only for single chains, and these are complexes.")

    @remembered
    def verdicts(self) -> ModelResults:
        return judge(self.need_scores(), self.rule)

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
