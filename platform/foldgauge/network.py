"""Small feed-forward networks, as `training` fits them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Network:
    """Dense layers with rectifiers between them. A layer's last row is its bias.

    Layers with one more axis in front are those of several networks, which then run at once.
    """

    layers: Sequence[np.ndarray]

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        """Map rows of inputs to rows of raw outputs."""
        for depth, layer in enumerate(self.layers):
            inputs = (rectify(inputs) if depth else inputs) @ layer[..., :-1, :]
            inputs += layer[-1] if layer.ndim == 2 else layer[:, -1:]
        return inputs

    def arrays(self, name: str) -> dict[str, np.ndarray]:
        """Return the layers under the keys that `named` finds."""
        return {f"{name}.{depth}": layer for depth, layer in enumerate(self.layers)}

    @classmethod
    def named(cls, arrays: Mapping[str, np.ndarray], name: str) -> "Network":
        """Return the network that `arrays` holds under `name`."""
        layers = [arrays[f"{name}.0"]]
        while (key := f"{name}.{len(layers)}") in arrays:
            layers.append(arrays[key])
        return cls(layers)


def rectify(values: np.ndarray) -> np.ndarray:
    """Set what is negative to 0, in place. Training passes torch's tensors, which are copied."""
    if not isinstance(values, np.ndarray):
        return values.relu()
    return values.clip(0, np.inf, out=values)  # Four times as quick as `np.maximum`.


def softmax(logits: np.ndarray) -> np.ndarray:
    """Return probabilities along the last axis."""
    weights: np.ndarray = logits - logits.max(axis=-1, keepdims=True)
    np.maximum(weights, -60, out=weights)  # Denormal numbers would slow every later product.
    np.exp(weights, out=weights)
    weights /= weights.sum(axis=-1, keepdims=True)
    return weights


def sigmoid(logits: np.ndarray) -> np.ndarray:
    """Return the logistic function, without overflow."""
    probabilities: np.ndarray = (
        logits.sigmoid() if hasattr(logits, "sigmoid") else 0.5 + 0.5 * np.tanh(0.5 * logits)
    )
    return probabilities


def logit(shares: np.ndarray) -> np.ndarray:
    """Return the log-odds of scores on 0-1, with the extremes drawn in so that all are finite."""
    return np.asarray(np.log((shares + 0.02) / (1.02 - shares)))


def from_logit(values: np.ndarray) -> np.ndarray:
    """Undo `logit`. The result can pass 0 and 1 by 0.02."""
    return np.asarray(1.04 * sigmoid(values) - 0.02)


def soft_clip(values: np.ndarray) -> np.ndarray:
    """Keep values inside 0-1 and in their order; those from 0.04 to 0.96 hardly move."""
    return np.asarray((np.logaddexp(0, 100 * values) - np.logaddexp(0, 100 * (values - 1))) / 100)


def gelu(inputs: np.ndarray) -> np.ndarray:
    """Return x Φ(x) to within 5e-4, by a tanh that NumPy vectorises; it has no erf."""
    return np.asarray(0.5 * inputs * (1 + np.tanh(inputs * (0.79788456 + 0.035677408 * inputs**2))))
