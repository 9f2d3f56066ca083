"""Simulated shells and rings: copies of one chain under a point group, and models of them."""

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.spatial.transform import Rotation

from foldgauge.geometry.contacts import PreparedComplex
from foldgauge.geometry.superposition import superpose
from foldgauge.simulation.pools import SimulatedTarget, simulate_target
from foldgauge_schemas.records import ChainSlot, Structure, Target
from foldgauge_schemas.residues import CA

_LEAST_CONTACTS = 15
_WRONG_MODES = 3


def simulate_complex(
    name: str = "SIMC01", *, group: str = "C2", length: int = 80, models: int = 20, seed: int = 0
) -> SimulatedTarget:
    """Return a ring of copies with its pool. A third of the models bind in a wrong way.

    Examples
    --------
    >>> [chain.name for chain in simulate_complex(group="C3", length=40, models=2).native.chains]
    ['A', 'B', 'C']
    """
    chain = simulate_target(name, length=length, models=models, difficulty=0.1, seed=seed)
    rng, sequence = np.random.default_rng([seed, *name.encode()]), chain.target.sequence
    centred = chain.native.atoms - np.nanmean(chain.native.ca, axis=0)
    turned = [centred @ turn for turn in Rotation.random(_WRONG_MODES, rng=rng).as_matrix()]
    modes = [symmetric_copies(Structure(sequence, own), group) for own in (centred, *turned)]
    structures = []
    for model in chain.structures:
        mode = modes[rng.integers(1, len(modes)) if rng.random() < 1 / 3 else 0]
        copies = np.array([superpose(model.ca, copy[:, CA]).move(model.atoms) for copy in mode])
        structures.append(assembled(sequence, shaken(copies, rng.lognormal(0, 0.7), rng)))
    native = assembled(sequence, modes[0])
    target = Target(name, native.sequence, native.present, chains=native.chains)
    return SimulatedTarget(target, native, chain.names, structures, chain.difficulty)


def assembled(sequence: str, copies: np.ndarray) -> Structure:
    """Return a complex of copies, shape (C, L, slots, 3), of one chain."""
    count, length = copies.shape[:2]
    names = [chr(65 + k % 26) + (str(k // 26) if count > 26 else "") for k in range(count)]
    chains = tuple(ChainSlot(name, 0, k * length, length) for k, name in enumerate(names))
    return Structure(sequence * count, np.concatenate(copies).astype(np.float32), chains)


def symmetric_copies(chain: Structure, group: str) -> np.ndarray:
    """Arrange `chain` by a point group, such as "D4" or "I", so closely that it is one piece."""
    rotations = Rotation.create_group(group).as_matrix()
    centred = chain.atoms - np.nanmean(chain.ca, axis=0)
    # Off every axis, where the copies lie about evenly.
    directions = Rotation.random(200, rng=0).apply([1, 0, 0])
    closeness = np.einsum("na,gab,nb->ng", directions, rotations, directions)
    direction = directions[np.sort(closeness)[:, -2].argmin()]
    for radius in 200 * 0.97 ** np.arange(200):
        copies = (centred + radius * direction) @ rotations.transpose(0, 2, 1)[:, None]
        whole = PreparedComplex(assembled(chain.sequence, copies))
        touching = whole.by_interface(whole.atom_contacts)[:-1, :-1] >= _LEAST_CONTACTS
        if connected_components(touching)[0] == 1:
            break
    return np.asarray(copies)


def shaken(copies: np.ndarray, size: float, rng: np.random.Generator) -> np.ndarray:
    """Shift each copy by about `size` Å, and turn it by about as many degrees."""
    centres = np.nanmean(copies, axis=(1, 2), keepdims=True)
    turns = Rotation.from_rotvec(rng.normal(0, size, (len(copies), 3)), degrees=True).as_matrix()
    shifts = rng.normal(0, size / 3**0.5, centres.shape)
    return np.asarray((copies - centres) @ turns[:, None] + centres + shifts)
