"""All that methods take from a predicted aligned error: a few numbers for each two chains.

The matrix has L² values, so the store keeps this summary in its place.
"""

import numpy as np

from foldgauge.geometry.complex_pairs import comparable
from foldgauge.geometry.superposition import s_score, tm_scales
from foldgauge.methods.base import CannotScore, Model, shared
from foldgauge.methods.features.interfaces import close_contacts
from foldgauge_schemas.records import Confidence, Structure

VERSION = 1  # Raise it when a summary changes, so that stored ones are made again.

IPSAE, LIS, CONTACT_SURENESS = range(3)
"""The layers of a summary. The last is the mean of S(PAE; 10 Å) over the contacts."""

IPSAE_CUTOFF, LIS_CUTOFF, PDOCKQ2_D0 = 10.0, 12.0, 10.0  # Å
_FEWEST_PARTNERS = 26


def pae_summary(structure: Structure, confidence: Confidence) -> np.ndarray | None:
    """Return the layers for each chain that is aligned on and each that is judged.

    The shape is (3, C, C), and the values are on 0-1. None if the model has no PAE.
    """
    if confidence.pae_summary is not None or confidence.pae is None:
        return confidence.pae_summary
    if not structure.chains or (model := comparable(structure)) is None:
        return None
    pae, count = np.asarray(confidence.pae), len(structure.chains)
    summary = np.zeros((3, count, count))
    for slot, chain in enumerate(structure.chains):
        errors = pae[:, chain.rows]
        least_d0 = 1.0 + (model.nucleic | model.nucleic[chain.start])
        summary[IPSAE, :, slot] = np.maximum.reduceat(_ipsaes(errors, least_d0), model.starts)
        close = errors < LIS_CUTOFF
        total = model.by_chain((1 - errors / LIS_CUTOFF).sum(axis=1, where=close))
        summary[LIS, :, slot] = total / np.maximum(model.by_chain(close.sum(axis=1)), 1)

    contacts = close_contacts(model)
    counts = np.maximum(model.by_interface(contacts), 1)[:-1, :-1]
    forth, back = (
        model.by_interface(contacts, np.nan_to_num(s_score(pae[i, j], PDOCKQ2_D0)))[:-1, :-1]
        for i, j in ((contacts.first, contacts.second), (contacts.second, contacts.first))
    )
    summary[CONTACT_SURENESS] = (np.triu(forth) + np.tril(back)) / counts
    return (summary * (1 - np.eye(count))).astype(np.float32)


def _ipsaes(errors: np.ndarray, least_d0: np.ndarray) -> np.ndarray:
    """Return each row's mean S-score over its sure partners, with d0 set by their number."""
    sure = errors < IPSAE_CUTOFF
    partners = sure.sum(axis=1)
    d0 = np.maximum(least_d0, tm_scales(np.maximum(partners, _FEWEST_PARTNERS))[0])
    terms = 1 / (1 + np.square(errors / d0[:, None].astype(np.float32)))
    return np.asarray(terms.sum(axis=1, where=sure) / np.maximum(partners, 1))


@shared
def aligned_errors(model: Model) -> np.ndarray:
    """The model's `pae_summary`."""
    if (summary := pae_summary(model.structure, model.confidence)) is None:
        raise CannotScore("its files give no predicted aligned error (PAE)")
    return summary.astype(float)
