"""What a backbone says of its own sequence and side chains.

A small network, trained on crystal structures, guesses each residue's type from the backbone around
it and the types of its neighbours. The sequence of a right fold is easy to guess. The network sees
no side chain and was trained with noise on every atom, so relaxing a model hardly moves it.
"""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from foldgauge.fitted import load_weights
from foldgauge.geometry.frames import dihedrals
from foldgauge.geometry.surroundings import Surroundings
from foldgauge.network import Network, rectify, softmax
from foldgauge_schemas.residues import CA, CB, LETTERS, N

WEIGHTS_FILE = "inverse_folding"
TYPES = len(LETTERS)
OUTPUTS = {
    "types": slice(TYPES),
    "states": slice(TYPES, TYPES + 3),
    "wells": slice(TYPES + 3, None),
}
WELLS = np.radians([62, 182, -65])
"""Of the first side-chain torsion. The network gives the chance of each for each residue type."""


class Guesses(NamedTuple):
    """Probabilities for n residues.

    Attributes
    ----------
    types : ndarray, shape (n, 21)
    states : ndarray, shape (n, 3)
        DSSP's helix, strand and coil. Unlike DSSP's own, they change smoothly with the atoms.
    wells : ndarray, shape (n, 3)
        Of `WELLS`, for the residue's true type.
    """

    types: np.ndarray
    states: np.ndarray
    wells: np.ndarray


class Backbone(NamedTuple):
    """The network's inputs: those of `Surroundings`, phi and psi, and the one-hot types."""

    rows: np.ndarray
    weights: np.ndarray
    views: np.ndarray
    turns: np.ndarray
    types: np.ndarray

    @classmethod
    def of(cls, around: Surroundings, torsions: np.ndarray, types: np.ndarray) -> "Backbone":
        """Take each residue's surroundings, its phi, psi and omega, and its type."""
        turns = np.nan_to_num(np.hstack([np.cos(torsions[:, :2]), np.sin(torsions[:, :2])]))
        one_hot = np.eye(TYPES, dtype=np.float32)[types]
        return cls(around.rows, around.weights[:, None] / 8, around.views, turns, one_hot)


def logits(
    arrays: Mapping[str, np.ndarray],
    backbone: Backbone,
    gather: Callable[[np.ndarray, np.ndarray], np.ndarray] = np.ndarray.__getitem__,
) -> np.ndarray:
    """Run the network, on NumPy's arrays or, in training, on torch's. Columns are `OUTPUTS`."""

    def through(name: str, inputs: np.ndarray) -> np.ndarray:
        return Network.named(arrays, name)(inputs)

    def summed(messages: np.ndarray) -> np.ndarray:
        sums: np.ndarray = backbone.weights @ messages.reshape(size, nearest, -1)
        return sums.reshape(size, -1)

    size, nearest, columns = backbone.views.shape
    edges = rectify(through("view", backbone.views.reshape(-1, columns)))
    own = through("first", summed(edges)) + through("turns", backbone.turns)
    # Types join only in the last exchange, so that a residue's own cannot come back to it.
    theirs = gather(through("send", own) + through("type", backbone.types), backbone.rows)
    mixed = through("edge", edges).reshape(theirs.shape)
    mixed += theirs
    mixed += through("hear", own)[:, None]
    return through("guess", own + through("second", summed(rectify(mixed))))


def guess(backbone: Backbone) -> Guesses:
    """Return the shipped network's probabilities."""
    values = logits(load_weights(WEIGHTS_FILE), backbone)
    wells = np.einsum(
        "nt,ntw->nw", backbone.types, values[:, OUTPUTS["wells"]].reshape(-1, TYPES, 3)
    )
    return Guesses(
        softmax(values[:, OUTPUTS["types"]]), softmax(values[:, OUTPUTS["states"]]), softmax(wells)
    )


def first_side_chain_torsions(atoms: np.ndarray) -> np.ndarray:
    """Return chi 1 in radians, shape (n,); NaN where a residue has none."""
    return dihedrals(atoms[:, N], atoms[:, CA], atoms[:, CB], atoms[:, CB + 1])
