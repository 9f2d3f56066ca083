"""The last step of `gauge` and `gauge-single`: a correction, and a 90% interval.

It is made for a model's GDT-TS and lDDT, and for each residue's error and lDDT.
"""

from collections.abc import Mapping

import numpy as np

from foldgauge.methods.features.learnt import FARTHEST, NEAREST
from foldgauge.network import Network, sigmoid, soft_clip
from foldgauge_schemas.records import Estimate

WEIGHTS_FILE = "gauge"
BUILT, SURENESS = "built_atoms", "predictor_confidence"
_DETAILS = ("score_low", "score_high", "lddt", "lddt_low", "lddt_high")
_NARROWEST, _WIDEST, _STEEPEST = 0.03, 0.3, 1.5


def corrected(arrays: Mapping[str, np.ndarray], name: str, inputs: np.ndarray) -> list[np.ndarray]:
    """Return two quantities on 0-1, and how far below and above each the truth may lie.

    A row of `inputs` is a first estimate of each, some context, some merits, and whatever else
    bears on the interval. A network turns the context into a shift and a worth for each merit. No
    worth is negative, so in one context more of a merit never lowers a score. Training passes
    torch's tensors.
    """
    network = Network.named(arrays, name)
    first_merit = 1 + len(network.layers[0])
    outputs = network(inputs[:, 2:first_merit])
    count = outputs.shape[1] // 2 - 1
    worths = _STEEPEST * sigmoid(outputs[:, 2:] - 2.5).reshape(len(inputs), 2, count)
    gains = (worths * inputs[:, None, first_merit : first_merit + count]).sum(2)
    reaches = _NARROWEST + _WIDEST * sigmoid(Network.named(arrays, f"{name}-reach")(inputs) - 1)
    return [inputs[:, :2] + 0.1 * outputs[:, :2] + gains, reaches[:, :2], reaches[:, 2:]]


def calibrate(arrays: Mapping[str, np.ndarray], name: str, inputs: np.ndarray) -> np.ndarray:
    """Map m rows of inputs to the estimate, low and high of two quantities, shape (2, 3, m)."""
    value, below, above = corrected(arrays, name, inputs.astype(np.float32))
    estimate, widening = soft_clip(value.astype(float)), arrays[f"{name}-widening"]
    bounds = np.clip([estimate - widening * below, estimate + widening * above], 0, 1)
    return np.array([estimate, *bounds]).transpose(2, 0, 1)


def error_share(errors: np.ndarray) -> np.ndarray:
    """Put distances in Å on 0-1, by their logarithm."""
    return np.asarray(np.log1p(np.minimum(errors, FARTHEST)) / np.log1p(FARTHEST))


def pairs_given(built: float) -> float:
    """Return the share of atom pairs that a model has. lDDT counts the others as wrong."""
    return (1 - built) ** 2


def bounded_estimate(
    whole: np.ndarray, residues: np.ndarray, coverage: float, details: Mapping[str, float]
) -> Estimate:
    """Wrap what `calibrate` gave for a model, shape (2, 3), and its target's residues, (2, 3, L).

    Both are as if the model lacked no residue and no atom. `details` must hold `BUILT`.
    """
    given = pairs_given(details[BUILT])
    gdt_ts, lddt = coverage * whole[0], coverage * given * whole[1]
    least = NEAREST * np.array([[0.5], [0], [1]])
    errors = np.maximum(np.expm1(residues[0] * np.log1p(FARTHEST)), least).astype(np.float32)
    return Estimate(
        float(gdt_ts[0]),
        errors=errors[0],
        error_bounds=errors[1:],
        lddts=(given * residues[1, 0]).astype(np.float32),
        details={**details, **dict(zip(_DETAILS, map(float, [*gdt_ts[1:], *lddt]), strict=True))},
    )


def bounded_values(estimate: Estimate, coverage: float) -> tuple[np.ndarray, np.ndarray]:
    """Undo `bounded_estimate`. A residue's lDDT has no bounds, and stands in for them."""
    given = pairs_given(estimate.details[BUILT])
    scores = np.array([estimate.score, *(estimate.details[name] for name in _DETAILS)])
    errors = np.vstack([np.asarray(estimate.errors), np.asarray(estimate.error_bounds)])
    lddts = np.broadcast_to(np.asarray(estimate.lddts) / given, errors.shape)
    return scores.reshape(2, 3) / coverage / [[1], [given]], np.array([error_share(errors), lddts])
