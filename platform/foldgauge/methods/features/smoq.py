"""SMOQ: the three SVMs of CASP10 that predict each residue's distance from the native.

They are fitted to log(1 + distance), since least squares in Å would heed only the worst residues.
Agreement with a prediction is graded, not one bit, and the residue's `shape.place` is added.
"""

import numpy as np

from foldgauge.geometry.sov import sov
from foldgauge.geometry.superposition import s_score
from foldgauge.methods.base import Model, shared
from foldgauge.methods.features import agreement, shape
from foldgauge.methods.features.learnt import Machine, from_residues
from foldgauge.methods.features.pair_agreement import pair_sums
from foldgauge_schemas.records import Estimate

CITATION = "Cao, Wang and Cheng (2014), BMC Struct. Biol. 14, 13"
WINDOW = 15


@shared
def _agreements(model: Model) -> np.ndarray:
    residues, pairs = agreement.residues(model), pair_sums(model)
    excess = (residues.exposure - residues.predicted_exposure) * residues.present
    contacts = np.sqrt([pairs.foreseen, pairs.wide_foreseen])
    columns = np.c_[residues.state_chance, excess, np.abs(excess), contacts.T]
    return np.hstack([agreement.windows(columns, WINDOW), shape.place(model)])


def _basic_inputs(model: Model) -> np.ndarray:
    one_hot = agreement.residues(model).types[:, None] == np.arange(20)
    return np.hstack([agreement.windows(one_hot, WINDOW), _agreements(model)])


@shared
def _profile_inputs(model: Model) -> np.ndarray:
    return np.hstack([agreement.windows(agreement.profile(model), WINDOW), _agreements(model)])


def _overlap_inputs(model: Model) -> np.ndarray:
    residues = agreement.residues(model)
    overlap = np.full(len(residues.states), sov(residues.predicted_states, residues.states))
    return np.column_stack([_profile_inputs(model), overlap])


BASIC = Machine("smoq-basic", _basic_inputs)
PROFILE = Machine("smoq-profile", _profile_inputs)
PROFILE_AND_SOV = Machine("smoq-sov", _overlap_inputs)


def estimate(machine: Machine, model: Model, d0: float = 5.0) -> Estimate:
    """Return the distances that `machine` predicts, and their mean S-score."""
    errors = machine.predict_errors(model)
    return from_residues(model, s_score(errors, d0), errors)
