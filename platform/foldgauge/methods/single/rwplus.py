"""RWplus: atomic distances against a freely jointed chain, plus side-chain orientations.

Re-derived and retrained. The side chains' frames and the orientation bins are our own.
"""

from functools import partial

from foldgauge.methods.base import SingleMethod
from foldgauge.methods.features.energies import energy_estimate
from foldgauge.methods.features.training_record import trained_on

METHOD = SingleMethod(
    name="rwplus",
    title="RWplus",
    origin="re-derived",
    citation="Zhang and Zhang (2010), PLoS ONE 5, e15386",
    trained_on=trained_on,
    score=partial(energy_estimate, potential="rwplus"),
)
