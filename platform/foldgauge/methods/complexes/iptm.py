"""ipTM, as the predictor states it: for the whole, and for each two chains if it gives those."""

import numpy as np

from foldgauge.methods.base import CannotScore, Model, SingleMethod
from foldgauge.methods.features.interfaces import interface_parts
from foldgauge_schemas.records import Estimate


def score(model: Model) -> Estimate:
    whole, pairs = model.confidence.iptm, model.confidence.chain_pair_iptm
    if whole is None:
        raise CannotScore("its files give no ipTM")
    if pairs is None and len(model.structure.chains) == 2:
        pairs = np.full((2, 2), whole)
    parts = {} if pairs is None else interface_parts(model, (pairs + pairs.T) / 2)
    return Estimate(whole, interface_score=whole, parts=parts)


METHOD = SingleMethod(
    name="iptm",
    title="ipTM: the predictor's own estimate of how well its chains are placed",
    origin="exact",
    citation="Evans et al. (2021), bioRxiv 2021.10.04.463034",
    judges="complexes",
    needs_confidence=True,
    requires="iptm",
    score=score,
)
