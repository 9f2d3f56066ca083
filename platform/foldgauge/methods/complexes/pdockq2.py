"""pDockQ2: a sigmoid of an interface's mean pLDDT times the sureness of its contacts' PAE.

This is the form of the ipSAE script, which most users run: a value for each two chains, in the
larger direction. The original gives one for each chain against all the others, from CA contacts.
"""

import numpy as np

from foldgauge.methods.base import Model, SingleMethod
from foldgauge.methods.features.interfaces import (
    contact_counts,
    estimate_from_interfaces,
    interface_plddts,
)
from foldgauge.methods.features.pae import CONTACT_SURENESS, aligned_errors
from foldgauge.network import sigmoid
from foldgauge_schemas.records import Estimate


def score(model: Model) -> Estimate:
    directed = aligned_errors(model)[CONTACT_SURENESS]
    x = interface_plddts(model) * np.maximum(directed, directed.T)
    scores = 1.31 * sigmoid(0.075 * (x - 84.733)) + 0.005
    return estimate_from_interfaces(model, scores * (contact_counts(model) > 0))


METHOD = SingleMethod(
    name="pdockq2",
    title="pDockQ2: the pLDDT and the aligned errors of each interface, as ipsae.py has it",
    origin="exact",
    citation="Zhu, Shenoy, Kundrotas and Elofsson (2023), Bioinformatics 39, btad424",
    judges="complexes",
    needs_confidence=True,
    requires="pae",
    score=score,
)
