"""Rebuilds the weights of the structure features and the five potentials."""

import numpy as np
from scipy.optimize import least_squares

from foldgauge.geometry.superposition import superpose
from foldgauge.methods.base import Model
from foldgauge.methods.features.energies import POTENTIALS, make_up, squash
from foldgauge_schemas.records import Structure, Target
from training import building
from training.area_potential import area_tables
from training.atomic_potentials import atomic_tables
from training.contact_potentials import contact_tables
from training.data import SEED, TrainingChain, save_weights, split_by_family
from training.decoys import make_decoy

DECOYS_PER_CHAIN, LONGEST_CHAIN = 14, 400


def train() -> None:
    """Write every file that `foldgauge.geometry` and `foldgauge.methods.features.potentials` load.

    Each step reads the files of those before it, so nothing may have been scored in this process.
    """
    building.train()
    train_tables()
    train_scales()


def as_model(structure: Structure) -> Model:
    """Wrap a structure as a model of its whole sequence."""
    target = Target("training", structure.sequence, np.ones(len(structure.sequence), dtype=bool))
    return Model(target=target, name="model", structure=structure)


def train_tables() -> None:
    """Count the training families. The validation families stay unseen."""
    structures = [chain.structure for chain in split_by_family()[0]]
    save_weights("atomic_potentials", atomic_tables(structures))
    save_weights("contact_potentials", contact_tables([*map(as_model, structures)]))
    save_weights("area_potential", area_tables(structures))


def train_scales() -> None:
    """Fit each potential's map from energy to GDT-TS, on decoys of the validation families."""
    chains = [c for c in split_by_family()[1] if len(c.structure.sequence) <= LONGEST_CHAIN]
    rng = np.random.default_rng(SEED)
    energies, make_ups, truths = map(
        np.array, zip(*(_examples(c, rng) for c in chains), strict=True)
    )
    scales = {
        name: _fit_scale(energies[:, :, k], make_ups, truths) for k, name in enumerate(POTENTIALS)
    }
    save_weights("energy_scales", scales)


def _examples(
    chain: TrainingChain, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return whole decoys' energies per residue, the chain's make-up and the decoys' GDT-TS."""
    energies = []
    truths: list[float] = []
    while len(truths) < DECOYS_PER_CHAIN:
        decoy = make_decoy(chain, rng).structure
        if decoy.present.all():
            model = as_model(decoy)
            energies.append([energy(model).mean() for energy in POTENTIALS.values()])
            truths.append(superpose(decoy.ca, chain.structure.ca).gdt_ts)
    return np.array(energies), make_up(as_model(chain.structure)), np.array(truths)


def _fit_scale(energies: np.ndarray, make_ups: np.ndarray, truths: np.ndarray) -> np.ndarray:
    """Return the weights of the energy per residue, of a constant and of the make-up."""
    centre = make_ups.mean(axis=0)
    spread = make_ups.std(axis=0) + 1e-3
    level, width = energies.mean(), energies.std()

    def misfit(w: np.ndarray) -> np.ndarray:
        offsets = w[1] + (make_ups - centre) / spread @ w[2:]
        predicted = squash(w[0] * (energies - level) / width + offsets[:, None])
        return np.concatenate([(predicted - truths).ravel(), 0.7 * w[2:]])

    w = least_squares(misfit, np.zeros(2 + len(centre))).x
    constant = w[1] - w[0] * level / width - centre / spread @ w[2:]
    return np.concatenate([[w[0] / width, constant], w[2:] / spread])
