"""gauge-single: GDT-TS, lDDT and each residue's error, from one model and its sequence.

Networks judge each residue from `evidence`, and from the predictor's confidence if it is known.
"""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from foldgauge.fitted import load_weights
from foldgauge.methods import features
from foldgauge.methods.base import Model, SingleMethod
from foldgauge.methods.features import judge
from foldgauge.methods.features.calibration import (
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
LAYOUTS = {"single-whole": (2, 2), "single-residues": (9, 0)}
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


def verdict(
    networks: Sequence[Arrays], seen: Evidence, confidence: Confidence, built: float
) -> Verdict:
    """Average what the networks make of a model, of whose atoms a share was `built`."""
    graph, sure = judge.OneModel(seen), sureness(confidence, seen.positions)
    inputs = np.hstack([seen.signals, confidence_columns(confidence, seen.positions)])
    each = [judge.residue_outputs(network, inputs, graph) for network in networks]
    scores = np.mean([judge.model_scores(outputs, graph)[0] for outputs in each], axis=0)
    outputs, known = np.mean(each, axis=0), np.isfinite(sure)
    error = error_share(np.expm1(np.maximum(outputs[:, judge.LOG_ERROR], 0)))
    share, lddt = sigmoid(outputs[:, [judge.GDT_TS, judge.LDDT]]).T
    about = np.r_[known.mean(), built, scores - _USUAL, error.mean(), lddt.std()]
    whole = np.r_[_USUAL, _USUAL, about, np.log(np.clip(len(lddt), 40, 500))]
    residues = np.c_[error, lddt, error, lddt, share, np.tile(about, (len(lddt), 1))]
    details = {BUILT: built} | ({SURENESS: float(sure[known].mean())} if known.any() else {})
    return Verdict(whole, residues, seen.positions, details)


@functools.cache
def _networks() -> list[Arrays]:
    networks: dict[str, dict[str, np.ndarray]] = {}
    for key, array in load_weights(WEIGHTS_FILE).items():
        if "/" in key:
            member, name = key.split("/")
            networks.setdefault(member, {})[name] = array
    return list(networks.values())


def score(model: Model) -> Estimate:
    found = verdict(_networks(), evidence(model), model.confidence, features.built_share(model))
    return found.estimate(load_weights(WEIGHTS_FILE), model.target.modelled)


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
