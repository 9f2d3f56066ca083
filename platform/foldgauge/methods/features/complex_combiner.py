"""The fitted last step of `gauge` and `gauge-single` on complexes: a few lines, and intervals.

A *line* is a weighted sum of a few inputs. It gives the log-odds of a score, or log(1 + error).
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from foldgauge.methods.features.learnt import FARTHEST, NEAREST
from foldgauge.network import sigmoid
from foldgauge_schemas.records import Part

WEIGHTS_FILE = "complex_gauge"
Arrays = Mapping[str, np.ndarray]


@dataclass(frozen=True)
class Combiner:
    """The lines of one method. `stage` is single or pool."""

    arrays: Arrays
    stage: str

    def line(self, name: str, inputs: np.ndarray) -> np.ndarray:
        """Map inputs of shape (..., k) to values of shape (...)."""
        weights = self.arrays[f"{self.stage}-{name}"]
        return np.asarray(inputs @ weights[:-1] + weights[-1])

    def bounded(self, name: str, values: np.ndarray | float) -> np.ndarray:
        """Return values on a line's scale, and their 90% intervals' two ends, shape (3, ...)."""
        levels, *offsets = self.arrays[f"{self.stage}-{name}-bounds"]
        low, high = (values + np.interp(values, levels, offset) for offset in offsets)
        return np.array([values, np.minimum(low, values), np.maximum(high, values)])

    def scores(self, name: str, score: float) -> np.ndarray:
        """Return a score on 0-1, its low and its high."""
        return np.array([score, *sigmoid(self.bounded(name, log_odds(score)))[1:]])

    def errors(self, inputs: np.ndarray) -> np.ndarray:
        """Return the residues' errors in Å, their lows and their highs, shape (3, L)."""
        distances = np.expm1(self.bounded("error", self.line("error", inputs)))
        return np.asarray(np.clip(distances, NEAREST * np.array([[1], [0], [2]]), FARTHEST))


def log_odds(scores: np.ndarray | float) -> np.ndarray:
    """Return the exact inverse of `sigmoid`, but finite at 0 and 1."""
    inside = np.clip(scores, 1e-4, 1 - 1e-4)
    return np.asarray(np.log(inside / (1 - inside)))


def assembly(largest_share: np.ndarray | float, interface_score: np.ndarray | float) -> np.ndarray:
    """Return about the TM-score of perfect chains that are joined this well."""
    return np.asarray(largest_share + (1 - largest_share) * np.sqrt(interface_score))


def interval_details(fold: np.ndarray, interface: np.ndarray) -> dict[str, float]:
    """Name the ends of two results of `Combiner.scores`."""
    names = "score_low", "score_high", "interface_score_low", "interface_score_high"
    return dict(zip(names, [*fold[1:].tolist(), *interface[1:].tolist()], strict=True))


def as_parts(interfaces: np.ndarray, scores: np.ndarray) -> dict[Part, float]:
    """Key the scores of (I, 2) interfaces."""
    return {
        (a, b): score for (a, b), score in zip(interfaces.tolist(), scores.tolist(), strict=True)
    }
