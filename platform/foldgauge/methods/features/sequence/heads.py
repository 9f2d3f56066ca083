"""The small networks that turn ESM-2's embedding into predictions about structure."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from foldgauge.methods.features.sequence.classes import (
    BURIED_CLASSES,
    DISTANCE_CENTRES,
    DISTANCE_CLASSES,
    EXPOSURE_CENTRES,
    EXPOSURE_CLASSES,
    TORSION_CLASSES,
    nearer_than,
)
from foldgauge.methods.features.sequence.embedding import Embedding
from foldgauge.network import Network, sigmoid, softmax

OUTPUTS = {"secondary": 3, "exposure": EXPOSURE_CLASSES, "torsions": TORSION_CLASSES, "disorder": 1}
_PATCH = 2
_PAIRS_AT_ONCE = 2048


def split_outputs(logits: np.ndarray) -> dict[str, np.ndarray]:
    """Return the residue network's columns under the names in `OUTPUTS`."""
    parts = np.split(logits, np.cumsum(list(OUTPUTS.values()))[:-1], axis=1)
    return dict(zip(OUTPUTS, parts, strict=True))


def residue_probabilities(network: Network, embedding: Embedding) -> dict[str, np.ndarray]:
    """Return each of `OUTPUTS` as probabilities, one row a residue."""
    logits = split_outputs(network(embedding.residues.astype(np.float32)))
    disorder = sigmoid(logits.pop("disorder"))[:, 0]
    return {name: softmax(values) for name, values in logits.items()} | {"disorder": disorder}


def separation_columns(separation: np.ndarray, size: int) -> np.ndarray:
    """Describe pairs by their separation and their chain's size, capped at those trained on."""
    steps = np.minimum(separation, 300)
    sizes = np.full(len(steps), np.log(min(size, 320)))
    return np.stack([np.log(steps), 1 / steps, sizes], axis=1, dtype=np.float32)


@dataclass(frozen=True)
class PairInputs:
    """What a pair network reads: maps of shape (n, n, k), and rows for each of the two residues."""

    positions: np.ndarray
    maps: tuple[np.ndarray, ...]
    residues: np.ndarray
    patches: np.ndarray | None = None

    @classmethod
    def first(
        cls, embedding: Embedding, predicted: Mapping[str, np.ndarray], positions: np.ndarray
    ) -> "PairInputs":
        """Return the inputs of the first pass, which sees each pair by itself."""
        exposure = predicted["exposure"]
        residues = np.c_[
            predicted["secondary"][:, :2],
            exposure @ EXPOSURE_CENTRES,
            exposure[:, :BURIED_CLASSES].sum(axis=1),
            predicted["disorder"],
            embedding.probabilities[:, [0, 4, 7]],  # Ala and Gly pack closely; Cys pairs up.
        ]
        return cls(positions, (embedding.pairs,), residues.astype(np.float32))

    def with_context(self, distogram: np.ndarray) -> "PairInputs":
        """Add what the first pass says of the pairs nearby and of the paths between the two."""
        contact, near = nearer_than(distogram, 8), nearer_than(distogram, 12)
        mean = distogram @ DISTANCE_CENTRES
        walk = near / near.sum(axis=1, keepdims=True)
        two_steps = walk @ near
        four_steps = walk @ (walk @ two_steps)
        overlap = mean @ mean / len(mean)
        unlike = np.diag(overlap)[:, None] + np.diag(overlap) - 2 * overlap
        maps = [mean, near, np.sqrt(contact @ contact), np.sqrt(np.maximum(unlike, 0))]
        maps += [np.log(two_steps + 1e-3), np.log(four_steps + 1e-3)]
        offsets = np.abs(self.positions[:, None] - self.positions)
        for width in (1.5, 4, 10):
            blur = np.exp(-(np.minimum(offsets / width, 8) ** 2) / 2, dtype=np.float32)
            blur /= blur.sum(axis=1, keepdims=True)
            maps += [blur @ mean @ blur.T, np.sqrt(blur @ contact @ blur.T)]
        totals = np.c_[contact.sum(axis=1), near.sum(axis=1), mean.mean(axis=1)]
        return PairInputs(
            self.positions,
            (*self.maps, np.stack(maps, axis=-1)),
            np.hstack([self.residues, totals]),
            np.pad(np.sqrt(contact), _PATCH),
        )

    def rows(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Return one row of inputs for each pair, with `first` < `second`."""
        separation = self.positions[second] - self.positions[first]
        columns = [values[first, second] for values in self.maps]
        columns += [self.residues[first], self.residues[second]]
        columns.append(separation_columns(separation, len(self.positions)))
        if self.patches is not None:
            shape = (2 * _PATCH + 1,) * 2
            windows = np.lib.stride_tricks.sliding_window_view(self.patches, shape)
            columns.append(windows[first, second].reshape(len(first), -1))
        return np.hstack(columns, dtype=np.float32)

    def distogram(self, network: Network, cores: int = 1) -> np.ndarray:
        """Return the probability of each class of distance, shape (n, n, classes)."""
        from foldgauge.methods.features.sequence.runtime import classifier

        size, classify = len(self.positions), classifier(network)
        result = np.zeros((size, size, DISTANCE_CLASSES), dtype=np.float32)
        result[np.arange(size), np.arange(size), 0] = 1
        pairs = np.array(np.triu_indices(size, 1))

        def fill(start: int) -> None:
            first, second = pairs[:, start : start + _PAIRS_AT_ONCE]
            result[first, second] = result[second, first] = classify(self.rows(first, second))

        with ThreadPoolExecutor(cores) as threads:
            list(threads.map(fill, range(0, pairs.shape[1], _PAIRS_AT_ONCE)))
        return result


def predict_window(
    weights: Mapping[str, np.ndarray], embedding: Embedding, positions: np.ndarray, cores: int = 1
) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """Return the residue predictions and the distogram of one embedded stretch."""
    predicted = residue_probabilities(Network.named(weights, "residues"), embedding)
    inputs = PairInputs.first(embedding, predicted, positions)
    refined = inputs.with_context(inputs.distogram(Network.named(weights, "pairs"), cores))
    return predicted, refined.distogram(Network.named(weights, "context"), cores)
