"""The last step of `gauge` and `gauge-single`: a few coefficients, and a 90% interval."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from foldgauge.fitted import load_weights
from foldgauge.methods.held_out import variant
from foldgauge_schemas.records import Estimate

WEIGHTS_FILE = "gauge"
FARTHEST = 60.0
PAIRS_GIVEN = "atom_pairs_given"
"""The share of atom pairs that the model's residues have. lDDT counts the others as wrong."""


@dataclass(frozen=True)
class Calibration:
    """A linear map, and how far below and above it the truth lies for 90% of real models.

    Attributes
    ----------
    coefficients : ndarray, shape (k + 1,)
        The last is the intercept.
    margins : ndarray, shape (3, knots)
        Values of the map; then the 5% and 95% points of the truth's offset from each.
    """

    coefficients: np.ndarray
    margins: np.ndarray

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        """Map inputs of shape (..., k) to the estimate, its low and its high, shape (3, ...)."""
        value = inputs @ self.coefficients[:-1] + self.coefficients[-1]
        knots, below, above = self.margins
        offsets = np.interp(value, knots, below), np.interp(value, knots, above)
        return np.array([value, value + offsets[0], value + offsets[1]])


Calibrations = Callable[[str], Calibration]


def calibrations_for(sequence: str) -> Calibrations:
    """Return the shipped calibrations, by name, that were fitted without this protein."""
    weights: Mapping[str, np.ndarray] = load_weights(WEIGHTS_FILE)
    chosen = variant(sequence)
    return lambda name: Calibration(
        weights[f"{name}.coefficients"][chosen], weights[f"{name}.margins"][chosen]
    )


def from_log_distance(values: np.ndarray) -> np.ndarray:
    """Return the distances in Å for values of log(1 + distance)."""
    return np.asarray(np.clip(np.expm1(values), [[0.2], [0], [0.4]], FARTHEST))


def bounded_estimate(
    gdt_ts: np.ndarray, lddt: np.ndarray, errors: np.ndarray, pairs_given: float
) -> Estimate:
    """Wrap three quantities, each given as its estimate, its low and its high."""
    names = ("score_low", "score_high", "lddt", "lddt_low", "lddt_high", PAIRS_GIVEN)
    values = [*gdt_ts[1:], *(lddt * pairs_given), pairs_given]
    return Estimate(
        float(gdt_ts[0]),
        errors=errors[0],
        error_bounds=errors[1:],
        details=dict(zip(names, map(float, values), strict=True)),
    )
