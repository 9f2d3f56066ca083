"""SMOQ: the three SVMs of CASP10 that predict each residue's distance from the native.

They are fitted to log(1 + distance), since least squares in Å would heed only the worst residues.
"""

import numpy as np

from foldgauge.geometry.sov import sov
from foldgauge.geometry.superposition import s_score
from foldgauge.methods import agreement
from foldgauge.methods.base import Model, shared
from foldgauge.methods.learnt import Machine, from_residues
from foldgauge.methods.pair_agreement import pair_sums
from foldgauge_schemas.records import Estimate

CITATION = "Cao, Wang and Cheng (2014), BMC Struct. Biol. 14, 13"
WINDOW = 15
D0 = 5.0
NEAREST, FARTHEST = 0.2, 30.0


@shared
def _agreements(model: Model) -> np.ndarray:
    residues, pairs = agreement.residues(model), pair_sums(model)
    contact = pairs.foreseen / np.maximum(pairs.contacts, 1)
    return agreement.windows(np.c_[residues.same_state, residues.same_burial, contact], WINDOW)


def _basic_inputs(model: Model) -> np.ndarray:
    one_hot = agreement.residues(model).types[:, None] == np.arange(20)
    return np.hstack([agreement.windows(one_hot, WINDOW), _agreements(model)])


@shared
def _profile_inputs(model: Model) -> np.ndarray:
    return np.hstack([agreement.windows(agreement.profile(model), WINDOW), _agreements(model)])


def _overlap_inputs(model: Model) -> np.ndarray:
    residues = agreement.residues(model)
    overlap = np.full(len(residues.states), sov(residues.predicted_states, residues.states))
    return np.c_[_profile_inputs(model), overlap]


BASIC = Machine("smoq-basic", _basic_inputs)
PROFILE = Machine("smoq-profile", _profile_inputs)
PROFILE_AND_SOV = Machine("smoq-sov", _overlap_inputs)


def estimate(machine: Machine, model: Model) -> Estimate:
    """Return the distances that `machine` predicts, and their mean S-score."""
    errors = np.clip(np.expm1(machine.predict(model)), NEAREST, FARTHEST)
    return from_residues(model, s_score(errors, D0), errors)
