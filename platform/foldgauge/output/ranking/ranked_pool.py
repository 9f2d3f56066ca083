"""One method's verdict on the distinct models of one target."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from foldgauge.geometry.pair_search import Searches
from foldgauge.output.export.originals import Original
from foldgauge.selection import top_five
from foldgauge.selection.consensus import best_first
from foldgauge.selection.shortlist import Shortlist, make_shortlist
from foldgauge.selection.similarity import Likeness
from foldgauge_schemas.records import Confidence, Decision, Estimate, Structure, Target

_DETAILS = ("score_low", "score_high", "lddt", "lddt_low", "lddt_high")
_INTERFACE_DETAILS = ("interface_score_low", "interface_score_high")


@dataclass(frozen=True, eq=False)
class RankedPool:
    """The models that a method scored, best first, and what was selected from them.

    `label` names the method with its origin. `decisions` are the method's and the shortlist's.
    `confidences` and `originals` are by name, for the models that have any.
    """

    target: Target
    label: str
    names: Sequence[str]
    structures: Sequence[Structure]
    estimates: Sequence[Estimate]
    likeness: Likeness
    shortlist: Shortlist
    decisions: Sequence[Decision]
    confidences: Mapping[str, Confidence] = field(default_factory=dict)
    originals: Mapping[str, Original] = field(default_factory=dict)

    @property
    def is_calibrated(self) -> bool:
        """Whether the scores predict GDT-TS; or of a complex, TM-score and DockQ."""
        ends = (*_DETAILS[:2], *(_INTERFACE_DETAILS if self.target.chains else ()))
        return all(end in self.estimates[0].details for end in ends)

    @property
    def measure(self) -> str:
        """What a calibrated score predicts."""
        return "TM-score" if self.target.chains else "GDT-TS"

    def confidence(self, model: int) -> Confidence:
        return self.confidences.get(self.names[model]) or Confidence()

    def table(self) -> pl.DataFrame:
        """Return a row for each model, with null for what the method does not predict."""
        models, estimates = range(len(self.names)), self.estimates
        places = {model: place for place, model in enumerate(self.shortlist.chosen, 1)}
        figures: dict[str, Sequence[float | None]] = {"score": [e.score for e in estimates]}
        figures |= {name: [e.details.get(name) for e in estimates] for name in _DETAILS}
        if self.target.chains:
            figures["interface_score"] = [e.interface_score for e in estimates]
            figures |= {n: [e.details.get(n) for e in estimates] for n in _INTERFACE_DETAILS}
        length = len(self.target.sequence) - sum(c.length for c in self.target.chains if c.is_spare)
        coverages = [min(1, structure.present.sum() / length) for structure in self.structures]
        return pl.DataFrame(
            [
                pl.Series("model", self.names),
                *(pl.Series(name, values, pl.Float64) for name, values in figures.items()),
                pl.Series("cluster", [self.shortlist.clusters.get(m) for m in models], pl.Int64),
                pl.Series("top_five", [places.get(model) for model in models], pl.Int64),
                pl.Series("coverage", coverages, pl.Float64),
            ]
        )


def rank_pool(
    target: Target,
    label: str,
    models: Sequence[tuple[str, Structure, Estimate]],
    decisions: Sequence[Decision],
    searches: Iterable[Searches] = (),
    *,
    with_combinations: bool,
) -> RankedPool:
    """Order scored models, the first by name among equals, and make their shortlist.

    A method that chose a top five of its own, as `multicom` does, keeps its rule.
    """
    by_name = sorted(models, key=lambda model: model[0])
    order = best_first(np.array([estimate.score for _, _, estimate in by_name]))
    names, structures, estimates = zip(*(by_name[model] for model in order), strict=True)
    likeness = Likeness(target, structures, searches)
    has_own_five = any(decision.step == top_five.STEP for decision in decisions)
    shortlist = make_shortlist(
        names,
        structures,
        np.array([estimate.score for estimate in estimates]),
        decisions,
        likeness=None if has_own_five else likeness,
        with_combinations=with_combinations,
    )
    steps = {decision.step for decision in shortlist.decisions}
    decisions = [*(d for d in decisions if d.step not in steps), *shortlist.decisions]
    return RankedPool(target, label, names, structures, estimates, likeness, shortlist, decisions)


def for_reading(table: pl.DataFrame) -> pl.DataFrame:
    """Return the table less the columns that are empty, or would not fit a terminal."""
    unread = {"path", "lddt_low", "lddt_high", *_INTERFACE_DETAILS}
    return table.select(c.name for c in table if c.count() and c.name not in unread)
