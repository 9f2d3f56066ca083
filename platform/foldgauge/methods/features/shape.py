"""How compact a model is, and where in it each residue lies."""

import numpy as np

from foldgauge.geometry.frames import lengths
from foldgauge.methods import features
from foldgauge.methods.base import Model, shared

NEIGHBOURHOOD = 13.0  # Å between CB atoms. A neighbour fades out over the last 2 Å.


@shared
def swelling(model: Model) -> float:
    """The log of the radius of gyration over a globular protein's, 2.2 n^0.38 Å."""
    ca = model.structure.ca[features.judged(model).present]
    return float(np.log(np.sqrt(ca.var(axis=0).sum() + 1) / (2.2 * len(ca) ** 0.38)))


@shared
def place(model: Model) -> np.ndarray:
    """Distance from the centre, nearness to an end and crowding, shape (n, 3); 0 if missing.

    After a superposition, an outlying residue is farther off than a central one that is as wrong.
    """
    has, pairs = model.structure.present[model.predicted.residues], features.cb_pairs(model)
    pairs = pairs.where(pairs.distances < NEIGHBOURHOOD)
    positions = model.predicted.residues[has]
    ca = model.structure.ca[positions]
    from_centre = lengths(ca - ca.mean(axis=0))
    from_end = np.minimum(np.arange(len(ca)), np.arange(len(ca))[::-1])
    inside = np.tile(np.minimum((NEIGHBOURHOOD - pairs.distances) / 2, 1), 2)
    crowd = np.bincount(np.r_[pairs.first, pairs.second], inside, len(model.structure.ca))
    columns = np.zeros((len(has), 3), dtype=np.float32)
    columns[has] = np.c_[
        np.minimum(from_centre / (from_centre.mean() + 1), 3),
        1 / (1 + from_end / 4),
        np.minimum(crowd[positions] / 20, 3),
    ]
    return columns
