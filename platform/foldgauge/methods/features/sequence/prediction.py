"""What is predicted from a target's sequence alone, once for all its models."""

import contextlib
import io
import zipfile
import zlib
from dataclasses import dataclass, fields

import numpy as np
from threadpoolctl import threadpool_limits

from foldgauge import user_cache
from foldgauge.fitted import load_weights
from foldgauge.methods.features.sequence.classes import DISTANCE_CLASSES
from foldgauge.methods.features.sequence.embedding import Embedding, embed
from foldgauge.methods.features.sequence.heads import predict_window
from foldgauge_schemas.records import ReadOnlyArrays, Target

VERSION = "2"
WEIGHTS_FILE = "sequence_heads"
WINDOW = 800
"""A longer chain is read in windows that overlap by half, which bounds the memory."""
_PROFILE_TEMPERATURE = 2.0


@dataclass(frozen=True, eq=False)
class SequencePrediction(ReadOnlyArrays):
    """Probabilities for the n modelled residues of a target, in the classes of `classes`.

    Attributes
    ----------
    residues : ndarray of int, shape (n,)
        Which residues of the target the rows stand for.
    secondary : ndarray, shape (n, 3)
        Helix, strand, coil.
    exposure : ndarray, shape (n, 8)
    torsions : ndarray of float16, shape (n, 144)
    disorder : ndarray, shape (n,)
        That the residue is among the most mobile of a crystal structure.
    profile : ndarray, shape (n, 20)
        From ESM-2. Methods prefer `Target.profile` where there is one.
    distances : ndarray of uint8, shape (n, band, 10)
        ``[i, k]`` is the CB distance of rows i and i + k + 1, as 255 √probability. It is all
        zero for a pair that no window holds.
    """

    residues: np.ndarray
    secondary: np.ndarray
    exposure: np.ndarray
    torsions: np.ndarray
    disorder: np.ndarray
    profile: np.ndarray
    distances: np.ndarray

    def to_bytes(self, *, compressed: bool = True) -> bytes:
        """Return the form in which the store keeps it, or a larger one that is quicker to make."""
        buffer, save = io.BytesIO(), np.savez_compressed if compressed else np.savez
        save(buffer, **{f.name: getattr(self, f.name) for f in fields(self)})
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> "SequencePrediction":
        """Undo `to_bytes`, exactly."""
        with np.load(io.BytesIO(data)) as arrays:
            return cls(**arrays)


def predict_sequence(target: Target, cores: int = 1) -> SequencePrediction:
    """Predict the structure of the target's judged range, or recall it from the user's cache.

    Raises
    ------
    FoldgaugeError
        If ESM-2's weights are neither on this computer nor to be downloaded.
    """
    residues = np.flatnonzero(target.modelled)
    key = f"sequence prediction {VERSION} {target.sequence} {residues.tolist()}"
    if kept := user_cache.recall(key):
        with contextlib.suppress(zipfile.BadZipFile, zlib.error, ValueError):
            return SequencePrediction.from_bytes(kept)
    prediction = predict_afresh(target, cores)
    user_cache.keep(key, prediction.to_bytes(compressed=False))
    return prediction


def predict_afresh(target: Target, cores: int = 1) -> SequencePrediction:
    """Do the work of `predict_sequence`. The result does not depend on `cores`."""
    from foldgauge.methods.features.sequence.esm import language_model

    esm, projection = language_model(cores), load_weights(WEIGHTS_FILE)["projection"]
    residues = np.flatnonzero(target.modelled)
    builder = PredictionBuilder(residues)
    # Products this small gain little from more threads, and lose tenfold if the cores are busy.
    with threadpool_limits(1, "blas"):
        for step in range(0, max(len(residues) - WINDOW // 2, 1), WINDOW // 2):
            start = max(min(step, len(residues) - WINDOW), 0)
            positions = residues[start : start + WINDOW]
            letters = "".join(target.sequence[position] for position in positions)
            builder.add(start, embed(esm, letters, positions, projection, cores), cores)
    return builder.finish()


class PredictionBuilder:
    """Joins windows, in order. Of two that overlap, each gives the residues nearer its middle."""

    def __init__(self, residues: np.ndarray) -> None:
        self._residues = residues
        self._rows: dict[str, np.ndarray] = {}
        self._end = 0
        band = max(min(len(residues), WINDOW) - 1, 1)
        self._distances = np.zeros((len(residues), band, DISTANCE_CLASSES), dtype=np.uint8)

    def add(self, start: int, embedding: Embedding, cores: int = 1) -> None:
        """Take the embedding of the rows from `start` on."""
        size = len(embedding.residues)
        positions = self._residues[start : start + size]
        rows, distogram = predict_window(load_weights(WEIGHTS_FILE), embedding, positions, cores)
        # A pass without masks mostly echoes the sequence; flattening shows the substitutes.
        profile = embedding.probabilities.astype(np.float32) ** (1 / _PROFILE_TEMPERATURE)
        rows["profile"] = profile / profile.sum(axis=1, keepdims=True)
        rows["torsions"] = rows["torsions"].astype(np.float16)

        seam = (start + self._end) // 2
        for name, values in rows.items():
            kept = self._rows.get(name, values)[:seam]
            self._rows[name] = np.concatenate([kept, values[seam - start :]])
        first, second = np.triu_indices(size, 1)
        new = (start + second >= self._end) | (start + (first + second) // 2 >= seam)
        first, second = first[new], second[new]
        codes = np.rint(255 * np.sqrt(distogram[first, second]))
        self._distances[start + first, second - first - 1] = codes
        self._end = start + size

    def finish(self) -> SequencePrediction:
        """Return the prediction for the whole chain."""
        return SequencePrediction(residues=self._residues, distances=self._distances, **self._rows)
