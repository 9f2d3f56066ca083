"""gauge-single: GDT-TS, lDDT and each residue's error, from one model and its sequence.

Networks that have seen only simulated models judge each residue from `evidence`. A few
coefficients then put their verdicts on the scale of real models.
"""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from foldgauge.fitted import load_weights
from foldgauge.methods import features
from foldgauge.methods.base import Model, SingleMethod
from foldgauge.methods.features import agreement
from foldgauge.methods.features.calibration import (
    WEIGHTS_FILE,
    Calibrations,
    bounded_estimate,
    calibrations_for,
    from_log_distance,
    to_unit_range,
)
from foldgauge.methods.features.evidence import PLACE, evidence
from foldgauge.methods.features.training_record import trained_on
from foldgauge.network import Network, from_logit, logit, sigmoid
from foldgauge_schemas.records import Estimate

MEMBERS = 4
CUTOFFS = np.array([1, 2, 4, 8, 16])
"""A network gives the chance of being within each; then local lDDT and the model's GDT-TS."""
_BIN_WIDTHS = np.array([0.9, 1.5, 3, 6, 12])
_LDDT, _GDT_TS = 5, 6


@dataclass(frozen=True)
class NetworkOutputs:
    """The inputs of the calibrations: one row for the model, and one for each residue it has."""

    whole: np.ndarray
    residues: np.ndarray

    def calibrated(self, calibrations: Calibrations, coverage: float) -> tuple[np.ndarray, ...]:
        """Return GDT-TS, lDDT and the errors in Å, each as its estimate, low and high."""
        return (
            coverage * to_unit_range(from_logit(calibrations("single-gdt")(self.whole))),
            coverage * to_unit_range(from_logit(calibrations("single-lddt")(self.whole))),
            from_log_distance(calibrations("single-error")(self.residues)),
        )


def judge(networks: Sequence[Network], rows: np.ndarray) -> NetworkOutputs:
    """Run the networks on a model's `evidence`."""
    chances = sigmoid(np.mean([network(rows) for network in networks], axis=0))
    means = chances.mean(axis=0)
    whole = logit(np.array([means[:4].mean(), means[_LDDT], means[_GDT_TS]]))
    error = np.log1p(0.6 + (1 - chances[:, : len(CUTOFFS)]) @ _BIN_WIDTHS)
    own = np.c_[error, chances[:, _LDDT], rows[:, PLACE]]
    # In a wrong fold the place of a residue says more of its error than its surroundings do.
    level = np.broadcast_to([error.mean(), means[_LDDT]], (len(rows), 2))
    return NetworkOutputs(whole, np.c_[own, own * level[:, 1:], level])


@functools.cache
def _networks() -> list[Network]:
    return [Network.named(load_weights(WEIGHTS_FILE), f"judge{k}") for k in range(MEMBERS)]


def pairs_given(model: Model) -> float:
    """Return the share of its residues' atom pairs that the model has itself."""
    return (1 - features.built_share(model)) ** 2


def score(model: Model) -> Estimate:
    verdicts, has = judge(_networks(), evidence(model)), agreement.residues(model).present
    calibrations = calibrations_for(model.target.sequence)
    gdt_ts, lddt, errors = verdicts.calibrated(calibrations, features.coverage(model))
    modelled = np.zeros((3, len(has)))
    modelled[:, has] = errors
    return bounded_estimate(gdt_ts, lddt, agreement.on_target(model, modelled), pairs_given(model))


METHOD = SingleMethod(
    name="gauge-single",
    title="gauge-single: GDT-TS, lDDT and residue errors from one model",
    origin="own",
    needs_sequence=True,
    trained_on=trained_on,
    score=score,
)
