"""The network of `gauge-single`. Each residue hears from its neighbours and the whole model."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from foldgauge.methods.features.confidence import CONFIDENCE_COLUMNS
from foldgauge.methods.features.evidence import Evidence
from foldgauge.network import Network, rectify, sigmoid

ROUNDS = 2
GDT_TS, LDDT, LOG_ERROR, GDT_WEIGHT, LDDT_WEIGHT = range(5)
"""The network's outputs for a residue. The weights are its part in the model's two scores."""
LEAST_WEIGHT = 0.15


class Graph(Protocol):
    """Averages of the rows of an (n, k) array. Training has its own, for many models at once."""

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
        return np.asarray(values.mean(axis=0, keepdims=True))

    def spread(self, values: np.ndarray) -> np.ndarray:
        return values


def _weighted(values: np.ndarray, rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return np.asarray((weights[:, None] @ values.take(rows, axis=0))[:, 0])


def residue_outputs(
    arrays: Mapping[str, np.ndarray], inputs: np.ndarray, graph: Graph
) -> np.ndarray:
    """Run one network, on NumPy's arrays or, in training, on torch's.

    The `inputs` of a residue are its signals, and then the predictor's confidence.
    """

    def through(name: str, values: np.ndarray) -> np.ndarray:
        return Network.named(arrays, name)(values)

    state = through("read", inputs)
    for number in range(ROUNDS):
        heard = through(f"own{number}", state) + through(f"along{number}", graph.along(state))
        heard = heard + through(f"around{number}", graph.around(state))
        heard = heard + graph.spread(through(f"whole{number}", graph.whole(state)))
        state = state + through(f"answer{number}", rectify(heard))
    outputs: np.ndarray = through("judge", state)
    outputs += through("believe", inputs[:, -CONFIDENCE_COLUMNS:])
    return outputs


def model_scores(outputs: np.ndarray, graph: Graph) -> np.ndarray:
    """Return GDT-TS and lDDT over the residues that each model has, shape (models, 2).

    Residues are weighed, as lDDT weighs them by their contacts and a native lacks the loosest.
    """
    weights = LEAST_WEIGHT + sigmoid(outputs[:, GDT_WEIGHT:])
    shares = sigmoid(outputs[:, :LOG_ERROR])
    scores: np.ndarray = graph.whole(weights * shares) / graph.whole(weights)
    return scores
