"""What the heads see of ESM-2: a vector for each residue and one for each pair."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from foldgauge.methods.features.sequence.esm import Esm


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


def embed(
    esm: "Esm", sequence: str, positions: np.ndarray, projection: np.ndarray, cores: int = 1
) -> Embedding:
    """Run ESM-2, reducing its attention maps by `projection`, shape (600, channels), as it goes."""
    reading = esm.read(sequence, positions, projection, cores)
    pairs = np.ascontiguousarray(reading.maps.transpose(1, 2, 0))
    pairs = pairs + pairs.swapaxes(0, 1)
    # Some residues draw attention from everywhere, which says nothing about any one pair.
    background = pairs.mean(axis=0)
    background -= background.mean(axis=0) / 2
    pairs -= background
    pairs -= background[:, None]
    return Embedding(np.hstack([reading.middle, reading.final]), pairs, reading.probabilities)
