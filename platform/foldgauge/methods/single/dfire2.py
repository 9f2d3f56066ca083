"""DFIRE2: distances between 167 atom types, against an ideal gas that grows as r^1.61.

Re-derived and retrained. The energy is in kT, not in the program's units.
"""

from functools import partial

from foldgauge.methods.base import SingleMethod
from foldgauge.methods.features.energies import energy_estimate
from foldgauge.methods.features.training_record import trained_on

METHOD = SingleMethod(
    name="dfire2",
    title="DFIRE2",
    origin="re-derived",
    citation="Yang and Zhou (2008), Protein Sci. 17, 1212-1219",
    trained_on=trained_on,
    score=partial(energy_estimate, potential="dfire2"),
)
