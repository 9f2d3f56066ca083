"""pDockQ: a sigmoid of an interface's mean pLDDT times the logarithm of its number of contacts."""

import numpy as np

from foldgauge.methods.base import Model, SingleMethod
from foldgauge.methods.features.interfaces import (
    contact_counts,
    estimate_from_interfaces,
    interface_plddts,
)
from foldgauge.network import sigmoid
from foldgauge_schemas.records import Estimate


def score(model: Model) -> Estimate:
    counts = contact_counts(model)
    x = interface_plddts(model) * np.log10(np.maximum(counts, 1))
    scores = 0.724 * sigmoid(0.052 * (x - 152.611)) + 0.018
    return estimate_from_interfaces(model, scores * (counts > 0))


METHOD = SingleMethod(
    name="pdockq",
    title="pDockQ: the pLDDT and the size of each interface",
    origin="exact",
    citation="Bryant, Pozzati and Elofsson (2022), Nat. Commun. 13, 1265",
    judges="complexes",
    needs_confidence=True,
    requires="plddts",
    score=score,
)
