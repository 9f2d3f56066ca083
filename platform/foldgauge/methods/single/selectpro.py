"""SELECTpro: a weighted sum of predicted-structure, statistical and all-atom energies.

The original's weights are unknown, so they are refitted, and its formulas are simplified. Its
statistical pair term is the CB potential of `rf-cb-srs-od`.
"""

import numpy as np

from foldgauge.methods import features
from foldgauge.methods.base import Model
from foldgauge.methods.features import agreement, physics, shape
from foldgauge.methods.features.energies import POTENTIALS
from foldgauge.methods.features.learnt import Machine, learnt_method
from foldgauge.methods.features.pair_agreement import pair_sums

_HELIX, _STRAND = 0, 1
_CLOSEST_SIDE_CHAINS = 4.2  # Å between CB atoms


def energies(model: Model) -> np.ndarray:
    """Return the 16 terms, each for one residue of the model. Low is good in all."""
    residues, pairs, atomic = agreement.residues(model), pair_sums(model), physics.energies(model)
    has, predicted = residues.present, residues.predicted_states
    phi, psi, _ = features.torsions(model)[model.predicted.residues].T
    extended = (phi < 0) & ((psi > np.pi / 3) | (psi < -5 * np.pi / 6))
    crowding = np.maximum(_CLOSEST_SIDE_CHAINS - features.cb_pairs(model).distances, 0)
    sums = [
        ((predicted == _HELIX) & (residues.states != _HELIX)) @ has.astype(float),
        ((predicted == _STRAND) & ~extended) @ has.astype(float),
        ((predicted == _STRAND) & (residues.states != _STRAND)) @ has.astype(float),
        (1 - residues.same_burial) @ has,
        (pairs.contacts - pairs.foreseen).sum(),
        crowding @ crowding,
        POTENTIALS["rf-cb-srs-od"](model).sum(),
        (agreement.HYDROPATHY[residues.types] * (residues.exposure - agreement.BURIED)) @ has,
        *(term.sum() for term in atomic),
    ]
    missed = 1 - pairs.foreseen.sum() / (pairs.expected_contacts @ has + 1)
    return np.append(np.array(sums) / has.sum(), [missed, max(shape.swelling(model), 0)])


MACHINE = Machine("selectpro", energies)
METHOD = learnt_method(
    "selectpro",
    "SELECTpro: weighted energies and disagreement with predictions",
    "Randall and Baldi (2008), BMC Struct. Biol. 8, 52",
    MACHINE.predict_gdt_ts,
)
