"""Qprob, the MULTICOM-NOVEL of CASP11: eleven features joined by their error densities.

The original takes each feature as it is for an estimate of GDT-TS. Here each first gets a
straight-line calibration, which also stands for the constants that scale its energies.
"""

import numpy as np

from foldgauge.fitted import load_weights
from foldgauge.geometry.accessibility import LARGEST_AREAS
from foldgauge.geometry.jit import fast_kernel
from foldgauge.methods import features
from foldgauge.methods.base import Model
from foldgauge.methods.features import agreement
from foldgauge.methods.features.energies import energy_estimate
from foldgauge.methods.features.learnt import WEIGHTS_FILE, learnt_method
from foldgauge.methods.single import modelevaluator
from foldgauge_schemas.records import Estimate
from foldgauge_schemas.residues import LETTERS, residue_types

_TYPES = len(LETTERS)
_NONPOLAR = np.isin(np.arange(_TYPES), residue_types("ACFGILMPVW"))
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
    counts, folded, unfolded = _pair_totals(model.structure.ca[rows], rows, types.astype(np.intp))
    counts = np.maximum(counts, 1)
    return float(1 - (folded / counts).sum() / (3.8 * (unfolded / counts).sum() + 1e-6))


@fast_kernel
def _pair_totals(ca: np.ndarray, rows: np.ndarray, types: np.ndarray) -> np.ndarray:
    """Add up the pairs, their distances and their separations, by the types of the two."""
    totals, later = np.zeros((3, _TYPES, _TYPES)), np.zeros((3, _TYPES, len(ca)), np.float32)
    xs, ys, zs = ca.T.copy()
    for i in range(len(ca)):
        for j in range(np.uint64(i + 1), np.uint64(len(ca))):
            dx, dy, dz = xs[j] - xs[i], ys[j] - ys[i], zs[j] - zs[i]
            later[0, types[i], j] += 1
            later[1, types[i], j] += np.sqrt(dx * dx + dy * dy + dz * dz)
            later[2, types[i], j] += rows[j] - rows[i]
    for kind in range(3):
        for earlier in range(_TYPES):
            for j in range(len(ca)):
                totals[kind, earlier, types[j]] += later[kind, earlier, j]
    return totals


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
