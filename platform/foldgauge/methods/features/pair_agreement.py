"""How a model's CB distances agree with those predicted from the sequence, residue by residue."""

import functools
from typing import Any, NamedTuple

import numpy as np

from foldgauge.fitted import load_weights
from foldgauge.geometry.jit import fast_kernel, inlined
from foldgauge.geometry.lanes import WIDTH, Lanes, absolute, fill, floor, load, sqrt, store, where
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
_EDGES, _CENTRES = np.append(classes.DISTANCE_EDGES, np.float32(99)), classes.DISTANCE_CENTRES
_CHANCES = (np.arange(256, dtype=np.float32) / 255) ** 2
_LOGS = np.c_[_CHANCES, np.log(_CHANCES + _FLOOR)]
"""Each code's probability, and its logarithm."""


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
    sums = np.zeros((_SUMS, len(rows) + WIDTH), dtype=np.float32)
    # Always read-only: a writable array would be a second signature to compile.
    codes = predicted.distances.view()
    codes.flags.writeable = False
    points = np.zeros((4, len(rows) + WIDTH), dtype=np.float32)
    points[:3, : len(rows)], points[3, : len(rows)] = beta.T, rows
    _add_pairs(points, codes, _usual_logs(len(rows)), _LOGS, sums)
    return PairSums(*sums[:, : len(rows)])


@functools.lru_cache(maxsize=8)
def _usual_logs(size: int) -> np.ndarray:
    network = Network.named(load_weights(WEIGHTS_FILE), "background")
    separations = np.maximum(np.arange(_SEPARATIONS), 1)
    logs: np.ndarray = np.log(softmax(network(separation_columns(separations, size))) + _FLOOR)
    return logs.astype(np.float32)


@inlined
def _share(values: Lanes) -> Lanes:
    return where(values > 0.0, where(values < 1.0, values, 1.0), 0.0)


@inlined
def _decay(values: Lanes) -> Lanes:
    """Return exp(-x) for x from 0 to 25, as a series squared six times."""
    t = values * (1 / 64)
    result = 1.0 + t * (-1.0 + t * (0.5 + t * (-1 / 6 + t * (1 / 24 - t * (1 / 120)))))
    for _ in range(6):
        result = result * result
    return result


@inlined
def _terms(distance: Lanes, separation: Lanes, chances: np.ndarray, odds: np.ndarray) -> Any:
    """Return the terms of `PairSums` for sixteen pairs, given a row of each class for them."""
    zero = fill(np.float32(0))
    distant, apart = where(separation > 11.5, 1.0, zero), where(separation > 5.5, 1.0, zero)
    present = where(distance > -1.0, 1.0, zero)
    step = where(distance < 49.0, floor(distance * _STEPS_PER_ANGSTROM), _STEPS - 1)
    distance = (step + 0.5) / _STEPS_PER_ANGSTROM
    contact = wide = under_15 = under_26 = total = zero
    touching = close = seen = gain = preserved = alike = before = zero
    for c in range(_CLASSES):
        chance, own = load(chances, c * WIDTH), load(odds, c * WIDTH)
        within = _share((_EDGES[c] - distance) * (1 / (2 * _RAMP)) + 0.5)
        total, gain, seen = total + chance, gain + chance * own, seen + (within - before) * own
        offset, before = absolute(distance - _CENTRES[c]), within
        if _EDGES[c] <= 8:
            contact, touching = total, within
        if _EDGES[c] <= 12:
            wide, close = total, within * apart
        if _EDGES[c] <= 15:
            under_15, preserved = total, preserved + chance * _decay(offset * 0.5)
        if _EDGES[c] <= 26:
            under_26, alike = total, alike + chance * 16.0 / (16.0 + offset * offset)
    seen, touching, sure = seen * present, touching * apart, contact * contact * distant
    nearly = _share(3.0 - step / (4 * _STEPS_PER_ANGSTROM))
    return (total > 0.0) & (separation > 2.5), (
        seen * (1.0 - distant), seen * distant * close, seen * distant * (1.0 - close),
        gain * distant,
        touching, contact * touching, contact * apart,
        separation * touching, separation * contact * apart,
        close, wide * close, wide * apart, separation * close, separation * wide * apart,
        sure * nearly, sure, preserved, under_15, alike * distant * present, under_26 * distant,
    )  # fmt: skip


@fast_kernel
def _add_pairs(
    points: np.ndarray, codes: np.ndarray, usual: np.ndarray, logs: np.ndarray, sums: np.ndarray
) -> None:
    """`points` has the rows x, y, z and position. Like `sums`, it has room after its end."""
    chances, odds = np.empty((2, _CLASSES, WIDTH), np.float32)
    own, (xs, ys, zs, positions) = np.empty((_SUMS, WIDTH), np.float32), points
    for i in range(len(codes)):
        own[:] = 0
        stop = min(len(codes), i + 1 + codes.shape[1])
        for j in range(i + 1, stop, WIDTH):
            if stop - j < WIDTH:
                chances[:] = 0
            for k in range(min(WIDTH, stop - j)):
                apart = np.uint64(min(positions[j + k] - positions[i], _SEPARATIONS - 1))
                for c in range(_CLASSES):
                    code = codes[i, np.uint64(j + k - i - 1), c]
                    chances[c, k], odds[c, k] = logs[code, 0], logs[code, 1] - usual[apart, c]
            dx, dy, dz = load(xs, j) - xs[i], load(ys, j) - ys[i], load(zs, j) - zs[i]
            separation = load(positions, j) - positions[i]
            separation = where(separation < _SEPARATIONS, separation, _SEPARATIONS - 1)
            known, terms = _terms(sqrt(dx * dx + dy * dy + dz * dz), separation, chances, odds)
            for row, term in enumerate(terms):
                store(own, row * WIDTH, load(own, row * WIDTH) + where(known, term, 0.0))
                store(sums[row], j, load(sums[row], j) + where(known, term, 0.0))
        for row in range(_SUMS):
            sums[row, i] += own[row].sum()
