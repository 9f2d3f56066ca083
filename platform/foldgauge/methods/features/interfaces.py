"""What methods read from a model of a complex, computed once a model. It has C slots."""

import numpy as np

from foldgauge.geometry.complex_pairs import comparable
from foldgauge.geometry.contacts import PreparedComplex
from foldgauge.geometry.interface_scores import faces
from foldgauge.geometry.neighbours import NearPairs
from foldgauge.geometry.patches import PATCH_RADIUS
from foldgauge.methods.base import CannotScore, Model, shared
from foldgauge_schemas.records import Estimate, Part


@shared
def prepared(model: Model) -> PreparedComplex:
    """The model with its contacts between chains."""
    if (found := comparable(model.structure)) is None:
        raise CannotScore("its residues lie on top of each other; check the coordinates are in Å")
    return found


def close_contacts(complex_: PreparedComplex) -> NearPairs:
    """Return the residues of different chains whose CB atoms are within 8 Å."""
    return complex_.cb_contacts.where(complex_.cb_contacts.distances <= PATCH_RADIUS)


def binding_contacts(complex_: PreparedComplex) -> NearPairs:
    """Return `close_contacts`, but for a nucleotide those of any atom.

    Its base reaches far from the C3' that stands for it, so paired strands would have none.
    """
    close = close_contacts(complex_)
    if not complex_.nucleic.any():
        return close
    kept = [
        pairs.where((complex_.nucleic[pairs.first] | complex_.nucleic[pairs.second]) == nucleic)
        for pairs, nucleic in ((close, False), (complex_.atom_contacts, True))
    ]
    return NearPairs(*map(np.concatenate, zip(*(vars(p).values() for p in kept), strict=True)))


@shared
def contact_counts(model: Model) -> np.ndarray:
    """The number of `close_contacts` of each two chains, shape (C, C)."""
    return prepared(model).by_interface(close_contacts(prepared(model)))[:-1, :-1]


def interface_means(
    complex_: PreparedComplex, contacts: NearPairs, values: np.ndarray
) -> np.ndarray:
    """Average (L,) `values` over the residues of each interface, shape (C, C); NaN for none."""
    facing = faces(complex_, contacts)[:-1, :-1] & np.isfinite(values)[:, None]
    sums = complex_.by_chain(facing * np.nan_to_num(values)[:, None])
    counts = complex_.by_chain(facing)
    with np.errstate(invalid="ignore"):
        return np.asarray((sums + sums.T) / (counts + counts.T))


@shared
def interface_plddts(model: Model) -> np.ndarray:
    """The mean pLDDT of the CB atoms of each interface, on 0-100, shape (C, C); 0 for none."""
    own = model.confidence
    plddts = own.plddts if own.cb_plddts is None else own.cb_plddts
    if plddts is None:
        raise CannotScore("its files give no pLDDT for each residue")
    complex_ = prepared(model)
    return np.asarray(np.nan_to_num(interface_means(complex_, close_contacts(complex_), plddts)))


def interface_parts(model: Model, scores: np.ndarray) -> dict[Part, float]:
    """Return the (C, C) `scores` of the chains that touch, and of others where they are over 0."""
    present = prepared(model).sizes > 0
    listed = ((contact_counts(model) > 0) | (scores > 0)) & np.outer(present, present)
    pairs = np.argwhere(np.triu(listed & np.isfinite(scores), 1)).tolist()
    return {(a, b): float(scores[a, b]) for a, b in pairs}


def estimate_from_interfaces(model: Model, scores: np.ndarray) -> Estimate:
    """Make one score of each two chains', shape (C, C).

    It is their mean weighted by contacts, as in DockQ-wave; their plain mean if no chains touch.
    """
    present = prepared(model).sizes > 0
    weights = contact_counts(model)
    if not weights.any():
        weights = np.triu(np.outer(present, present), 1)
    whole = float((np.nan_to_num(scores) * weights).sum() / max(1, weights.sum()))
    return Estimate(whole, interface_score=whole, parts=interface_parts(model, scores))
