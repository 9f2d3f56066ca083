"""Fit a calibration of `gauge-single` or `gauge`: its networks, and then its intervals."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from scipy.optimize import minimize
from torch.nn import functional

from foldgauge.methods.features import witnesses
from foldgauge.methods.features.calibration import HINTS, corrected, doubts, estimated
from foldgauge.methods.single import gauge_single
from foldgauge.network import Network, sigmoid
from training.data import SEED
from training.families import FOLDS
from training.tensors import (
    choosing_loss,
    descend,
    new_networks,
    picking_loss,
    sorting_loss,
    stacked,
)

Arrays = dict[str, np.ndarray]
LAYOUTS = gauge_single.LAYOUTS | witnesses.LAYOUTS
NETWORKS, HIDDEN, STEPS, PARTS_A_STEP = 3, 32, 1000, 48
RATE, DECAY, PICKING_WORTH, BETA = 1e-2, 0.1, 2.5, 0.02
SORTING_WORTH, CHOOSING_WORTH = 1.0, 5.0
SHIFT_COSTS = 0.01, 0.2
"""Of moving a whole pool's GDT-TS, and its lDDT, of which agreement says little."""
ROUNDING, RIDGE = 0.003, 3e-4
RESIDUE_TAILS, MODEL_TAILS = (0.045,) * 4, (0.04, 0.02, 0.025, 0.004)
"""The shares to leave below the two intervals, and above.

They are under 5%, since a whole set of targets can be off together.
"""


@dataclass(frozen=True, eq=False)
class Part:
    """Rows of a calibration's inputs that were made together, and their two true values."""

    fold: int | None
    weight: float
    inputs: np.ndarray
    truth: np.ndarray


def fit_calibration(name: str, parts: Sequence[Part]) -> dict[int | None, Arrays]:
    """Return the arrays that `calibrate` needs under `name`: without each fold, and without none.

    The intervals learn from the misses on folds that were left out.
    """
    of_models = bool(LAYOUTS[name][1])
    seeds = range(SEED, SEED + (NETWORKS if of_models else 1))
    fitted = {
        fold: stacked([_fit_network(name, [p for p in parts if p.fold != fold], s) for s in seeds])
        for fold in (*range(FOLDS), None)
    }
    missed = []
    for part in parts:
        estimates = estimated(fitted[part.fold], name, part.inputs)
        inputs = doubts(estimates, part.inputs[:, -HINTS:])
        missed.append(replace(part, inputs=inputs, truth=part.truth - estimates))
    tails = MODEL_TAILS if of_models else RESIDUE_TAILS
    for fold, arrays in fitted.items():
        arrays[f"{name}-reach.0"] = _fit_reaches([p for p in missed if p.fold != fold], tails)
    return fitted


def _fit_reaches(parts: Sequence[Part], tails: Sequence[float]) -> np.ndarray:
    """Return the layer that gives the logarithm of how far below, and above, the truth may lie."""
    rows, shares = np.vstack([part.inputs for part in parts]), _row_weights(parts)
    centre, spread = _standard(rows, shares)
    rows = np.c_[(rows - centre) / spread, np.ones(len(rows))]
    misses, slopes = np.vstack([part.truth for part in parts]), np.r_[np.ones(len(centre)), 0]

    def pinball(line: np.ndarray, beyond: np.ndarray, tail: float) -> tuple[float, np.ndarray]:
        reaches = np.exp(rows @ line)
        over = (beyond - reaches) / ROUNDING
        loss = shares @ (tail * reaches + ROUNDING * np.logaddexp(0, over))
        gradient = (shares * reaches * (tail - sigmoid(over))) @ rows
        return loss + RIDGE * slopes @ line**2, gradient + 2 * RIDGE * slopes * line

    lines = [
        minimize(pinball, 2 * slopes - 2, args=side, jac=True).x
        for side in zip((*-misses.T, *misses.T), tails, strict=True)
    ]
    return _for_raw_inputs(np.array(lines).T, centre, spread)


def _standard(rows: np.ndarray, shares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    centre = shares @ rows
    return centre, np.sqrt(shares @ (rows - centre) ** 2) + 0.01


def _for_raw_inputs(layer: np.ndarray, centre: np.ndarray, spread: np.ndarray) -> np.ndarray:
    """Restate a layer that was fitted on standardised inputs."""
    slopes = layer[:-1] / spread[:, None]
    return np.vstack([slopes, layer[-1] - centre @ slopes]).astype(np.float32)


def _row_weights(parts: Sequence[Part]) -> np.ndarray:
    weights = np.concatenate([np.full(len(p.inputs), p.weight / len(p.inputs)) for p in parts])
    return np.asarray(weights / weights.sum())


def _fit_network(name: str, parts: Sequence[Part], seed: int) -> Arrays:
    random, (context, merits) = np.random.default_rng(seed), LAYOUTS[name]
    weights, columns = np.array([part.weight for part in parts]), slice(2, 2 + context)
    rows = np.vstack([part.inputs[:, columns] for part in parts])
    centre, spread = _standard(rows, _row_weights(parts))
    parameters = new_networks({name: (context, HIDDEN, 2 + 2 * merits)}, seed)
    parameters[f"{name}.1"] *= 0.1

    def losses() -> Iterator[torch.Tensor]:
        while True:
            chosen = random.choice(len(parts), PARTS_A_STEP, p=weights / weights.sum())
            drawn = [parts[k] for k in chosen]
            sizes = np.array([len(part.inputs) for part in drawn])
            owners = torch.tensor(np.repeat(np.arange(len(drawn)), sizes))
            inputs = np.vstack([part.inputs for part in drawn])
            inputs[:, columns] = (inputs[:, columns] - centre) / spread
            truth = torch.tensor(np.vstack([part.truth for part in drawn])).float()
            given = torch.tensor(inputs).float()
            value = corrected(parameters, name, given)
            misses = functional.smooth_l1_loss(value, truth, reduction="none", beta=BETA)
            loss = (torch.tensor(1 / sizes / len(drawn)).float()[owners] @ misses).mean()
            if merits:
                by_gdt_ts = value[:, :1], truth[:, :1], owners
                loss = loss + PICKING_WORTH * picking_loss(*by_gdt_ts)
                loss = loss + CHOOSING_WORTH * choosing_loss(*by_gdt_ts)
                loss = loss + SORTING_WORTH * sorting_loss(value, truth, owners)
            if name == "pool-whole":
                shifts = Network.named(parameters, name)(given[:, columns])[:, :2]
                loss = loss + (torch.tensor(SHIFT_COSTS) * shifts**2).mean()
            yield loss

    arrays = descend(parameters, losses, STEPS, RATE, DECAY)
    return arrays | {f"{name}.0": _for_raw_inputs(arrays[f"{name}.0"], centre, spread)}
