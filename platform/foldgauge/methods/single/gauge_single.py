"""gauge-single: GDT-TS, lDDT and each residue's error, from one model and its sequence.

Networks judge each residue from `evidence`, and from the predictor's confidence if it is known.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from foldgauge.fitted import load_weights
from foldgauge.methods import features
from foldgauge.methods.base import Model, SingleMethod
from foldgauge.methods.features import judge
from foldgauge.methods.features.calibration import (
    BLIND_LDDT,
    BUILT,
    SURENESS,
    WEIGHTS_FILE,
    bounded_estimate,
    calibrate,
    error_share,
)
from foldgauge.methods.features.confidence import confidence_columns, sureness
from foldgauge.methods.features.evidence import Evidence, evidence
from foldgauge.methods.features.training_record import trained_on_all_pools
from foldgauge.network import sigmoid
from foldgauge_schemas.records import Confidence, Estimate

Arrays = Mapping[str, np.ndarray]
LAYOUTS = {"single-whole": (3, 5), "single-residues": (9, 0)}
"""How many of each calibration's inputs are context, and how many are merits."""
_USUAL = 0.7


@dataclass(frozen=True, eq=False)
class Verdict:
    """The inputs of the calibrations: one row for the model, and one for each residue it has."""

    whole: np.ndarray
    residues: np.ndarray
    positions: np.ndarray
    details: Mapping[str, float]

    def estimate(self, arrays: Arrays, judged: np.ndarray) -> Estimate:
        """Calibrate. `judged` marks the range that is judged, on the whole target."""
        residues = np.full((2, 3, len(judged)), np.nan)
        residues[..., self.positions] = calibrate(arrays, "single-residues", self.residues)
        whole = calibrate(arrays, "single-whole", self.whole[None])[..., 0]
        return bounded_estimate(whole, residues, len(self.positions) / judged.sum(), self.details)


def verdict(networks: Arrays, seen: Evidence, confidence: Confidence, built: float) -> Verdict:
    """Average what the networks make of a model, of whose atoms a share was `built`."""
    graph, sure = judge.OneModel(seen), sureness(confidence, seen.positions)
    told, known = confidence_columns(confidence, seen.positions), np.isfinite(sure)
    both = judge.residue_outputs(networks, seen.signals, told, graph)
    blind, scores = (judge.model_scores(each, graph).mean(axis=0)[0] for each in both)
    outputs = both[1].mean(axis=0)
    error = error_share(np.expm1(np.maximum(outputs[:, judge.LOG_ERROR], 0)))
    share, lddt = sigmoid(outputs[:, [judge.GDT_TS, judge.LDDT]]).T
    # The predictor's word is a merit too: no network gives the level of lDDT better than it does.
    weights = judge.residue_weights(outputs)[:, judge.LDDT]
    stated = np.average(np.where(known, sure, lddt), weights=weights)
    merits, spread = np.r_[scores, blind, stated] - _USUAL, [error.mean(), lddt.std()]
    context, size = [known.mean(), told[:, 1].mean(), built], np.log(np.clip(len(lddt), 40, 500))
    whole = np.r_[_USUAL, _USUAL, context, merits, known.mean(), built, size]
    about = np.r_[spread, merits[:2], known.mean(), built]
    residues = np.c_[error, lddt, error, lddt, share, np.tile(about, (len(lddt), 1))]
    details = {BUILT: built, BLIND_LDDT: float(blind[judge.LDDT])}
    details |= {SURENESS: float(stated)} if known.any() else {}
    return Verdict(whole, residues, seen.positions, details)


def score(model: Model) -> Estimate:
    arrays = load_weights(WEIGHTS_FILE)
    found = verdict(arrays, evidence(model), model.confidence, features.built_share(model))
    return found.estimate(arrays, model.target.modelled)


METHOD = SingleMethod(
    name="gauge-single",
    title="gauge-single: GDT-TS, lDDT and residue errors from one model",
    origin="own",
    version="2",
    needs_sequence=True,
    needs_confidence=True,
    trained_on=trained_on_all_pools,
    score=score,
)
