"""The last step of `gauge` and `gauge-single`: a few coefficients, and a 90% interval."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from foldgauge.fitted import load_weights
from foldgauge.methods.features.held_out import variant
from foldgauge.methods.features.learnt import FARTHEST, NEAREST
from foldgauge.network import soft_clip
from foldgauge_schemas.records import Estimate

WEIGHTS_FILE = "gauge"
PAIRS_GIVEN = "atom_pairs_given"
"""The share of atom pairs that the model's residues have. lDDT counts the others as wrong."""
FLATTENING = ("pool-gdt", "pool-lddt")
_KNEE = 12.0
_DETAILS = ("score_low", "score_high", "lddt", "lddt_low", "lddt_high", PAIRS_GIVEN)


@dataclass(frozen=True)
class Calibration:
    """A linear map, and how far below and above it the truth lies for 90% of real models.

    Attributes
    ----------
    coefficients : ndarray, shape (k + 1,)
        The last is the intercept.
    margins : ndarray, shape (3, knots)
        Values of the map; then the low and high ends of the truth's offset from each.
    flattens : bool
        Whether the map bends away from 1, which a line passes when many good models agree.
    """

    coefficients: np.ndarray
    margins: np.ndarray
    flattens: bool = False

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        """Map inputs of shape (..., k) to the estimate, its low and its high, shape (3, ...)."""
        value = map_inputs(inputs, self.coefficients, self.flattens)
        knots, below, above = self.margins
        offsets = np.interp(value, knots, below), np.interp(value, knots, above)
        return np.array([value, value + offsets[0], value + offsets[1]])


def map_inputs(inputs: np.ndarray, coefficients: np.ndarray, flattens: bool) -> np.ndarray:
    """Return a calibration's estimates, without their intervals."""
    line = inputs @ coefficients[:-1] + coefficients[-1]
    return np.asarray(-np.logaddexp(-_KNEE * line, -_KNEE) / _KNEE if flattens else line)


Calibrations = Callable[[str], Calibration]


def calibrations_for(sequence: str) -> Calibrations:
    """Return the shipped calibrations, by name, that were fitted without this protein."""
    weights: Mapping[str, np.ndarray] = load_weights(WEIGHTS_FILE)
    chosen = variant(sequence)
    return lambda name: Calibration(
        weights[f"{name}.coefficients"][chosen],
        weights[f"{name}.margins"][chosen],
        name in FLATTENING,
    )


def from_log_distance(values: np.ndarray) -> np.ndarray:
    """Return the distances in Å for values of log(1 + distance)."""
    return np.asarray(np.clip(np.expm1(values), NEAREST * np.array([[1], [0], [2]]), FARTHEST))


def to_unit_range(values: np.ndarray) -> np.ndarray:
    """Bring an estimate, its low and its high onto 0-1. Only the bounds may reach the ends."""
    estimate = soft_clip(values[0])
    return np.array([estimate, np.clip(values[1], 0, estimate), np.clip(values[2], estimate, 1)])


def bounded_estimate(
    gdt_ts: np.ndarray, lddt: np.ndarray, errors: np.ndarray, pairs_given: float
) -> Estimate:
    """Wrap three quantities, each given as its estimate, its low and its high."""
    values = [*gdt_ts[1:], *(lddt * pairs_given), pairs_given]
    errors = errors.astype(np.float32)
    return Estimate(
        float(gdt_ts[0]),
        errors=errors[0],
        error_bounds=errors[1:],
        details=dict(zip(_DETAILS, map(float, values), strict=True)),
    )


def bounded_values(estimate: Estimate) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Undo `bounded_estimate`."""
    low, high, *lddt, pairs_given = (estimate.details[name] for name in _DETAILS)
    errors = np.vstack([np.asarray(estimate.errors), np.asarray(estimate.error_bounds)])
    return np.array([estimate.score, low, high]), np.array(lddt) / pairs_given, errors
