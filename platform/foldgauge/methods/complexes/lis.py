"""LIS, the local interaction score: the mean of 1 - PAE / 12 Å between chains, where PAE is less.

Each two chains get the mean of their two directions.
"""

from foldgauge.methods.base import Model, SingleMethod
from foldgauge.methods.features.interfaces import estimate_from_interfaces
from foldgauge.methods.features.pae import LIS, aligned_errors
from foldgauge_schemas.records import Estimate


def score(model: Model) -> Estimate:
    directed = aligned_errors(model)[LIS]
    return estimate_from_interfaces(model, (directed + directed.T) / 2)


METHOD = SingleMethod(
    name="lis",
    title="LIS: local interaction score, from the predictor's aligned errors",
    origin="exact",
    citation="Kim et al. (2024), bioRxiv 2024.02.19.580970",
    judges="complexes",
    needs_confidence=True,
    requires="pae",
    score=score,
)
