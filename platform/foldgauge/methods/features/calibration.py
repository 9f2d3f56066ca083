"""The last step of `gauge` and `gauge-single`: a correction, and a 90% interval.

It is made for a model's GDT-TS and lDDT, and for each residue's error and lDDT.
"""

from collections.abc import Mapping

import numpy as np

from foldgauge.methods.features.learnt import FARTHEST, NEAREST
from foldgauge.network import Network, sigmoid, soft_clip
from foldgauge_schemas.records import Estimate

WEIGHTS_FILE = "gauge"
BUILT, SURENESS, BLIND_LDDT = "built_atoms", "predictor_confidence", "lddt_from_coordinates"
_DETAILS = ("score_low", "score_high", "lddt", "lddt_low", "lddt_high")
HINTS = 3
"""How many inputs, at the end of a row, bear on the interval."""
_STEEPEST = 1.5


def corrected(arrays: Mapping[str, np.ndarray], name: str, inputs: np.ndarray) -> np.ndarray:
    """Return two quantities, each about on 0-1, for each network and each row of `inputs`.

    A row is a first estimate of each, some context, some merits, and last what bears on the
    interval. A network turns the context into a shift and a worth for each merit. No worth is
    negative, so in one context more of a merit never lowers a score. Training passes one
    network, in torch's tensors.
    """
    network = Network.named(arrays, name)
    first_merit = 1 + network.layers[0].shape[-2]
    outputs = network(inputs[:, 2:first_merit])
    count = outputs.shape[-1] // 2 - 1
    worths = _STEEPEST * sigmoid(outputs[..., 2:] - 2.5).reshape(*outputs.shape[:-1], 2, count)
    gains = (worths * inputs[:, None, first_merit : first_merit + count]).sum(-1)
    values: np.ndarray = inputs[:, :2] + 0.1 * outputs[..., :2] + gains
    return values


def estimated(arrays: Mapping[str, np.ndarray], name: str, inputs: np.ndarray) -> np.ndarray:
    """Return the mean of what the networks make of m rows, on 0-1; shape (m, 2)."""
    return soft_clip(corrected(arrays, name, inputs.astype(np.float32)).mean(axis=0, dtype=float))


def doubts(estimates: np.ndarray, hints: np.ndarray) -> np.ndarray:
    """Return what the logarithm of an interval's reach is linear in, for (m, 2) estimates.

    Targets are few and their misses have long tails, so anything richer fits the noise.
    """
    return np.hstack([np.log(1.03 - estimates), np.log(estimates[:, :1] + 0.02), hints])


def calibrate(arrays: Mapping[str, np.ndarray], name: str, inputs: np.ndarray) -> np.ndarray:
    """Map m rows of inputs to the estimate, low and high of two quantities, shape (2, 3, m)."""
    estimates = estimated(arrays, name, inputs)
    reaches = np.exp(Network.named(arrays, f"{name}-reach")(doubts(estimates, inputs[:, -HINTS:])))
    bounds = np.clip([estimates - reaches[:, :2], estimates + reaches[:, 2:]], 0, 1)
    return np.array([estimates, *bounds]).transpose(2, 0, 1)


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
