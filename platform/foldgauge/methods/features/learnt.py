"""What the learnt methods share: a least-squares support vector machine with few supports.

Suykens and Vandewalle (1999), Neural Processing Letters 9, 293-300.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from foldgauge.fitted import load_weights
from foldgauge.methods import features
from foldgauge.methods.base import Model, SingleMethod
from foldgauge.methods.features import agreement
from foldgauge.methods.features.training_record import trained_on_modern_pools
from foldgauge.network import from_logit, soft_clip
from foldgauge_schemas.records import Estimate

WEIGHTS_FILE = "learnt"
NEAREST, FARTHEST = 0.2, 60.0


@dataclass(frozen=True)
class Machine:
    """A regression on `inputs`, which are one row for a model or one for each of its residues."""

    name: str
    inputs: Callable[[Model], np.ndarray]

    def predict(self, model: Model) -> np.ndarray:
        """Return one value a row."""
        weights = load_weights(WEIGHTS_FILE)
        scaled, kernel = self._terms(np.atleast_2d(self.inputs(model)), weights)
        coefficients, linear = weights[f"{self.name}.coefficients"], scaled.shape[1]
        values = scaled @ coefficients[:linear] + kernel @ coefficients[linear:-1]
        return np.asarray(values + coefficients[-1])

    def basis(self, rows: np.ndarray, weights: Mapping[str, np.ndarray]) -> np.ndarray:
        """Return the scaled inputs, their Gaussian kernel to each support if any, and a 1."""
        return np.hstack([*self._terms(rows, weights), np.ones((len(rows), 1), dtype=np.float32)])

    def _terms(self, rows: np.ndarray, weights: Mapping[str, np.ndarray]) -> list[np.ndarray]:
        scaled = np.subtract(rows, weights[f"{self.name}.centre"], dtype=np.float32)
        scaled *= weights[f"{self.name}.scale"]
        scaled.clip(-5, 5, out=scaled)
        if not len(supports := weights[f"{self.name}.supports"]):
            return [scaled, scaled[:, :0]]
        squares = np.vecdot(scaled, scaled)[:, None] - 2 * (scaled @ supports.T)
        squares += np.vecdot(supports, supports)
        return [scaled, np.exp(squares * (-1 / rows.shape[1]))]

    def predict_gdt_ts(self, model: Model) -> Estimate:
        """Score by a machine that gives the logit of GDT-TS over the residues a model has."""
        return Estimate(
            features.coverage(model) * float(soft_clip(from_logit(self.predict(model)[0])))
        )

    def predict_errors(self, model: Model) -> np.ndarray:
        """Return distances in Å, by a machine that gives log(1 + distance) for each residue."""
        return np.asarray(np.clip(np.expm1(self.predict(model)), NEAREST, FARTHEST))


def from_residues(model: Model, s_scores: np.ndarray, errors: np.ndarray) -> Estimate:
    """Return the mean S-score over the modelled range, in which a missing residue counts 0."""
    score = float(s_scores @ agreement.residues(model).present) / len(s_scores)
    return Estimate(score, errors=agreement.on_target(model, errors))


def learnt_method(
    name: str, title: str, citation: str, score: Callable[[Model], Estimate]
) -> SingleMethod:
    """Declare a re-derived method that reads the sequence predictions."""
    return SingleMethod(
        name=name,
        title=title,
        origin="re-derived",
        citation=citation,
        needs_sequence=True,
        trained_on=trained_on_modern_pools,
        score=score,
    )
