"""How alike two models are, for the few pairs that selection asks about."""

import numpy as np

from foldgauge.geometry.superposition import superpose
from foldgauge_schemas.records import Structure


def mutual_gdt_ts(model: Structure, reference: Structure) -> float:
    """Return GDT-TS over the longer of the two, so that a fragment does not equal the whole."""
    lengths = model.present.sum(), reference.present.sum()
    gdt_ts = np.nan_to_num(superpose(model.ca, reference.ca).gdt_ts)
    return float(gdt_ts * lengths[1] / max(lengths))
