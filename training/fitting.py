"""Fit a `Network` by Adam, for any loss whose gradient is given."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np

from foldgauge.network import Network, softmax

Gradient = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""Given a batch's outputs and row numbers, returns d(loss)/d(outputs)."""


def cross_entropy_gradient(logits: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Return the gradient for one class a row; a negative class is unknown and costs nothing."""
    gradient = softmax(logits)
    gradient[np.arange(len(classes)), classes] -= 1
    gradient[classes < 0] = 0
    return gradient


def fit_network(
    inputs: np.ndarray,
    widths: Sequence[int],
    gradient: Gradient,
    *,
    epochs: int,
    batch: int = 512,
    rate: float = 3e-3,
    decay: float = 0.01,
    dropout: float = 0.0,
    seed: int = 0,
) -> Network:
    """Return a network with layers of the given widths that takes `inputs` unscaled."""
    random = np.random.default_rng(seed)
    sample = inputs[:: max(1, len(inputs) // 20_000)].astype(np.float32)
    centre, spread = sample.mean(axis=0), sample.std(axis=0)
    spread[spread < 1e-6] = 1
    layers = [
        np.vstack([random.normal(0, rows**-0.5, (rows, columns)), np.zeros(columns)]).astype("f4")
        for rows, columns in pairwise([inputs.shape[1], *widths])
    ]
    moments = [(np.zeros_like(layer), np.zeros_like(layer)) for layer in layers]
    batches = [
        rows
        for _ in range(epochs)
        for rows in np.array_split(random.permutation(len(inputs)), max(1, len(inputs) // batch))
    ]
    for step, rows in enumerate(batches, start=1):
        scaled = (inputs[rows].astype(np.float32) - centre) / spread
        if dropout:
            scaled *= (random.random(scaled.shape, np.float32) > dropout) / np.float32(1 - dropout)
        activations = [scaled]
        for layer in layers[:-1]:
            activations.append(np.maximum(activations[-1] @ layer[:-1] + layer[-1], 0))
        outputs = activations[-1] @ layers[-1][:-1] + layers[-1][-1]
        error = (gradient(outputs, rows) / len(rows)).astype(np.float32)
        pace = rate * min(step / 50, 1) * (1 - step / (len(batches) + 1))
        for depth in reversed(range(len(layers))):
            layer, below = layers[depth], activations[depth]
            slope = np.vstack([below.T @ error, error.sum(axis=0)])
            if depth:
                error = (error @ layer[:-1].T) * (below > 0)
            first, second = moments[depth]
            first += 0.1 * (slope + 1e-20 - first)  # The small terms keep out slow denormals.
            second += 0.01 * (slope * slope + 1e-20 - second)
            layer[:-1] *= 1 - pace * decay
            layer -= pace * (1 - 0.99**step) ** 0.5 * first / (np.sqrt(second) + 1e-8)

    layers[0][:-1] /= spread[:, None]
    layers[0][-1] -= centre @ layers[0][:-1]
    return Network(layers)
