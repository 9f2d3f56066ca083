"""A simulated target and a pool of models that behaves like one of CASP's.

Predictors differ in skill, and each submits five models. They work from a few shared templates,
which makes clusters. On a hard target the most popular template is not the best one.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from foldgauge.geometry.backbone import backbone_from_trace
from foldgauge.geometry.frames import residue_frames
from foldgauge.geometry.side_chains import repack
from foldgauge.simulation.folds import Fold, distort, new_fold
from foldgauge.simulation.sequences import design_sequence
from foldgauge_schemas.errors import UsageError
from foldgauge_schemas.records import Structure, Target
from foldgauge_schemas.residues import CA, CB, SLOTS

SHORTEST, LONGEST = 30, 5000
_SUBMISSIONS = 5
_PREDICTORS = "Alder Birch Cedar Elm Fir Hazel Juniper Larch Maple Oak Pine Rowan Spruce Willow Yew"
_TEMPLATE_ERRORS = np.array([0.7, 1.0, 1.5, 2.5])
_DUPLICATES, _PARTIAL_PREDICTORS = 0.06, 0.1


@dataclass(frozen=True, eq=False)
class SimulatedTarget:
    """A native, and models in order of name."""

    target: Target
    native: Structure
    names: Sequence[str]
    structures: Sequence[Structure]
    difficulty: float


def simulate_target(
    name: str = "SIM001",
    *,
    length: int = 120,
    models: int = 50,
    difficulty: float | None = None,
    seed: int = 0,
) -> SimulatedTarget:
    """Return a full-atom target with its pool. The same arguments always give the same result.

    Parameters
    ----------
    length : int
        From 30 to 5,000 residues. Beyond 240 the protein has several domains.
    difficulty : float, optional
        From 0, where most models are nearly right, to 1, where most have the wrong fold.
        By default it is drawn at random.

    Examples
    --------
    >>> simulate_target(length=60, models=3).names
    ['Sim-Alder_TS1', 'Sim-Alder_TS2', 'Sim-Alder_TS3']
    """
    if not SHORTEST <= length <= LONGEST:
        raise UsageError(f"A simulated target has {SHORTEST} to {LONGEST} residues, not {length}.")
    if models < 1 or not 0 <= (difficulty or 0) <= 1:
        raise UsageError("A simulated pool needs a model or more, and a difficulty from 0 to 1.")
    rng = np.random.default_rng([seed, *name.encode()])
    drawn = rng.random()
    difficulty = drawn if difficulty is None else difficulty
    fold = new_fold(length, rng)
    sequence = design_sequence(fold, rng)
    native = repack(_backbone(sequence, fold.ca))
    submitted = _submissions(fold, sequence, difficulty, rng)
    pool = dict(next(submitted) for _ in range(models))
    names = sorted(pool)
    modelled = np.any([model.present for model in pool.values()], axis=0)
    target = Target(name, sequence, modelled)
    return SimulatedTarget(target, native, names, [pool[name] for name in names], difficulty)


def _submissions(
    fold: Fold, sequence: str, difficulty: float, rng: np.random.Generator
) -> Iterator[tuple[str, Structure]]:
    error = 0.9 * 9**difficulty
    templates = [distort(fold, fold.ca, error * share, rng) for share in _TEMPLATE_ERRORS]
    wrong_fold = new_fold(len(sequence), rng)
    for predictor, skill in _predictors():
        favourite = np.clip(rng.normal(0.6 + difficulty - 0.6 * skill, 0.8), 0, len(templates) - 1)
        own_error = error * rng.lognormal(-0.5 - 0.35 * skill, 0.3)
        own = distort(fold, templates[round(favourite)], own_error, rng)
        packed = repack(_backbone(sequence, own))
        kept = _modelled_range(len(sequence), rng)[:, None]
        for submission in range(1, _SUBMISSIONS + 1):
            luck = rng.random()
            if luck < (0.03 + 0.12 * difficulty) * np.exp(-0.5 * skill):
                ca = distort(wrong_fold, wrong_fold.ca, rng.uniform(2, 6), rng)
                model = repack(_backbone(sequence, np.where(kept, _anywhere(ca, rng), np.nan)))
            elif submission == 1 or luck < 1 - _DUPLICATES:
                drift = own_error * rng.lognormal(-1 + 0.2 * submission, 0.5)
                ca = _anywhere(distort(fold, own, drift, rng), rng)
                model = _with_rotamers_of(packed, _backbone(sequence, np.where(kept, ca, np.nan)))
            yield f"{predictor}_TS{submission}", model


def _predictors() -> Iterator[tuple[str, float]]:
    """Yield names without end, each with a skill that is the same for every target."""
    skills = np.random.default_rng(1)
    suffix = 1
    while True:
        for tree in _PREDICTORS.split():
            yield f"Sim-{tree}{suffix if suffix > 1 else ''}", float(skills.normal())
        suffix += 1


def _modelled_range(length: int, rng: np.random.Generator) -> np.ndarray:
    cuts = rng.uniform(0, 0.2 * length, 2) * (rng.random() < _PARTIAL_PREDICTORS)
    index = np.arange(length)
    kept: np.ndarray = (index >= int(cuts[0])) & (index < length - int(cuts[1]))
    return kept


def _anywhere(ca: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Move a trace out of the native's frame, so that no method gains by skipping the fit."""
    rotation, _ = np.linalg.qr(rng.normal(size=(3, 3)))
    moved: np.ndarray = (ca - ca.mean(axis=0)) @ (rotation * np.linalg.det(rotation))
    moved += rng.normal(0, 10, 3)
    return moved


def _backbone(sequence: str, ca: np.ndarray) -> Structure:
    atoms = np.full((len(ca), SLOTS, 3), np.nan, dtype=np.float32)
    atoms[:, CA] = ca
    return backbone_from_trace(Structure(sequence, atoms))


def _with_rotamers_of(packed: Structure, backbone: Structure) -> Structure:
    """Copy side chains from a near relative, which takes a tenth of the time of packing them."""
    turns = residue_frames(packed.atoms).swapaxes(1, 2) @ residue_frames(backbone.atoms)
    atoms = backbone.atoms.copy()
    atoms[:, CB:] = (packed.atoms[:, CB:] - packed.ca[:, None]) @ turns + backbone.ca[:, None]
    return Structure(backbone.sequence, atoms)
