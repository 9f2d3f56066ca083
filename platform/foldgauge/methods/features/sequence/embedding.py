"""What the heads see of ESM-2: a vector for each residue and one for each pair."""

from dataclasses import dataclass

import numpy as np

from foldgauge.methods.features.sequence.esm import HEADS, LAYERS, Esm

_LAYERS_AT_ONCE = 5


@dataclass(frozen=True)
class Embedding:
    """The inputs of the heads, for n residues.

    Attributes
    ----------
    residues : ndarray, shape (n, 1280)
    pairs : ndarray, shape (n, n, channels)
        Symmetric: the square roots of all 600 attention maps, projected and centred.
    probabilities : ndarray, shape (n, 20)
    """

    residues: np.ndarray
    pairs: np.ndarray
    probabilities: np.ndarray


def embed(esm: Esm, sequence: str, positions: np.ndarray, projection: np.ndarray) -> Embedding:
    """Run ESM-2, reducing its attention maps by `projection`, shape (600, channels), as it goes."""
    size = len(sequence)
    by_group = projection.reshape(LAYERS // _LAYERS_AT_ONCE, _LAYERS_AT_ONCE * HEADS, -1)
    maps = np.empty((_LAYERS_AT_ONCE, HEADS, size, size), dtype=np.float32)
    projected = np.zeros((size * size, projection.shape[1]), dtype=np.float32)

    def accumulate(layer: int, attention: np.ndarray) -> None:
        group, place = divmod(layer, _LAYERS_AT_ONCE)
        np.sqrt(attention, out=maps[place])
        if place == _LAYERS_AT_ONCE - 1:
            projected[:] += maps.reshape(-1, size * size).T @ by_group[group]

    reading = esm.read(sequence, positions, accumulate)
    pairs = projected.reshape(size, size, -1)
    pairs = pairs + pairs.swapaxes(0, 1)
    # Some residues draw attention from everywhere, which says nothing about any one pair.
    background = pairs.mean(axis=0)
    background -= background.mean(axis=0) / 2
    pairs -= background
    pairs -= background[:, None]
    return Embedding(np.hstack([reading.middle, reading.final]), pairs, reading.probabilities)
