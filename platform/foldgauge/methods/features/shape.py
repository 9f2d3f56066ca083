"""How compact a model is, and where in it each residue lies."""

import numpy as np

from foldgauge.geometry.frames import lengths
from foldgauge.geometry.neighbours import NearPairs
from foldgauge.methods import features
from foldgauge.methods.base import Model, shared
from foldgauge.methods.features import agreement

NEIGHBOURHOOD = 12.0  # Å between CB atoms


@shared
def swelling(model: Model) -> float:
    """The log of the radius of gyration over a globular protein's, 2.2 n^0.38 Å."""
    ca = model.structure.ca[model.structure.present]
    return float(np.log(np.sqrt(ca.var(axis=0).sum() + 1) / (2.2 * len(ca) ** 0.38)))


@shared
def neighbourhoods(model: Model) -> NearPairs:
    """The pairs of residues within `NEIGHBOURHOOD`, by their places in the target."""
    pairs = features.cb_pairs(model)
    return pairs.where(pairs.distances < NEIGHBOURHOOD)


@shared
def place(model: Model) -> np.ndarray:
    """Distance from the centre, nearness to an end and crowding, shape (n, 3); 0 if missing.

    After a superposition, an outlying residue is farther off than a central one that is as wrong.
    """
    has, pairs = agreement.residues(model).present, neighbourhoods(model)
    positions = model.predicted.residues[has]
    ca = model.structure.ca[positions]
    from_centre = lengths(ca - ca.mean(axis=0))
    from_end = np.minimum(np.arange(len(ca)), np.arange(len(ca))[::-1])
    crowd = np.bincount(np.r_[pairs.first, pairs.second], minlength=len(model.structure.ca))
    columns = np.zeros((len(has), 3), dtype=np.float32)
    columns[has] = np.c_[
        np.minimum(from_centre / (from_centre.mean() + 1), 3),
        1 / (1 + from_end / 4),
        np.minimum(crowd[positions] / 20, 3),
    ]
    return columns
