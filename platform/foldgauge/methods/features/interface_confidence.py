"""How far a predictor believes in each of its interfaces, and whether to believe the predictor."""

from dataclasses import replace

import numpy as np

from foldgauge.geometry.interface_scores import faces
from foldgauge.methods.base import Model
from foldgauge.methods.features.interfaces import binding_contacts, prepared
from foldgauge.methods.features.pae import CONTACT_SURENESS, aligned_errors
from foldgauge_schemas.records import Confidence

_USUAL_DOUBT = 0.25
_LEAST_DOUBT = 0.09
"""Doubt fades out about here, at a pLDDT of 96, so that boasting gains little."""
_WEAK_QUANTILE = 0.25
# No predictor claims this much: a pLDDT at its worst residue, an ipTM, and a PAE of 0.5 Å.
_TOO_SURE_PLDDT, _TOO_SURE_IPTM, _TOO_SURE_CONTACTS = 97.0, 0.99, 0.9975
_FLAT_PLDDT, _SURE_PLDDT = 0.5, 85.0  # Nor is it ever this even, when it is high.


def believable(model: Model) -> Confidence:
    """Return a model's confidence without what no predictor states: a placeholder, or a boast.

    A pLDDT like that discredits the rest too. If all is believable, it is the same object.
    """
    own = model.confidence
    if own.plddts is not None and len(known := own.plddts[np.isfinite(own.plddts)]):
        is_flat = known.std() < _FLAT_PLDDT and known.mean() > _SURE_PLDDT
        if is_flat or known.min() > _TOO_SURE_PLDDT:
            return Confidence(own.predictor)
    if (own.iptm or 0) >= _TOO_SURE_IPTM:
        own = replace(own, iptm=None, chain_pair_iptm=None)
    if _has_pae(own) and aligned_errors(model)[CONTACT_SURENESS].max() > _TOO_SURE_CONTACTS:
        own = replace(own, pae=None, pae_summary=None)
    return own


def _has_pae(confidence: Confidence) -> bool:
    return confidence.pae is not None or confidence.pae_summary is not None


def interface_beliefs(model: Model, interfaces: np.ndarray) -> np.ndarray:
    """Return the predictor's belief in each of (I, 2) interfaces; NaN where it states none.

    It is 0 at a pLDDT of 80, about -1 for a guess and 1 at most. pLDDT, ipTM and PAE are each
    turned into a doubt on one scale, and whichever are known are averaged.
    """
    own, (first, second) = model.confidence, interfaces.T
    doubts = np.full((3, len(interfaces)), np.nan)
    if own.plddts is not None:
        doubts[0] = 1.05 - _weak_plddts(model, own.plddts, interfaces) / 100
    iptms = np.full(len(interfaces), np.nan if own.iptm is None else own.iptm)
    if (pairs := own.chain_pair_iptm) is not None:
        stated = (pairs[first, second] + pairs[second, first]) / 2
        iptms = np.where(np.isnan(stated), iptms, stated)
    doubts[1] = 0.65 * (1.1 - iptms)
    if _has_pae(own):
        sureness = aligned_errors(model)[CONTACT_SURENESS]
        doubts[2] = 0.65 * (1.15 - np.maximum(sureness, sureness.T)[first, second])
    beliefs = np.log(_USUAL_DOUBT) - np.log(doubts**6 + _LEAST_DOUBT**6) / 6
    with np.errstate(invalid="ignore"):
        return np.asarray(np.nansum(beliefs, axis=0) / np.isfinite(beliefs).sum(axis=0))


def _weak_plddts(model: Model, plddts: np.ndarray, interfaces: np.ndarray) -> np.ndarray:
    """Return each interface's lower quartile of pLDDT: a sure receptor hides no unsure partner."""
    complex_ = prepared(model)
    facing = faces(complex_, binding_contacts(complex_))[:-1] & np.isfinite(plddts)[:, None]
    rows = [chain.rows for chain in model.target.chains]
    sides = (
        np.r_[plddts[rows[a]][facing[rows[a], b]], plddts[rows[b]][facing[rows[b], a]]]
        for a, b in interfaces.tolist()
    )
    return np.array([np.quantile(own, _WEAK_QUANTILE) if len(own) else np.nan for own in sides])
