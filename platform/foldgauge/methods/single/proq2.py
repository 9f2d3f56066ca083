"""ProQ2: a linear SVM that predicts each residue's S-score from 174 inputs over windows.

Profiles and predicted structure come from ESM-2, not PSI-BLAST, PSIPRED and ACCpro. Exposure is
the whole residue's by DSSP, not the side chain's by NACCESS. An S-score is near 0 throughout a
poor model, so the errors in Å come from a second machine, which has 23 inputs more.
"""

import numpy as np

from foldgauge.methods.base import Model, shared
from foldgauge.methods.features import agreement, shape
from foldgauge.methods.features.agreement import window_sums, windows
from foldgauge.methods.features.atom_classes import CLASSES, atom_contacts
from foldgauge.methods.features.learnt import Machine, from_residues, learnt_method
from foldgauge.network import soft_clip
from foldgauge_schemas.records import Estimate
from foldgauge_schemas.residues import AMINO_ACIDS, CA, CB

D0 = 3.0
WINDOW = 23
_GROUPS = np.array(
    [
        [letter in group for group in ("RK", "DE", "HFWY", "NQST", "AILMVC", "GP")]
        for letter in AMINO_ACIDS
    ],
    dtype=np.float32,
)
_UNORDERED = np.triu_indices(CLASSES)
_CLASS_PAIRS = np.zeros((CLASSES, CLASSES), dtype=np.intp)
_CLASS_PAIRS[_UNORDERED] = _CLASS_PAIRS.T[_UNORDERED] = range(len(_UNORDERED[0]))
_GROUP_PAIRS = np.triu_indices(6)


@shared
def inputs(model: Model) -> np.ndarray:
    """Return the inputs of each modelled residue, shape (n, 174)."""
    residues = agreement.residues(model)
    size = len(residues.present)
    groups = agreement.profile(model) @ _GROUPS
    quartile = np.minimum(residues.exposure * 4, 3).astype(int)[:, None] == np.arange(4)
    surfaces = (quartile & residues.present[:, None])[:, :, None] * groups[:, None]
    same = np.c_[residues.same_state, residues.same_burial]
    ends = np.arange(size)
    return np.hstack(
        [
            _shares(_atom_contacts(model, size)),
            _shares(_residue_contacts(model, groups)),
            _shares(surfaces.reshape(size, -1)),
            windows(residues.states[:, None] == np.arange(3), 5),
            residues.state_chance[:, None],
            window_sums(same, 21) / window_sums(np.ones((size, 1)), 21),
            np.broadcast_to(same[residues.present].mean(axis=0), (size, 2)),
            windows(agreement.entropy(model), 3),
            windows(residues.exposure, 13),
            np.minimum(np.c_[ends, ends[::-1]] / 5, 1),
        ],
        dtype=np.float32,
    )


def _shares(counts: np.ndarray) -> np.ndarray:
    sums = window_sums(counts, WINDOW)
    shares: np.ndarray = sums / (sums.sum(axis=1, keepdims=True) + 1)
    return shares


def _atom_contacts(model: Model, size: int) -> np.ndarray:
    atoms, kinds = atom_contacts(model), len(_UNORDERED[0])
    touching = np.flatnonzero(atoms.distances < 4)
    ends = np.array([atoms.first[touching], atoms.second[touching]])
    cells = atoms.rows[ends] * kinds + _CLASS_PAIRS[tuple(atoms.classes[ends])]
    return np.bincount(cells.ravel(), minlength=size * kinds).reshape(size, kinds)


def _residue_contacts(model: Model, groups: np.ndarray) -> np.ndarray:
    atoms, size = atom_contacts(model), len(groups)
    counted = (atoms.slots == CA) | (atoms.slots >= CB)
    kept = np.flatnonzero(counted[atoms.first] & counted[atoms.second])
    pairs = np.unique(atoms.rows[atoms.first[kept]] * size + atoms.rows[atoms.second[kept]])
    first, second = np.divmod(pairs, size)
    distant = model.predicted.residues[second] - model.predicted.residues[first] > 5
    own, other = np.r_[first[distant], second[distant]], np.r_[second[distant], first[distant]]
    partners = np.stack([np.bincount(own, column[other], size) for column in groups.T], axis=1)
    a, b = _GROUP_PAIRS
    return np.asarray(groups[:, a] * partners[:, b] + (a != b) * groups[:, b] * partners[:, a])


def _distance_inputs(model: Model) -> np.ndarray:
    residues = agreement.residues(model)
    graded = np.c_[
        residues.state_odds,
        residues.state_chance,
        residues.exposure_odds,
        residues.predicted_exposure,
        model.predicted.disorder,
        np.ones(len(residues.present)),
    ]
    sums = (window_sums(graded, width) for width in (5, 11, 21, 51))
    return np.hstack([inputs(model), *(s[:, :-1] / s[:, -1:] for s in sums), shape.place(model)])


MACHINE = Machine("proq2", inputs)
DISTANCES = Machine("proq2-distances", _distance_inputs)


def score(model: Model) -> Estimate:
    return from_residues(model, soft_clip(MACHINE.predict(model)), DISTANCES.predict_errors(model))


METHOD = learnt_method(
    "proq2",
    "ProQ2: per-residue SVM on contacts, surfaces and profile",
    "Ray, Lindahl and Wallner (2012), BMC Bioinformatics 13, 224",
    score,
)
