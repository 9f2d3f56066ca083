"""How a model's CB distances agree with those predicted from the sequence, residue by residue."""

import functools
from typing import NamedTuple

import numpy as np

from foldgauge.fitted import load_weights
from foldgauge.geometry.jit import fast_kernel
from foldgauge.methods import features
from foldgauge.methods.base import Model, shared
from foldgauge.methods.features.sequence import classes
from foldgauge.methods.features.sequence.heads import separation_columns
from foldgauge.methods.features.sequence.prediction import WEIGHTS_FILE
from foldgauge.network import Network, softmax

_CLASSES = classes.DISTANCE_CLASSES
_STEPS_PER_ANGSTROM, _STEPS = 16, 800
_RAMP = 0.4
"""Within this many Å of the edge between two classes, a distance is shared between them."""
_SEPARATIONS = 301
_FLOOR = 0.002
"""Added to every probability, so that no one pair can condemn a model."""


class PairSums(NamedTuple):
    """Sums over each modelled residue's partners, each of shape (n,).

    Those that begin with `expected` do not depend on the model. Contacts are between residues at
    least 6 apart, under 8 Å or, if `wide`, under 12 Å. `order` weighs them by separation.
    """

    local_odds: np.ndarray
    """Log-odds of the distance against the usual at that separation, for separations of 3 to 11."""
    near_odds: np.ndarray
    """The same from 12 on, for distances under 12 Å."""
    far_odds: np.ndarray
    expected_odds: np.ndarray
    contacts: np.ndarray
    foreseen: np.ndarray
    """The predicted probability of the model's contacts."""
    expected_contacts: np.ndarray
    order: np.ndarray
    expected_order: np.ndarray
    wide_contacts: np.ndarray
    wide_foreseen: np.ndarray
    expected_wide_contacts: np.ndarray
    wide_order: np.ndarray
    expected_wide_order: np.ndarray
    confident: np.ndarray
    """Squared probabilities of contacts at least 12 apart, as far as the model nearly has them."""
    expected_confident: np.ndarray
    preserved: np.ndarray
    """The distances under 15 Å that lDDT would find preserved, were the prediction the truth."""
    expected_preserved: np.ndarray
    alike: np.ndarray
    """The expected S(difference; 4 Å) of distances, at least 12 apart and under 26 Å."""
    expected_alike: np.ndarray


_SUMS = len(PairSums._fields)


@shared
def pair_sums(model: Model) -> PairSums:
    """Compare every pair that has a prediction."""
    predicted = model.predicted
    rows = predicted.residues
    beta = classes.beta_positions(features.completed(model).atoms[rows])
    sums = np.zeros((len(rows), _SUMS), dtype=np.float32)
    # Always read-only: a writable array would be a second signature to compile.
    codes = predicted.distances.view()
    codes.flags.writeable = False
    _add_pairs(beta, np.array(rows, np.int64), codes, _usual_logs(len(rows)), *_tables(), sums)
    return PairSums(*sums.T)


@functools.lru_cache(maxsize=8)
def _usual_logs(size: int) -> np.ndarray:
    network = Network.named(load_weights(WEIGHTS_FILE), "background")
    separations = np.maximum(np.arange(_SEPARATIONS), 1)
    logs: np.ndarray = np.log(softmax(network(separation_columns(separations, size))) + _FLOOR)
    return logs.astype(np.float32)


@functools.cache
def _tables() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each code's logarithm, and each distance's place among and likeness to the classes."""
    distances = (np.arange(_STEPS) + 0.5) / _STEPS_PER_ANGSTROM
    offsets = np.abs(distances[:, None] - classes.DISTANCE_CENTRES)
    preserved = np.exp(-offsets / 2) * (classes.DISTANCE_CENTRES < 15)
    alike = 1 / (1 + (offsets / 4) ** 2) * (classes.DISTANCE_CENTRES < 26)
    return (
        np.log((np.arange(256) / 255) ** 2 + _FLOOR).astype(np.float32),
        np.clip((distances[:, None] - classes.DISTANCE_EDGES) / (2 * _RAMP) + 0.5, 0, 1).sum(
            axis=1
        ),
        np.stack([preserved, alike], axis=1).astype(np.float32),
    )


@fast_kernel
def _add_pairs(
    beta: np.ndarray,
    positions: np.ndarray,
    codes: np.ndarray,
    usual: np.ndarray,
    logs: np.ndarray,
    place_of: np.ndarray,
    likeness: np.ndarray,
    sums: np.ndarray,
) -> None:
    term = np.zeros(_SUMS, np.float32)
    for i in range(len(beta)):
        for j in range(i + 1, min(len(beta), i + 1 + codes.shape[1])):
            k, separation = j - i - 1, min(positions[j] - positions[i], _SEPARATIONS - 1)
            if separation < 3:
                continue
            dx, dy, dz = beta[i, 0] - beta[j, 0], beta[i, 1] - beta[j, 1], beta[i, 2] - beta[j, 2]
            distance = np.sqrt(dx * dx + dy * dy + dz * dz)
            present = distance >= 0
            step = int(distance * _STEPS_PER_ANGSTROM) if distance < 49 else _STEPS - 1
            contact = wide = under_15 = under_26 = total = gain = preserved = alike = 0.0
            for c in range(_CLASSES):
                chance = codes[i, k, c] * (codes[i, k, c] / 65025)
                total += chance
                contact, wide = total if c == 2 else contact, total if c == 4 else wide
                under_15, under_26 = total if c == 5 else under_15, total if c == 8 else under_26
                gain += chance * (logs[codes[i, k, c]] - usual[separation, c])
                preserved += chance * likeness[step, 0, c]
                alike += chance * likeness[step, 1, c]
            if total == 0:
                continue
            place = place_of[step]
            lower = min(int(place), _CLASSES - 2)
            below = logs[codes[i, k, lower]] - usual[separation, lower]
            above = logs[codes[i, k, lower + 1]] - usual[separation, lower + 1]
            odds = (below + (place - lower) * (above - below)) * present
            apart, distant = separation >= 6, separation >= 12
            touching = apart * min(max(3 - place, 0.0), 1.0)
            close = apart * min(max(5 - place, 0.0), 1.0)
            nearly = min(max((12 - step / _STEPS_PER_ANGSTROM) / 4, 0.0), 1.0)
            term[0], term[1] = odds * (not distant), odds * distant * close
            term[2], term[3] = odds * distant * (1 - close), gain * distant
            term[4], term[5], term[6] = touching, contact * touching, contact * apart
            term[7], term[8] = separation * touching, separation * contact * apart
            term[9], term[10], term[11] = close, wide * close, wide * apart
            term[12], term[13] = separation * close, separation * wide * apart
            term[14], term[15] = contact * contact * distant * nearly, contact * contact * distant
            term[16], term[17] = preserved, under_15
            term[18], term[19] = alike * distant * present, under_26 * distant
            for c in range(_SUMS):
                sums[i, c] += term[c]
            for c in range(_SUMS):
                sums[j, c] += term[c]
