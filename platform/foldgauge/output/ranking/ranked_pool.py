"""One method's verdict on the distinct models of one target."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from foldgauge.selection.consensus import best_first
from foldgauge.selection.shortlist import Shortlist, make_shortlist
from foldgauge_schemas.records import Decision, Estimate, Structure, Target

_DETAILS = ("score_low", "score_high", "lddt", "lddt_low", "lddt_high")


@dataclass(frozen=True, eq=False)
class RankedPool:
    """The models that a method scored, best first, and what was selected from them.

    `label` names the method with its origin. `decisions` are the method's and the shortlist's.
    """

    target: Target
    label: str
    names: Sequence[str]
    structures: Sequence[Structure]
    estimates: Sequence[Estimate]
    shortlist: Shortlist
    decisions: Sequence[Decision]

    def table(self) -> pl.DataFrame:
        """Return a row for each model, with null for what the method does not predict."""
        models = range(len(self.names))
        places = {model: place for place, model in enumerate(self.shortlist.chosen, 1)}
        return pl.DataFrame(
            [
                pl.Series("model", self.names),
                pl.Series("score", [e.score for e in self.estimates], pl.Float64),
                *(
                    pl.Series(name, [e.details.get(name) for e in self.estimates], pl.Float64)
                    for name in _DETAILS
                ),
                pl.Series("cluster", [self.shortlist.clusters.get(m) for m in models], pl.Int64),
                pl.Series("top_five", [places.get(model) for model in models], pl.Int64),
                pl.Series("coverage", [s.present.mean() for s in self.structures], pl.Float64),
            ]
        )


def rank_pool(
    target: Target,
    label: str,
    models: Sequence[tuple[str, Structure, Estimate]],
    decisions: Sequence[Decision],
    *,
    with_combinations: bool,
) -> RankedPool:
    """Order scored models, the first by name among equals, and make their shortlist."""
    by_name = sorted(models, key=lambda model: model[0])
    order = best_first(np.array([estimate.score for _, _, estimate in by_name]))
    names, structures, estimates = zip(*(by_name[model] for model in order), strict=True)
    scores = np.array([estimate.score for estimate in estimates])
    shortlist = make_shortlist(
        names, structures, scores, decisions, with_combinations=with_combinations
    )
    steps = {decision.step for decision in shortlist.decisions}
    decisions = [*(d for d in decisions if d.step not in steps), *shortlist.decisions]
    return RankedPool(target, label, names, structures, estimates, shortlist, decisions)


def for_reading(table: pl.DataFrame) -> pl.DataFrame:
    """Return the table less the columns that are empty, or would not fit a terminal."""
    unread = {"path", "lddt_low", "lddt_high"}
    return table.select(c.name for c in table if c.count() and c.name not in unread)
