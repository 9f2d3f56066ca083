"""What `gauge-single` knows about each residue of a model.

Every signal changes smoothly with the atoms, or in steps too small to matter. None reads a bond's
length or angle, which would tell one predictor from another and say nothing of the fold.
"""

from dataclasses import dataclass

import numpy as np

from foldgauge.fitted import load_weights
from foldgauge.geometry.contact_areas import contact_areas
from foldgauge.geometry.frames import lengths
from foldgauge.geometry.surroundings import Surroundings, find_surroundings
from foldgauge.methods import features
from foldgauge.methods.base import Model, shared
from foldgauge.methods.features import agreement, inverse_folding, shape
from foldgauge.methods.features.chemistry import chemistry
from foldgauge.methods.features.energies import POTENTIALS
from foldgauge.methods.features.pair_agreement import pair_sums
from foldgauge.methods.features.potentials.areas import burial, packing
from foldgauge.methods.features.sequence import classes, prediction
from foldgauge_schemas.residues import EXPECTED_ATOMS, UNKNOWN, residue_types

Signals = dict[str, np.ndarray]
_ALONG = np.array([-4, -3, -2, -1, 1, 2, 3, 4])
_CLOSE = 7.0  # Å between CB atoms at which a neighbour counts half


@dataclass(frozen=True, eq=False)
class Evidence:
    """About the n residues of the judged range that a model has.

    Attributes
    ----------
    positions : ndarray, shape (n,)
        Their places in the target.
    signals : ndarray, shape (n, k)
    along, around : tuple of ndarray
        The rows of each residue's neighbours along the chain, and of those in space, with their
        weights.
    """

    positions: np.ndarray
    signals: np.ndarray
    along: tuple[np.ndarray, np.ndarray]
    around: tuple[np.ndarray, np.ndarray]


@shared
def evidence(model: Model) -> Evidence:
    """Gather the signals, which know nothing of the predictor's confidence."""
    positions, around = _positions(model), _surroundings(model)
    size = len(positions)
    rows = np.clip(np.arange(size)[:, None] + _ALONG, 0, size - 1)
    steps = np.abs(positions[rows] - positions[:, None])
    along = np.maximum(5 - steps, 0) / 20
    near = around.weights / (1 + (around.distances / _CLOSE) ** 4)
    near *= np.abs(positions[around.rows] - positions[:, None]) > 2
    near /= near.sum(axis=1, keepdims=True) + 0.5
    columns = np.column_stack(list(signals(model).values())).astype(np.float32)
    return Evidence(positions, columns, (rows, along.astype(np.float32)), (around.rows, near))


def signals(model: Model) -> Signals:
    """Return what speaks for or against each residue, and how sure the predictions are."""
    has = model.structure.present[model.predicted.residues]
    predicted = {name: values[has] for name, values in _against_predictions(model).items()}
    whole = {
        "swelling": shape.swelling(model),
        "size": np.log(np.clip(has.sum(), 40, 500)),
        "built": features.built_share(model),
    }
    constant = {name: np.full(has.sum(), value) for name, value in whole.items()}
    return predicted | _of_backbone(model) | _of_packing(model) | constant


def _positions(model: Model) -> np.ndarray:
    return np.flatnonzero(features.judged(model).present)


@shared
def _surroundings(model: Model) -> Surroundings:
    positions = _positions(model)
    return find_surroundings(features.completed(model).atoms[positions], positions)


