"""A model's residues beside what was predicted for them. Arrays have a row a modelled residue."""

from dataclasses import dataclass

import numpy as np

from foldgauge.fitted import load_weights
from foldgauge.geometry.jit import kernel
from foldgauge.methods import features
from foldgauge.methods.base import Model, shared
from foldgauge.methods.features.sequence import classes
from foldgauge.methods.features.sequence.prediction import WEIGHTS_FILE
from foldgauge_schemas.residues import residue_types

BURIED = 0.25
_BURIAL_RAMP = 0.1
# Kyte and Doolittle (1982), in the order of `LETTERS`.
HYDROPATHY = np.array([
    1.8, -4.5, -3.5, -3.5, 2.5, -3.5, -3.5, -0.4, -3.2, 4.5,
    3.8, -3.9, 1.9, 2.8, -1.6, -0.8, -0.7, -0.9, -1.3, 4.2, 0,
])  # fmt: skip


@dataclass(frozen=True)
class Residues:
    """The n modelled residues. Where the model lacks one, it agrees with nothing.

    Attributes
    ----------
    states, predicted_states : ndarray, shape (n,)
        Helix 0, strand 1, coil 2; -1 if missing.
    exposure : ndarray, shape (n,)
        Relative accessible area; 0 if missing.
    buried, same_burial : ndarray, shape (n,)
        On 0-1. They are graded between 20% and 30%, so that a tiny move changes them little.
    state_odds, exposure_odds : ndarray, shape (n,)
        Log-odds of what is observed, under the prediction against all proteins; 0 if missing.
    """

    present: np.ndarray
    types: np.ndarray
    states: np.ndarray
    predicted_states: np.ndarray
    same_state: np.ndarray
    state_chance: np.ndarray
    state_odds: np.ndarray
    exposure: np.ndarray
    predicted_exposure: np.ndarray
    buried: np.ndarray
    burial_chance: np.ndarray
    same_burial: np.ndarray
    exposure_odds: np.ndarray


@shared
def residues(model: Model) -> Residues:
    """Compare DSSP's states and accessibility with the predicted ones."""
    predicted, usual = model.predicted, load_weights(WEIGHTS_FILE)
    rows = predicted.residues
    present = model.structure.present[rows]
    states = features.secondary_structure(model).three_states[rows]
    exposure = features.relative_areas(model)[rows]
    buried = np.clip((BURIED - np.nan_to_num(exposure, nan=1)) / _BURIAL_RAMP + 0.5, 0, 1)
    burial_chance = predicted.exposure[:, : classes.BURIED_CLASSES].sum(axis=1)
    predicted_states = predicted.secondary.argmax(axis=1)
    return Residues(
        present=present,
        types=residue_types(model.target.sequence)[rows],
        states=states,
        predicted_states=predicted_states,
        same_state=states == predicted_states,
        state_chance=predicted.secondary[np.arange(len(rows)), states] * present,
        state_odds=log_odds(
            predicted.secondary / usual["usual_secondary"], states[:, None] == range(3)
        ),
        exposure=np.where(present, exposure, 0),
        predicted_exposure=predicted.exposure @ classes.EXPOSURE_CENTRES,
        buried=buried,
        burial_chance=burial_chance,
        same_burial=np.where(burial_chance > 0.5, buried, 1 - buried) * present,
        exposure_odds=log_odds(
            predicted.exposure / usual["usual_exposure"], classes.exposure_shares(exposure)
        ),
    )


def log_odds(odds: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """Return each row's log-odds, given those of k classes and its share in each; both (n, k)."""
    return np.asarray((np.log(0.97 * odds + 0.03) * seen).sum(axis=1))


@shared
def profile(model: Model) -> np.ndarray:
    """Amino-acid frequencies, shape (n, 20): the user's if there are any, else ESM-2's."""
    if model.target.profile is None:
        return model.predicted.profile
    given: np.ndarray = model.target.profile[model.predicted.residues]
    return given


@shared
def entropy(model: Model) -> np.ndarray:
    """The entropy of each row of `profile`, on 0-1. Low is conserved."""
    frequencies = profile(model)
    entropies: np.ndarray = -(frequencies * np.log(frequencies + 1e-9)).sum(axis=1) / np.log(20)
    return entropies


def windows(values: np.ndarray, width: int) -> np.ndarray:
    """Put each row's neighbours beside it: (n, k) to (n, width k), with 0 beyond the ends."""
    values = values.reshape(len(values), -1)
    padded = np.zeros((len(values) + width - 1, values.shape[1]), dtype=np.float32)
    padded[width // 2 : width // 2 + len(values)] = values
    shape = (len(values), width * values.shape[1])
    return np.ndarray(shape, np.float32, padded, strides=padded.strides)


def window_sums(values: np.ndarray, width: int) -> np.ndarray:
    """Sum each row with its neighbours, `width` rows in all."""
    rows = np.array(values, dtype=np.float32, order="C").reshape(len(values), -1)
    return _window_sums(rows, width // 2).reshape(values.shape)


@kernel
def _window_sums(rows: np.ndarray, half: int) -> np.ndarray:
    sums, running = np.empty_like(rows), np.zeros(rows.shape[1])
    for i in range(-half, len(rows)):
        for column in range(len(running)):
            running[column] += rows[i + half, column] if i + half < len(rows) else 0
            running[column] -= rows[i - half - 1, column] if i > half else 0
            sums[max(i, 0), column] = running[column]
    return sums


def cosine(first: np.ndarray, second: np.ndarray) -> float:
    """Return the cosine of two vectors; 0 if either is zero."""
    return float(first @ second / (np.sqrt((first @ first) * (second @ second)) + 1e-9))


def correlation(first: np.ndarray, second: np.ndarray) -> float:
    """Return Pearson's correlation; 0 if either vector is constant."""
    return cosine(first - first.sum() / len(first), second - second.sum() / len(second))


def on_target(model: Model, values: np.ndarray) -> np.ndarray:
    """Lay values of shape (..., n) out on the target's L residues, with NaN for missing ones."""
    laid_out = np.full((*values.shape[:-1], len(model.target.sequence)), np.nan, dtype=np.float32)
    laid_out[..., model.predicted.residues] = np.where(residues(model).present, values, np.nan)
    return laid_out
