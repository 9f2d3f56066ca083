"""The true scores of models of one chain."""

from collections.abc import Collection

import numpy as np

from foldgauge.geometry.lddt import share_passed
from foldgauge.geometry.superposition import superpose
from foldgauge.truth.local_distances import LddtJudge
from foldgauge.truth.result import Truth
from foldgauge_schemas.measures import MONOMER_MEASURES
from foldgauge_schemas.records import Native, Structure


class ChainJudge:
    """Scores models over a native's whole length, so that a partial model pays for its gaps."""

    def __init__(self, native: Native, measures: Collection[str] | None = None) -> None:
        self._native = native
        self._measures = [name for name in MONOMER_MEASURES if name in (measures or [name])]
        needs_lddt = any("lddt" in name for name in self._measures)
        self._lddt = LddtJudge(native.structure, native.positions) if needs_lddt else None

    def truth(self, model: Structure) -> Truth:
        rows = self._native.positions.clip(-1)
        ca = np.where((rows >= 0)[:, None], model.ca[rows], np.nan)
        fit = superpose(ca, self._native.structure.ca, nucleic=model.sequence.islower())
        values = dict(vars(fit))
        # The last place takes the residues that are not in the target.
        distances, lddts = np.full((2, len(model.sequence) + 1), np.nan, dtype=np.float32)
        distances[rows] = fit.distances
        if self._lddt:
            plain = self._lddt.count(model, rows)
            values["lddt"] = plain[0].lddt
            lddts[rows] = np.where(np.isnan(ca[:, 0]), np.nan, share_passed(plain[0].residues))
            if "lddt_checked" in self._measures:
                values["lddt_checked"] = self._lddt.count_checked(model, rows, plain)[0].lddt
        return Truth({name: values[name] for name in self._measures}, distances[:-1], lddts[:-1])
