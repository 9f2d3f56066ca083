"""Modelcheck2: ModelEvaluator's inputs, and those of disorder, conservation and finer exposure.

The original's formulas were never published, so only the kinds of input are its own.
"""

import numpy as np

from foldgauge.methods.base import Model
from foldgauge.methods.features import agreement
from foldgauge.methods.features.agreement import correlation
from foldgauge.methods.features.learnt import Machine, learnt_method
from foldgauge.methods.features.sequence.classes import exposure_shares
from foldgauge.methods.single import modelevaluator

_COIL = 2


def inputs(model: Model) -> np.ndarray:
    """Return ModelEvaluator's 20 inputs and 14 more."""
    residues, predicted = agreement.residues(model), model.predicted
    has = residues.present
    exposure, disorder = residues.exposure[has], predicted.disorder[has]
    conservation = 1 - agreement.entropy(model)[has]
    chance_below = predicted.exposure[has].cumsum(axis=1)[:, :-1]
    below = exposure_shares(exposure).cumsum(axis=1)[:, :-1]
    at_thresholds = below * chance_below + (1 - below) * (1 - chance_below)
    columns: np.ndarray = np.r_[
        modelevaluator.inputs(model),
        at_thresholds.mean(axis=0),
        correlation(exposure, residues.predicted_exposure[has]),
        correlation(exposure, conservation),
        np.average(residues.buried[has], weights=conservation + 1e-3),
        correlation(exposure, disorder),
        correlation((residues.states[has] == _COIL).astype(float), disorder),
        np.average(residues.same_state[has], weights=1.001 - disorder),
        disorder.mean(),
    ]
    return columns


MACHINE = Machine("modelcheck2", inputs)
METHOD = learnt_method(
    "modelcheck2",
    "Modelcheck2: ModelEvaluator with disorder and conservation",
    "Cao, Bhattacharya, Adhikari, Li and Cheng (2015), Bioinformatics 31, i116-i123",
    MACHINE.predict_gdt_ts,
)
