"""The five potentials' energies for a model, and how an energy becomes a score on 0-1."""

from collections.abc import Callable

import numpy as np

from foldgauge.fitted import load_weights
from foldgauge.methods import features
from foldgauge.methods.base import Model, shared
from foldgauge.methods.features.potentials.atomic import atomic_energies
from foldgauge.methods.features.potentials.groups import packing_energies, side_chain_energies
from foldgauge.methods.features.potentials.residue import cb_energies
from foldgauge_schemas.records import Estimate
from foldgauge_schemas.residues import LETTERS, residue_types

RW_ORIENTATION_WEIGHT = 0.1
BUILT_ATOM_DISCOUNT = 0.5


@shared
def _atomic(model: Model) -> np.ndarray:
    return atomic_energies(model.structure.sequence, features.neighbours(model))


@shared
def _rwplus(model: Model) -> np.ndarray:
    orientation = side_chain_energies(features.completed(model))
    return np.asarray(_atomic(model)[2] + RW_ORIENTATION_WEIGHT * orientation)


@shared
def _opus_psp(model: Model) -> np.ndarray:
    return packing_energies(features.completed(model), features.neighbours(model))


@shared
def _rf_cb_srs_od(model: Model) -> np.ndarray:
    return cb_energies(features.completed(model), features.cb(model), features.cb_pairs(model))


POTENTIALS: dict[str, Callable[[Model], np.ndarray]] = {
    "dope": lambda model: _atomic(model)[0],
    "dfire2": lambda model: _atomic(model)[1],
    "rwplus": _rwplus,
    "opus-psp": _opus_psp,
    "rf-cb-srs-od": _rf_cb_srs_od,
}


@shared
def make_up(model: Model) -> np.ndarray:
    """What sets a folded chain's energy: the modelled range's composition and surface share."""
    types = residue_types(model.structure.sequence)[model.target.modelled]
    shares = np.bincount(types, minlength=len(LETTERS)) / len(types)
    return np.append(shares, len(types) ** (-1 / 3))


def squash(x: np.ndarray) -> np.ndarray:
    """Map onto 0-1 like the logistic function, but with tails that never round to a tie."""
    return np.asarray(0.5 + 0.5 * x / np.hypot(x, 2))


def energy_estimate(model: Model, potential: str) -> Estimate:
    """Return a potential's energy as `raw_score`, and the GDT-TS that it suggests as `score`.

    The score is scaled by the share of the model that was given: a missing residue counts for
    nothing, and an atom that had to be built for half. Leaving out what is hard does not pay.
    """
    energy = float(POTENTIALS[potential](model).sum())
    scale = load_weights("energy_scales")[potential]
    coverage, built = features.coverage(model), features.built_share(model)
    # A missing residue has no energy, but neither may it dilute a bad one.
    per_residue = max(energy, energy * coverage) / features.judged(model).present.sum()
    quality = squash(scale[0] * per_residue + scale[1] + scale[2:] @ make_up(model))
    score = float(quality * coverage * (1 - BUILT_ATOM_DISCOUNT * built))
    return Estimate(score, raw_score=energy, details={"built_atoms": built} if built else {})
