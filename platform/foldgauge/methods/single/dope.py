"""DOPE: distances between 158 atom types, against a uniform ball of each protein's size.

Re-derived and retrained. It interpolates linearly, not by splines, and leaves out the pairs of
atoms in neighbouring residues.
"""

from functools import partial

from foldgauge.methods.base import SingleMethod
from foldgauge.methods.features.energies import energy_estimate
from foldgauge.methods.features.training_record import trained_on

METHOD = SingleMethod(
    name="dope",
    title="DOPE",
    origin="re-derived",
    citation="Shen and Sali (2006), Protein Sci. 15, 2507-2524",
    trained_on=trained_on,
    score=partial(energy_estimate, potential="dope"),
)
