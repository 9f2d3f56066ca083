"""Small feed-forward networks, as `training` fits them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Network:
    """Dense layers with rectifiers between them. A layer's last row is its bias."""

    layers: Sequence[np.ndarray]

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        """Map rows of inputs to rows of raw outputs."""
        for depth, layer in enumerate(self.layers):
            inputs = (np.maximum(inputs, 0) if depth else inputs) @ layer[:-1]
            inputs += layer[-1]
        return inputs

    def arrays(self, name: str) -> dict[str, np.ndarray]:
        """Return the layers under the keys that `named` finds."""
        return {f"{name}.{depth}": layer for depth, layer in enumerate(self.layers)}

    @classmethod
    def named(cls, arrays: Mapping[str, np.ndarray], name: str) -> "Network":
        """Return the network that `arrays` holds under `name`."""
        return cls([arrays[key] for key in sorted(arrays) if key.rpartition(".")[0] == name])


def softmax(logits: np.ndarray) -> np.ndarray:
    """Return probabilities along the last axis."""
    weights: np.ndarray = logits - logits.max(axis=-1, keepdims=True)
    np.maximum(weights, -60, out=weights)  # Denormal numbers would slow every later product.
    np.exp(weights, out=weights)
    weights /= weights.sum(axis=-1, keepdims=True)
    return weights


def sigmoid(logits: np.ndarray) -> np.ndarray:
    """Return the logistic function, without overflow."""
    probabilities: np.ndarray = 0.5 + 0.5 * np.tanh(0.5 * logits)
    return probabilities
