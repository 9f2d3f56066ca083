"""Rykunov and Fiser's potential on the distance and orientation of CB atoms."""

import numpy as np

from foldgauge.fitted import load_weights
from foldgauge.geometry.neighbours import NearPairs
from foldgauge.methods.features.potentials.orientation import Contacts
from foldgauge_schemas.records import Structure
from foldgauge_schemas.residues import residue_types

FIRST_EDGE, BINS = 4, 12  # 0-4 Å, then steps of 1 Å up to 15
PARALLEL, FACING, APART = range(3)


def cb_contacts(structure: Structure, cb: np.ndarray, near: NearPairs) -> Contacts:
    """Classify the pairs in `near` by their residue types, orientation and distance."""
    pairs = near.where(near.second - near.first > 1)
    types, arms = residue_types(structure.sequence), cb - structure.ca
    ours, theirs = arms.take(pairs.first, axis=0), arms.take(pairs.second, axis=0)
    between = cb.take(pairs.second, axis=0) - cb.take(pairs.first, axis=0)
    facing = np.einsum("nk,nk->n", ours - theirs, between) > 0
    orientation = np.where(np.einsum("nk,nk->n", ours, theirs) > 0, PARALLEL, APART - facing)
    bins = np.clip(pairs.distances.astype(np.int64) - FIRST_EDGE + 1, 0, BINS - 1)
    return Contacts(
        pairs.first,
        pairs.second,
        (types.take(pairs.first), types.take(pairs.second), orientation, bins),
    )


def cb_energies(structure: Structure, cb: np.ndarray, near: NearPairs) -> np.ndarray:
    """Return RF_CB_SRS_OD for each residue."""
    table = load_weights("contact_potentials")["cb"]
    return cb_contacts(structure, cb, near).energies(table, len(cb))
