"""Counts contacts for OPUS-PSP, RWplus's orientation term and RF_CB_SRS_OD."""

from collections.abc import Sequence

import numpy as np

from foldgauge.methods import features
from foldgauge.methods.base import Model
from foldgauge.methods.features.potentials import groups, residue
from foldgauge.methods.features.potentials.orientation import DIRECTIONS, STEP, TWISTS, orientations
from foldgauge_schemas.residues import LETTERS, UNKNOWN, residue_types
from training.data import SEED

ORIENTATION_SHAPE = (DIRECTIONS, DIRECTIONS, TWISTS)
CB_SHAPE = (3, residue.BINS)
PRIOR_CONTACTS, CB_PSEUDOCOUNT, HIGHEST_ENERGY = 3000.0, 20.0, 3.0


def contact_tables(models: Sequence[Model]) -> dict[str, np.ndarray]:
    """Return the tables of `potentials.groups` and `potentials.residue`."""
    blocks = np.zeros((len(groups.BLOCKS), len(groups.BLOCKS), *ORIENTATION_SHAPE))
    mixed = np.zeros(blocks.shape[:2])
    side_chains = np.zeros((len(LETTERS), len(LETTERS), *ORIENTATION_SHAPE))
    cb, shuffled = np.zeros((2, len(LETTERS), len(LETTERS), *CB_SHAPE))
    for model in models:
        structure, neighbours = features.completed(model), features.neighbours(model)
        contacts, _ = groups.block_contacts(structure, neighbours)
        np.add.at(blocks, contacts.cells, 1)
        mixed += len(contacts.first) * _mixed_blocks(structure.sequence)
        np.add.at(side_chains, groups.side_chain_contacts(structure).cells, 1)
        own = np.zeros_like(cb)
        np.add.at(
            own,
            residue.cb_contacts(structure, features.cb(model), features.cb_pairs(model)).cells,
            1,
        )
        cb += own
        shuffled += np.multiply.outer(_shuffled_pairs(structure.sequence), own.sum(axis=(0, 1)))
        model.memo.clear()

    ratio = (cb + cb.swapaxes(0, 1) + CB_PSEUDOCOUNT) / (2 * shuffled + CB_PSEUDOCOUNT)
    side_chain_energies = _orientation_energies(side_chains)
    side_chain_energies[UNKNOWN] = side_chain_energies[:, UNKNOWN] = 0
    met = blocks.sum(axis=(2, 3, 4))
    affinities = -np.log((met + met.T + 1) / (2 * mixed + 1))
    return {
        "blocks": in_steps(_orientation_energies(blocks) + affinities[:, :, None, None, None]),
        "side_chains": in_steps(side_chain_energies),
        "cb": -np.log(ratio).astype(np.float16),
    }


def _mixed_blocks(sequence: str) -> np.ndarray:
    """Return the chance of each ordered pair of block types, if blocks met at random."""
    blocks = groups.block_types(sequence)
    counts = np.bincount(blocks[blocks >= 0], minlength=len(groups.BLOCKS))
    pairs = np.outer(counts, counts)
    pairs[: groups.BACKBONE_BLOCKS, : groups.BACKBONE_BLOCKS] = 0
    return np.asarray(pairs / pairs.sum())


def _shuffled_pairs(sequence: str) -> np.ndarray:
    """Return the chance of each ordered pair of types at two positions, over all shuffles."""
    counts = np.bincount(residue_types(sequence), minlength=len(LETTERS))
    return np.asarray(
        (np.outer(counts, counts) - np.diag(counts)) / (len(sequence) * (len(sequence) - 1))
    )


def _orientation_energies(counts: np.ndarray) -> np.ndarray:
    """Return -ln of each orientation's frequency over that for groups turned at random.

    Thin counts are drawn towards the product of the two directions' own frequencies.
    """
    counts = counts + counts.transpose(1, 0, 3, 2, 4)
    share = _direction_shares()
    uniform = np.multiply.outer(np.outer(share, share), np.full(TWISTS, 1 / TWISTS))
    totals = counts.sum(axis=(2, 3, 4), keepdims=True)
    forth = (counts.sum(axis=(3, 4), keepdims=True) + DIRECTIONS * share[:, None, None]) / (
        totals + DIRECTIONS
    )
    prior = forth * forth.transpose(1, 0, 3, 2, 4) / TWISTS
    frequency = (counts + PRIOR_CONTACTS * prior) / (totals + PRIOR_CONTACTS)
    return np.asarray(np.minimum(-np.log((frequency + 1e-12) / (uniform + 1e-12)), HIGHEST_ENERGY))


def _direction_shares(samples: int = 1_000_000) -> np.ndarray:
    """Return the share of the sphere that each direction bin covers."""
    points = np.random.default_rng(SEED).normal(size=(samples, 3))
    rows = np.arange(samples, dtype=np.uint32)
    frames = np.tile(np.eye(3, dtype=np.float32), (samples, 1, 1))
    directions = orientations(points, frames, rows[:-1], rows[1:])[0]
    return np.bincount(directions, minlength=DIRECTIONS) / len(directions)


def in_steps(energies: np.ndarray) -> np.ndarray:
    """Round energies in kT to the bytes that they are kept as."""
    return np.asarray(np.rint(energies / STEP).clip(-127, 127).astype(np.int8))
