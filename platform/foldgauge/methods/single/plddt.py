"""pLDDT, as the predictor states it. Residues that the model lacks count as 0."""

import numpy as np

from foldgauge.methods import features
from foldgauge.methods.base import CannotScore, Model, SingleMethod
from foldgauge.methods.features.interfaces import (
    interface_parts,
    interface_plddts,
)
from foldgauge_schemas.records import Estimate


def score(model: Model) -> Estimate:
    mean, plddts = model.confidence.plddt, model.confidence.plddts
    if mean is None:
        raise CannotScore("its files give no pLDDT")
    whole = mean / 100 * features.coverage(model)
    if not model.target.chains or plddts is None:
        return Estimate(whole, mean, interface_score=whole if model.target.chains else None)
    parts = interface_parts(model, interface_plddts(model) / 100)
    for slot, chain in enumerate(model.target.chains):
        if np.isfinite(plddts[chain.rows]).any():
            parts[slot, None] = float(np.nanmean(plddts[chain.rows])) / 100
    return Estimate(whole, mean, interface_score=whole, parts=parts)


METHOD = SingleMethod(
    name="plddt",
    title="pLDDT: the predictor's own estimate of lDDT",
    origin="exact",
    citation="Jumper et al. (2021), Nature 596, 583-589",
    judges="both",
    needs_confidence=True,
    requires="plddt",
    score=score,
)
