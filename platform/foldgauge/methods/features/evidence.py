"""What `gauge-single` knows about each residue of a model and its surroundings."""

import numpy as np

from foldgauge.geometry.jit import fast_kernel
from foldgauge.methods import features
from foldgauge.methods.base import Model, shared
from foldgauge.methods.features import agreement, shape
from foldgauge.methods.features.energies import POTENTIALS
from foldgauge.methods.features.pair_agreement import pair_sums

PLACE = slice(3)
"""The columns of `evidence` that hold `shape.place`."""


def signals(model: Model) -> dict[str, np.ndarray]:
    """Return what speaks for or against each modelled residue, and how sure the predictions are."""
    residues, pairs, predicted = agreement.residues(model), pair_sums(model), model.predicted
    rows = predicted.residues
    bonds = features.secondary_structure(model).energies[rows, 0]
    return {
        "state odds": residues.state_odds,
        "exposure odds": residues.exposure_odds,
        "torsion odds": residues.torsion_odds,
        "excess exposure": residues.exposure - residues.predicted_exposure,
        "local odds": pairs.local_odds / 10,
        "near odds": pairs.near_odds / 10,
        "far odds": np.arcsinh(pairs.far_odds / 10),
        "foreseen": pairs.foreseen,
        "unforeseen": pairs.contacts - pairs.foreseen,
        "wide foreseen": pairs.wide_foreseen / (pairs.expected_wide_contacts + 2),
        "wide contacts": np.log((pairs.wide_contacts + 2) / (pairs.expected_wide_contacts + 2)),
        "confident": (pairs.confident + 0.05) / (pairs.expected_confident + 0.1),
        "preserved": pairs.preserved / (pairs.expected_preserved + 0.1),
        "alike": pairs.alike / (pairs.expected_alike + 1),
        "dope": np.arcsinh(POTENTIALS["dope"](model)[rows] / 4),
        "cb potential": np.arcsinh(POTENTIALS["rf-cb-srs-od"](model)[rows]),
        "greasy surface": np.maximum(agreement.HYDROPATHY[residues.types], 0) * residues.exposure,
        "hydrogen bond": np.maximum(bonds, -3),
        "exposure": residues.exposure,
        "helix": residues.states == 0,
        "strand": residues.states == 1,
        "predicted helix": predicted.secondary[:, 0],
        "predicted strand": predicted.secondary[:, 1],
        "state certainty": predicted.secondary.max(axis=1),
        "disorder": predicted.disorder,
        "expected odds": np.log1p(np.maximum(pairs.expected_odds, 0)),
        "expected confident": np.sqrt(pairs.expected_confident),
        "expected contacts": pairs.expected_wide_contacts / 10,
    }


@shared
def evidence(model: Model) -> np.ndarray:
    """One row for each residue that the model has.

    It holds the residue's `PLACE`; every signal at the residue, along the chain nearby, among its
    neighbours in space and over the whole model; and the model's shape and size.
    """
    has = agreement.residues(model).present
    own = np.array(list(signals(model).values()), dtype=np.float32).T[has]
    size, positions = len(own), model.predicted.residues[has]
    counted = np.ascontiguousarray(np.c_[own, np.ones(size, dtype=np.float32)])
    along = agreement.window_sums(agreement.window_sums(counted, 7), 5)

    pairs, around = shape.neighbourhoods(model), counted.copy()
    row_of = np.searchsorted(positions, np.arange(len(model.structure.ca)))
    _add_neighbours(counted, row_of[pairs.first], row_of[pairs.second], around)

    whole = np.r_[own.mean(axis=0), shape.swelling(model), np.log(np.clip(size, 40, 320))]
    return np.hstack(
        [
            shape.place(model)[has],
            own,
            along[:, :-1] / along[:, -1:],
            around[:, :-1] / around[:, -1:],
            np.broadcast_to(whole, (size, len(whole))),
        ],
        dtype=np.float32,
    )


@fast_kernel
def _add_neighbours(
    values: np.ndarray, first: np.ndarray, second: np.ndarray, sums: np.ndarray
) -> None:
    for pair in range(len(first)):
        i, j = first[pair], second[pair]
        for column in range(values.shape[1]):
            sums[i, column] += values[j, column]
        for column in range(values.shape[1]):
            sums[j, column] += values[i, column]
