"""Simulated shells and rings: copies of one chain under a point group, and models of them."""

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.spatial.transform import Rotation

from foldgauge.geometry.contacts import PreparedComplex
from foldgauge_schemas.records import ChainSlot, Structure

_LEAST_CONTACTS = 15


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
    return copies


def shaken(copies: np.ndarray, size: float, rng: np.random.Generator) -> np.ndarray:
    """Shift each copy by about `size` Å, and turn it by about as many degrees."""
    centres = np.nanmean(copies, axis=(1, 2), keepdims=True)
    turns = Rotation.from_rotvec(rng.normal(0, size, (len(copies), 3)), degrees=True).as_matrix()
    shifts = rng.normal(0, size / 3**0.5, centres.shape)
    return (copies - centres) @ turns[:, None] + centres + shifts
