"""The ESM-2 protein language model, in NumPy.

References
----------
Lin et al. (2023), Science 379, 1123-1130. The weights are Meta's, under the MIT licence.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from foldgauge.network import softmax
from foldgauge_schemas.residues import AMINO_ACIDS, residue_types

LAYERS, HEADS, WIDTH = 30, 20, 640
MIDDLE_LAYER = 22

_VOCABULARY = "^_$?LAGVSERTIDPKQNFYMHWCX"
_TOKENS = np.array([_VOCABULARY.index(letter) for letter in AMINO_ACIDS + "X"])
_START, _END = _VOCABULARY.index("^"), _VOCABULARY.index("$")
_UNMASKED_SHARE = 1 - 0.15 * 0.8  # Training zeroed this share of the inputs, so inference scales.
_LONGEST_GAP = 25


@dataclass(frozen=True)
class Reading:
    """What one pass over n residues gives.

    Attributes
    ----------
    middle, final : ndarray, shape (n, 640)
        Normalised states after `MIDDLE_LAYER` layers and after all.
    probabilities : ndarray, shape (n, 20)
        Of each amino acid at each position.
    """

    middle: np.ndarray
    final: np.ndarray
    probabilities: np.ndarray


@dataclass(frozen=True)
class Esm:
    """The model, over a function that returns a tensor of its checkpoint by name."""

    tensor: Callable[[str], np.ndarray]

    def read(
        self, sequence: str, positions: np.ndarray, on_attention: Callable[[int, np.ndarray], None]
    ) -> Reading:
        """Run the model on up to 1,022 residues.

        Parameters
        ----------
        positions : ndarray, shape (n,)
            Each letter's place in the whole chain, so that a gap is seen as one.
        on_attention : callable
            Given each layer's number and attention maps, shape (20, n, n), which are not kept.
        """
        tokens = np.r_[_START, _TOKENS[residue_types(sequence)], _END]
        vocabulary = self.tensor("esm.embeddings.word_embeddings.weight")
        state = middle = vocabulary[tokens] * _UNMASKED_SHARE
        steps = np.r_[0, 1, np.minimum(np.diff(positions), _LONGEST_GAP), 1]
        frequencies = self.tensor(
            "esm.encoder.layer.0.attention.self.rotary_embeddings.inv_freq"
        ).astype(np.float64)
        angles = np.outer(steps.cumsum(), np.tile(frequencies, 2))
        rotation = np.cos(angles).astype(np.float32), np.sin(angles).astype(np.float32)

        for layer in range(LAYERS):
            prefix = f"esm.encoder.layer.{layer}."
            update, attention = self._attend(state, prefix + "attention.", rotation)
            on_attention(layer, attention[:, 1:-1, 1:-1])
            state = state + update
            normal = self._normalise(state, prefix + "LayerNorm")
            hidden = _gelu(self._dense(normal, prefix + "intermediate.dense"))
            state += self._dense(hidden, prefix + "output.dense")
            if layer + 1 == MIDDLE_LAYER:
                middle = _standardise(state)

        final = self._normalise(state[1:-1], "esm.encoder.emb_layer_norm_after")
        hidden = self._normalise(_gelu(self._dense(final, "lm_head.dense")), "lm_head.layer_norm")
        logits = hidden @ vocabulary.T + self.tensor("lm_head.bias")
        return Reading(middle[1:-1], final, softmax(logits[:, _TOKENS[:-1]]))

    def _attend(
        self, state: np.ndarray, prefix: str, rotation: tuple[np.ndarray, np.ndarray]
    ) -> tuple[np.ndarray, np.ndarray]:
        normal = self._normalise(state, prefix + "LayerNorm")
        query, key, value = (
            self._dense(normal, f"{prefix}self.{name}")
            .reshape(len(state), HEADS, -1)
            .swapaxes(0, 1)
            for name in ("query", "key", "value")
        )
        query = _rotate(query, *rotation) * (WIDTH // HEADS) ** -0.5
        attention = softmax(query @ _rotate(key, *rotation).swapaxes(1, 2))
        mixed = (attention @ value).swapaxes(0, 1).reshape(len(state), WIDTH)
        return self._dense(mixed, prefix + "output.dense"), attention

    def _dense(self, inputs: np.ndarray, name: str) -> np.ndarray:
        outputs: np.ndarray = inputs @ self.tensor(name + ".weight").T
        outputs += self.tensor(name + ".bias")
        return outputs

    def _normalise(self, state: np.ndarray, name: str) -> np.ndarray:
        normal = _standardise(state)
        normal *= self.tensor(name + ".weight")
        normal += self.tensor(name + ".bias")
        return normal


def _standardise(state: np.ndarray) -> np.ndarray:
    centred: np.ndarray = state - state.mean(axis=1, keepdims=True)
    centred /= np.sqrt(np.einsum("ij,ij->i", centred, centred) / WIDTH + 1e-5)[:, None]
    return centred


def _rotate(vectors: np.ndarray, cosines: np.ndarray, sines: np.ndarray) -> np.ndarray:
    first, second = np.split(vectors, 2, axis=-1)
    rotated: np.ndarray = vectors * cosines + np.concatenate([-second, first], axis=-1) * sines
    return rotated


def _gelu(inputs: np.ndarray) -> np.ndarray:
    """Return x Φ(x) to within 3e-5, by a tanh that NumPy vectorises; it has no erf."""
    square = np.minimum(inputs * inputs, 36.0)
    result: np.ndarray = square * -0.00035151679
    result += 0.037005646
    result *= square
    result += 0.79750788
    result *= inputs
    np.tanh(result, out=result)
    result += 1.0
    result *= inputs
    result *= 0.5
    return result
