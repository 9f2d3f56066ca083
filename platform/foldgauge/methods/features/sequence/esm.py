"""The ESM-2 protein language model.

References
----------
Lin et al. (2023), Science 379, 1123-1130. The weights are Meta's, under the MIT licence.
"""

import functools
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import repeat
from pathlib import Path
from typing import Any

import numpy as np

from foldgauge.methods.features.sequence.checkpoint import checkpoint_path, open_checkpoint
from foldgauge.methods.features.sequence.esm_layer import HEADS, LAYERS, WIDTH, Layer
from foldgauge.network import gelu, softmax
from foldgauge_schemas.residues import AMINO_ACIDS, residue_types

MIDDLE_LAYER = 22
_TOKENS_AT_ONCE = 48
_VOCABULARY = "^_$?LAGVSERTIDPKQNFYMHWCX"
_TOKENS = np.array([_VOCABULARY.index(letter) for letter in AMINO_ACIDS + "X"])
_START, _END = _VOCABULARY.index("^"), _VOCABULARY.index("$")
_UNMASKED_SHARE = 1 - 0.15 * 0.8  # Training zeroed this share of the inputs, so inference scales.
_LONGEST_GAP = 25
_WORDS = "esm.embeddings.word_embeddings.weight"
_FREQUENCIES = "esm.encoder.layer.0.attention.self.rotary_embeddings.inv_freq"
_LAST_NORM = "esm.encoder.emb_layer_norm_after"
_OUTER_TENSORS = [_WORDS, _FREQUENCIES, "lm_head.bias"] + [
    f"{step}.{part}"
    for step in (_LAST_NORM, "lm_head.dense", "lm_head.layer_norm")
    for part in ("weight", "bias")
]


@dataclass(frozen=True)
class Reading:
    """What one pass over n residues gives.

    Attributes
    ----------
    middle, final : ndarray, shape (n, 640)
        Normalised states after `MIDDLE_LAYER` layers and after all.
    probabilities : ndarray, shape (n, 20)
        Of each amino acid at each position.
    maps : ndarray, shape (channels, n, n)
        Mixtures of the square roots of all 600 attention maps.
    """

    middle: np.ndarray
    final: np.ndarray
    probabilities: np.ndarray
    maps: np.ndarray


class _Block:
    """Some tokens on their way through the layers, and their rows of the mixed maps."""

    def __init__(self, state: np.ndarray, angles: np.ndarray, channels: int, size: int) -> None:
        self._state = state
        self._cosines, self._sines = np.array([[np.cos(angles)], [np.sin(angles)]], np.float32)
        self.maps = np.zeros((channels, len(state) * size), dtype=np.float32)

    def project(self, layer: Layer) -> tuple[np.ndarray, np.ndarray]:
        self._query, key, value = layer.project(
            state=self._state, cosines=self._cosines, sines=self._sines
        )
        return key, value

    def update(self, layer: Layer, common: Mapping[str, np.ndarray]) -> np.ndarray:
        self._state, self.maps = layer.update(
            state=self._state, query=self._query, maps=self.maps, **common
        )
        return self._state


class Esm:
    """The model, over a function that returns a tensor of its checkpoint by name."""

    def __init__(self, tensor: Callable[[str], np.ndarray], cores: int = 1) -> None:
        self._tensors = {name: tensor(name) for name in _OUTER_TENSORS}
        with ThreadPoolExecutor(cores) as threads:
            self._layers = list(threads.map(functools.partial(Layer, tensor), range(LAYERS)))

    def read(
        self, sequence: str, positions: np.ndarray, projection: np.ndarray, cores: int = 1
    ) -> Reading:
        """Run the model on up to 1,022 residues. The result does not depend on `cores`.

        Parameters
        ----------
        positions : ndarray, shape (n,)
            Each letter's place in the whole chain, so that a gap is seen as one.
        projection : ndarray, shape (600, channels)
            The mixtures of attention maps to keep; all the maps would not fit in memory.
        """
        tokens = np.r_[_START, _TOKENS[residue_types(sequence)], _END]
        vocabulary = self._tensors[_WORDS]
        steps = np.r_[0, 1, np.minimum(np.diff(positions), _LONGEST_GAP), 1]
        frequencies = self._tensors[_FREQUENCIES]
        angles = np.outer(steps.cumsum(), frequencies.astype(np.float64))
        size, channels = len(tokens), projection.shape[1]
        blocks = [
            _Block(vocabulary[tokens[rows]] * _UNMASKED_SHARE, angles[rows], channels, size)
            for rows in np.array_split(np.arange(size), -(-size // _TOKENS_AT_ONCE))
        ]
        mixtures = projection.reshape(LAYERS, HEADS, -1).swapaxes(1, 2).astype("f4", order="C")
        with ThreadPoolExecutor(cores) as threads:
            each: Callable[..., Any] = threads.map if cores > 1 else map
            for number, layer in enumerate(self._layers):
                keys, values = zip(*each(_Block.project, blocks, repeat(layer)), strict=True)
                common = {
                    "keys": np.concatenate(keys, axis=2).swapaxes(2, 3).copy(),
                    "values": np.concatenate(values, axis=2),
                    "mixtures": mixtures[number],
                }
                last = np.vstack(list(each(_Block.update, blocks, repeat(layer), repeat(common))))
                if number + 1 == MIDDLE_LAYER:
                    middle = last

        final = self._normalise(last[1:-1], _LAST_NORM)
        hidden = self._normalise(gelu(self._dense(final, "lm_head.dense")), "lm_head.layer_norm")
        logits = hidden @ vocabulary.T + self._tensors["lm_head.bias"]
        maps = np.hstack([block.maps for block in blocks]).reshape(channels, size, size)
        return Reading(
            _standardise(middle[1:-1]),
            final,
            softmax(logits[:, _TOKENS[:-1]]),
            maps[:, 1:-1, 1:-1],
        )

    def _dense(self, inputs: np.ndarray, name: str) -> np.ndarray:
        outputs: np.ndarray = inputs @ self._tensors[name + ".weight"].T
        outputs += self._tensors[name + ".bias"]
        return outputs

    def _normalise(self, state: np.ndarray, name: str) -> np.ndarray:
        normal = _standardise(state)
        normal *= self._tensors[name + ".weight"]
        normal += self._tensors[name + ".bias"]
        return normal


_LOADING = threading.Lock()
_LOADED: dict[Path, Esm] = {}


def language_model(cores: int = 1) -> Esm:
    """Return ESM-2. It is loaded once in a process, on so many `cores`, and holds about 200 MB."""
    with _LOADING:
        path = checkpoint_path()
        if path not in _LOADED:
            _LOADED[path] = Esm(open_checkpoint(path), cores)
        return _LOADED[path]


def _standardise(state: np.ndarray) -> np.ndarray:
    centred: np.ndarray = state - state.mean(axis=1, keepdims=True)
    centred /= np.sqrt(np.einsum("ij,ij->i", centred, centred) / WIDTH + 1e-5)[:, None]
    return centred
