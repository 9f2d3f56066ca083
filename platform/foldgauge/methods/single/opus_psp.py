"""OPUS-PSP: the orientations of rigid blocks that touch, plus Lennard-Jones repulsion.

Re-derived and retrained. The blocks, the orientation bins and the repulsion's weight are our own.
"""

from functools import partial

from foldgauge.methods.base import SingleMethod
from foldgauge.methods.features.energies import energy_estimate
from foldgauge.methods.features.training_record import trained_on

METHOD = SingleMethod(
    name="opus-psp",
    title="OPUS-PSP",
    origin="re-derived",
    citation="Lu, Dousis and Ma (2008), J. Mol. Biol. 376, 288-301",
    trained_on=trained_on,
    score=partial(energy_estimate, potential="opus-psp"),
)