def _against_predictions(model: Model) -> Signals:
    pairs, predicted = pair_sums(model), model.predicted
    usual = load_weights(prediction.WEIGHTS_FILE)
    exposure = features.relative_areas(model)[predicted.residues]
    cells, shares = classes.torsion_shares(features.torsions(model)[predicted.residues])
    usual_torsions = (shares * usual["usual_torsions"][cells]).sum(axis=1) + 1e-4
    foreseen = (shares * np.take_along_axis(predicted.torsions, cells, 1)).sum(axis=1) + 1e-4
    return {
        "exposure odds": agreement.log_odds(
            predicted.exposure / usual["usual_exposure"], classes.exposure_shares(exposure)
        ),
        "torsion odds": np.log(foreseen / usual_torsions),
        "usual torsions": np.log(usual_torsions + 0.01 * (shares.sum(axis=1) == 0)),
        "exposure": exposure,
        "predicted exposure": predicted.exposure @ classes.EXPOSURE_CENTRES,
        "local odds": np.arcsinh(pairs.local_odds / 10),
        "near odds": np.arcsinh(pairs.near_odds / 10),
        "far odds": np.arcsinh(pairs.far_odds / 10),
        "foreseen": pairs.foreseen,
        "unforeseen": pairs.contacts - pairs.foreseen,
        "wide foreseen": pairs.wide_foreseen / (pairs.expected_wide_contacts + 2),
        "wide contacts": np.log((pairs.wide_contacts + 2) / (pairs.expected_wide_contacts + 2)),
        "confident": (pairs.confident + 0.05) / (pairs.expected_confident + 0.1),
        "preserved": pairs.preserved / (pairs.expected_preserved + 0.1),
        "alike": pairs.alike / (pairs.expected_alike + 1),
        "predicted states": predicted.secondary[:, :2],
        "state certainty": predicted.secondary.max(axis=1),
        "disorder": predicted.disorder,
        "expected odds": np.log1p(np.maximum(pairs.expected_odds, 0)),
        "expected confident": np.sqrt(pairs.expected_confident),
        "expected contacts": pairs.expected_wide_contacts / 10,
        "place": shape.place(model),
    }


def _of_backbone(model: Model) -> Signals:
    positions, predicted = _positions(model), model.predicted
    has = model.structure.present[predicted.residues]
    types, atoms = residue_types(model.target.sequence)[positions], features.completed(model).atoms
    torsions = features.torsions(model)[positions]
    backbone = inverse_folding.Backbone.of(_surroundings(model), torsions, types)
    guesses = inverse_folding.guess(backbone)
    odds = guesses.types / load_weights(inverse_folding.WEIGHTS_FILE)["usual"]
    chi = inverse_folding.first_side_chain_torsions(atoms[positions])
    wells = np.nan_to_num(np.exp(3 * np.cos(chi[:, None] - inverse_folding.WELLS) - 3))
    usual_states = load_weights(prediction.WEIGHTS_FILE)["usual_secondary"]
    steps = lengths(np.diff(model.structure.ca[positions], axis=0))
    breaks = np.clip(steps - 4.2, 0, 1) * (np.diff(positions) == 1)
    return {
        "type odds": agreement.log_odds(odds, backbone.types) * (types != UNKNOWN),
        "profile odds": agreement.log_odds(odds[:, :UNKNOWN], predicted.profile[has]),
        "type certainty": agreement.log_odds(odds, guesses.types),
        "states": guesses.states[:, :2],
        "state odds": agreement.log_odds(predicted.secondary[has] / usual_states, guesses.states),
        "rotamer odds": agreement.log_odds(3 * guesses.wells, wells),
        "rotamer certainty": (guesses.wells**2).sum(axis=1) * np.isfinite(chi),
        "off rotamer": np.maximum(0.7 - wells.sum(axis=1), 0) * np.isfinite(chi),
        "twisted peptide": np.fmax(np.abs(np.sin(torsions[:, 2])) - 0.4, 0),
        "bent peptide": np.nan_to_num(np.abs(np.sin(torsions[:, 2]))),
        "break": np.r_[breaks, 0] + np.r_[0, breaks],
    }


def _of_packing(model: Model) -> Signals:
    positions, neighbours = _positions(model), features.neighbours(model)
    types = residue_types(model.target.sequence)[positions]
    sizes = EXPECTED_ATOMS[types].sum(axis=1)
    cells, given = contact_areas(neighbours), 1 - features.built_share(model)
    sums = packing(model.target.sequence, neighbours, cells)
    # Built atoms say more of the builder than of the model.
    fine = chemistry(model.target.sequence, neighbours, burial(cells))
    return {
        "hydrogen bonds": given * fine.bonds[positions],
        "unbonded": given * fine.unbonded[positions],
        "snug": given * np.sqrt(fine.snug[positions] + 0.01),
        "packing": np.arcsinh(np.array(sums).T[positions] / sizes[:, None] / 5),
        "dope": np.arcsinh(POTENTIALS["dope"](model)[positions] / 4),
        "cb potential": np.arcsinh(POTENTIALS["rf-cb-srs-od"](model)[positions]),
        "blocks": np.arcsinh(POTENTIALS["opus-psp"](model)[positions] / 4),
        "hydropathy": agreement.HYDROPATHY[types],
        "atoms": sizes,
    }
