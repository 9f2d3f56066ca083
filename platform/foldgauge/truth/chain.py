"""The true scores of models against a native."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np

from foldgauge.geometry.lddt import LddtReference
from foldgauge.geometry.superposition import superpose
from foldgauge_schemas.records import Native, Structure

VERSION = "1"
MEASURES = ("gdt_ts", "gdt_ha", "tm_score", "maxsub", "rmsd", "lddt")


@dataclass(frozen=True, eq=False)
class Truth:
    """One model's measures, and the distance and lDDT of each residue of the target."""

    measures: Mapping[str, float]
    distances: np.ndarray
    lddts: np.ndarray


class Judge:
    """Scores models over a native's whole length, so that a partial model pays for its gaps."""

    def __init__(self, native: Structure, measures: Collection[str] = MEASURES) -> None:
        self._measures = measures
        self._lddt = LddtReference(native) if "lddt" in measures else None

    def truth(self, model: Structure, native: Native) -> Truth:
        """Judge `model`, which `native.positions` pairs with this judge's native."""
        rows = native.rows_of(model)
        fit = superpose(rows.ca, native.structure.ca)
        lddt, lddts = self._lddt.score(rows) if self._lddt else (np.nan, fit.distances * np.nan)
        on_target = np.full((2, len(model.sequence)), np.nan, dtype=np.float32)
        paired = native.positions >= 0
        on_target[:, native.positions[paired]] = fit.distances[paired], lddts[paired]
        values = vars(fit) | {"lddt": lddt}
        return Truth({name: values[name] for name in self._measures}, on_target[0], on_target[1])


def judge_models(native: Native, models: Mapping[str, Structure]) -> dict[str, Truth]:
    """Return the truth of a batch of models, by name."""
    judge = Judge(native.structure)
    return {name: judge.truth(model, native) for name, model in models.items()}
