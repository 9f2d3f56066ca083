"""ipSAE: ipTM from the PAE, over only the pairs of residues that the predictor is sure of.

Each two chains get the larger of their two directions.
"""

import numpy as np

from foldgauge.methods.base import Model, SingleMethod
from foldgauge.methods.features.interfaces import estimate_from_interfaces
from foldgauge.methods.features.pae import IPSAE, aligned_errors
from foldgauge_schemas.records import Estimate


def score(model: Model) -> Estimate:
    directed = aligned_errors(model)[IPSAE]
    return estimate_from_interfaces(model, np.maximum(directed, directed.T))


METHOD = SingleMethod(
    name="ipsae",
    title="ipSAE: the predictor's aligned errors between chains, where they are small",
    origin="exact",
    citation="Dunbrack (2025), bioRxiv 2025.02.10.637595",
    judges="complexes",
    needs_confidence=True,
    requires="pae",
    score=score,
)
