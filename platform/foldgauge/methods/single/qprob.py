"""Qprob, the MULTICOM-NOVEL of CASP11: eleven features joined by their error densities.

The original takes each feature as it is for an estimate of GDT-TS. Here each first gets a
straight-line calibration, which also stands for the constants that scale its energies.
"""

import numpy as np

from foldgauge.fitted import load_weights
from foldgauge.geometry.accessibility import LARGEST_AREAS
from foldgauge.methods import features
from foldgauge.methods.base import Model
from foldgauge.methods.features import agreement
from foldgauge.methods.features.energies import energy_estimate
from foldgauge.methods.features.learnt import WEIGHTS_FILE, learnt_method
from foldgauge.methods.single import modelevaluator
from foldgauge_schemas.records import Estimate
from foldgauge_schemas.residues import LETTERS, residue_types

_NONPOLAR = np.isin(np.arange(len(LETTERS)), residue_types("ACFGILMPVW"))
_MASSES = np.array([
    71, 156, 114, 115, 103, 128, 129, 57, 137, 113,
    113, 128, 131, 147, 97, 87, 101, 186, 163, 99, 57,
])  # fmt: skip
_GRID = np.linspace(0, 1, 501)


def inputs(model: Model) -> np.ndarray:
    """Return the eleven features, over the residues that the model has."""
    residues, coverage = agreement.residues(model), features.coverage(model)
    has = residues.present
    rows, types = model.predicted.residues[has], residues.types[has]
    areas, largest, masses = features.areas(model)[rows], LARGEST_AREAS[types], _MASSES[types]
    observed, predicted = residues.states[has], residues.predicted_states[has]
    mismatches = sum(((observed == state) != (predicted == state)).mean() for state in (0, 1))
    potentials = ("rwplus", "dope", "rf-cb-srs-od")
    return np.array(
        [
            residues.same_state[has].mean(),
            1 - mismatches / 2,
            _compactness(model, rows, types),
            areas @ _NONPOLAR[types] / (areas.sum() + 1),
            1 - areas @ masses / (largest @ masses),
            1 - areas.sum() / largest.sum(),
            residues.same_burial[has].mean(),
            modelevaluator.score(model).score / coverage,
            *(energy_estimate(model, name).score / coverage for name in potentials),
        ]
    )


def _compactness(model: Model, rows: np.ndarray, types: np.ndarray) -> float:
    """Compare distances with those of the unfolded chain, by ordered pair of amino acids."""
    one_hot = (types[:, None] == np.arange(len(LETTERS))).astype(np.float32)
    steps = np.maximum(rows - rows[:, None], 0, dtype=np.int16, casting="unsafe")
    distances = features.ca_distances(model)[rows][:, rows]
    counts, folded, unfolded = (
        one_hot.T @ values.astype(np.float32) @ one_hot
        for values in (steps > 0, distances * (steps > 0), steps)
    )
    counts = np.maximum(counts, 1)
    return float(1 - (folded / counts).sum() / (3.8 * (unfolded / counts).sum() + 1e-6))


def likeliest(estimates: np.ndarray, spreads: np.ndarray, weights: np.ndarray) -> float:
    """Return the score on 0-1 at which a weighted sum of normal densities is highest."""

    def densities(score: np.ndarray) -> np.ndarray:
        offsets = (score[..., None] - estimates) / spreads
        return np.asarray(weights / spreads * np.exp(-np.minimum(offsets * offsets / 2, 200)))

    # One step of mean shift from the grid's best point, so that unlike models do not tie.
    pull = densities(np.asarray(_GRID[densities(_GRID).sum(axis=1).argmax()])) / spreads**2
    return float(np.clip(pull @ estimates / pull.sum(), 0, 1))


def score(model: Model) -> Estimate:
    slopes, intercepts, spreads, weights = load_weights(WEIGHTS_FILE)["qprob"]
    quality = likeliest(slopes * inputs(model) + intercepts, spreads, weights)
    return Estimate(features.coverage(model) * quality)


METHOD = learnt_method(
    "qprob",
    "Qprob: error densities of eleven features",
    "Cao and Cheng (2016), Sci. Rep. 6, 23990",
    score,
)
