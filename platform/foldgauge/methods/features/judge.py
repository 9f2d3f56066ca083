"""The network of `gauge-single`. Each residue hears from its neighbours and the whole model."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from foldgauge.geometry.jit import fast_kernel
from foldgauge.methods.features.evidence import Evidence
from foldgauge.network import Network, rectify, sigmoid

ROUNDS = 2
GDT_TS, LDDT, LOG_ERROR, GDT_WEIGHT, LDDT_WEIGHT = range(5)
"""The network's outputs for a residue. The weights are its part in the model's two scores."""
LEAST_WEIGHT = 0.15
TOLD = "-told"
"""Ends the names of the layers that hear the predictor's confidence."""
_GIVEN_UP = 0.6  # Of its own opinion, where the predictor has one.


class Graph(Protocol):
    """Averages of the rows of an (..., n, k) array. Training has its own, for many models."""

    def along(self, values: np.ndarray) -> np.ndarray: ...
    def around(self, values: np.ndarray) -> np.ndarray: ...
    def whole(self, values: np.ndarray) -> np.ndarray: ...
    def spread(self, values: np.ndarray) -> np.ndarray: ...


@dataclass(frozen=True)
class OneModel:
    """The `Graph` of one model."""

    evidence: Evidence

    def along(self, values: np.ndarray) -> np.ndarray:
        return _weighted(values, *self.evidence.along)

    def around(self, values: np.ndarray) -> np.ndarray:
        return _weighted(values, *self.evidence.around)

    def whole(self, values: np.ndarray) -> np.ndarray:
        size = values.shape[-2]
        return np.asarray(np.full((1, size), 1 / size, np.float32) @ values)

    def spread(self, values: np.ndarray) -> np.ndarray:
        return values


def _weighted(values: np.ndarray, rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
    sums = np.zeros(values.shape, np.float32)
    shape = -1, *values.shape[-2:]
    _add_rows(values.reshape(shape), np.ascontiguousarray(rows), weights, sums.reshape(shape))
    return sums


@fast_kernel
def _add_rows(values: np.ndarray, rows: np.ndarray, weights: np.ndarray, sums: np.ndarray) -> None:
    for network in range(len(values)):
        for i in range(len(rows)):
            total = sums[network, i]
            for k in range(rows.shape[1]):
                weight, row = weights[i, k], values[network, rows[i, k]]
                for column in range(len(total)):
                    total[column] += weight * row[column]


def residue_outputs(
    arrays: Mapping[str, np.ndarray], signals: np.ndarray, confidence: np.ndarray, graph: Graph
) -> tuple[np.ndarray, np.ndarray]:
    """Return the outputs without the predictor's confidence and with it, shape (..., n, 5) each.

    The confidence comes in last, so the rest of the network has to judge the coordinates. It runs
    on NumPy's arrays or, in training, on torch's.
    """

    def through(name: str, values: np.ndarray) -> np.ndarray:
        return Network.named(arrays, name)(values)

    def heard(step: object, values: np.ndarray) -> np.ndarray:
        sums: np.ndarray = through(f"own{step}", values) + through(
            f"along{step}", graph.along(values)
        )
        sums += through(f"around{step}", graph.around(values))
        sums += graph.spread(through(f"whole{step}", graph.whole(values)))
        return sums

    state = through("read", signals)
    for number in range(ROUNDS):
        state = state + through(f"answer{number}", rectify(heard(number, state)))
    blind = through("judge", state)
    if not confidence.any():
        return blind, blind
    weighed = through("weigh", rectify(heard(TOLD, confidence) + through("recall", state)))
    said = weighed + through("believe", confidence) - _GIVEN_UP * blind
    return blind, blind + confidence[:, :1] * said


def model_scores(outputs: np.ndarray, graph: Graph) -> np.ndarray:
    """Return GDT-TS and lDDT over the residues that each model has, shape (..., models, 2)."""
    weights = residue_weights(outputs)
    shares = sigmoid(outputs[..., :LOG_ERROR])
    scores: np.ndarray = graph.whole(weights * shares) / graph.whole(weights)
    return scores


def residue_weights(outputs: np.ndarray) -> np.ndarray:
    """Return each residue's part in the two: lDDT goes by contacts, and natives lack loose ends."""
    weights: np.ndarray = LEAST_WEIGHT + sigmoid(outputs[..., GDT_WEIGHT:])
    return weights
