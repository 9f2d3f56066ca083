"""RF_CB_SRS_OD: CB distances in three orientations, against shuffled sequences.

Re-derived and retrained. The cutoff of 15 Å is our own, and the shuffle is averaged exactly.
"""

from functools import partial

from foldgauge.methods.base import SingleMethod
from foldgauge.methods.features.energies import energy_estimate
from foldgauge.methods.features.training_record import trained_on

METHOD = SingleMethod(
    name="rf-cb-srs-od",
    title="RF_CB_SRS_OD",
    origin="re-derived",
    citation="Rykunov and Fiser (2010), BMC Bioinformatics 11, 128",
    trained_on=trained_on,
    score=partial(energy_estimate, potential="rf-cb-srs-od"),
)
