"""CA traces with a protein's geometry: a new fold, and errors such as predictors make in it."""

from dataclasses import dataclass

import numpy as np

from foldgauge.geometry.backbone import CA_STEP
from foldgauge.geometry.neighbours import pairs_within
from foldgauge.geometry.restraints import Restraints, joined, restrain, satisfy, separations
from foldgauge.simulation.architecture import LOOP, STRAND, rough_trace
from foldgauge_schemas.records import ReadOnlyArrays

_LOOP_SPANS = {2: (5.4, 7.0), 3: (5.2, 10.4)}
_CLOSEST, _PAIRED_STRANDS, _REACH = 5.2, 5.6, 7.0
_WAVES, _WAVELENGTH = 6, 45.0


@dataclass(frozen=True, eq=False)
class Fold(ReadOnlyArrays):
    """A chain of L residues.

    Attributes
    ----------
    ca : ndarray, shape (L, 3)
    states : ndarray of str, shape (L,)
        H, E or C.
    segments : ndarray of int, shape (L,)
        The helices, strands and loops, numbered along the chain.
    chain : Restraints
        What keeps the bonds, the angles and the shape of each helix and strand.
    """

    ca: np.ndarray
    states: np.ndarray
    segments: np.ndarray
    chain: Restraints


def new_fold(length: int, rng: np.random.Generator) -> Fold:
    """Return a compact fold of helices and sheets."""
    ca, letters = rough_trace(length, rng)
    states = np.array(list(letters))
    segments = np.concatenate([[0], (states[1:] != states[:-1]).cumsum()])
    groups = []
    for step in (4, 3, 2):
        first = np.arange(length - step)
        rigid = (segments[first] == segments[first + step]) & (states[first] != LOOP)
        held, free = first[rigid], first[~rigid]
        groups.append(restrain(held, held + step, separations(ca, held, held + step)))
        if step in _LOOP_SPANS:
            groups.append(restrain(free, free + step, *_LOOP_SPANS[step]))
    bonds = restrain(np.arange(length - 1), np.arange(1, length), CA_STEP)
    rough = Fold(ca, states, segments, joined(*groups, bonds))
    mobility = np.where(states == LOOP, 1, 0.02)
    return Fold(_settle(rough, ca, mobility, rounds=12), states, segments, rough.chain)


def distort(fold: Fold, ca: np.ndarray, size: float, rng: np.random.Generator) -> np.ndarray:
    """Return `ca`, a trace of `fold`, with errors of about `size` Å, and more in loops and tails.

    Small errors bend the whole. Larger ones also shift and turn helices and strands one by one.
    """
    count = fold.segments[-1] + 1
    sizes = np.bincount(fold.segments)
    centres = np.add.reduceat(ca, sizes.cumsum() - sizes) / sizes[:, None]
    apart = size * size / (size + 2) * rng.lognormal(-0.6, 0.5, (count, 1))
    shifted = centres + apart * rng.normal(size=(count, 3))
    # A wrong model is still compact.
    shifted -= shifted.mean(axis=0)
    shifted *= np.sqrt(centres.var(axis=0).sum() / shifted.var(axis=0).sum())
    turns = (0.06 * apart * rng.normal(size=(count, 3)))[fold.segments]
    arms = ca - centres[fold.segments]
    turned = 2 / (1 + (turns**2).sum(axis=1, keepdims=True))
    across = np.cross(turns, arms)
    shifts = (shifted - centres)[fold.segments] + turned * (across + np.cross(turns, across))

    index = np.arange(len(ca))
    anchors = np.flatnonzero(fold.states != LOOP)
    shifts = np.column_stack([np.interp(index, anchors, axis[anchors]) for axis in shifts.T])
    from_anchor = index - np.interp(index, anchors, anchors)
    looseness = (fold.states == LOOP) + 0.5 * np.abs(from_anchor)
    swings = rng.normal(size=(count, 3))[fold.segments] + 0.5 * rng.normal(size=ca.shape)
    shifts += min(0.55 * size, 2.0) * looseness[:, None] * swings

    waves = rng.normal(0, 2 * np.pi / _WAVELENGTH / np.sqrt(3), (3, _WAVES))
    bends = np.sin(ca @ waves + rng.uniform(0, 2 * np.pi, _WAVES)) @ rng.normal(size=(_WAVES, 3))
    shifts += min(0.3 * size, 1.0) * bends / np.sqrt(_WAVES / 2)
    return _settle(fold, ca + shifts, None, rounds=1 + min(int(size), 3))


def _settle(fold: Fold, ca: np.ndarray, mobility: np.ndarray | None, rounds: int) -> np.ndarray:
    """Part residues that overlap, pair strands that are still near, and mend the chain."""
    for _ in range(rounds):
        near = pairs_within(ca, _REACH)
        near = near.where(near.second - near.first > 3)
        first, second = near.first, near.second
        in_fold = separations(fold.ca, first, second)
        is_strand = fold.states == STRAND
        paired = is_strand[first] & is_strand[second] & (in_fold < _PAIRED_STRANDS)
        low = np.clip(in_fold, _CLOSEST - 0.5, _CLOSEST + 0.3)
        packing = restrain(first, second, low, np.where(paired, in_fold + 0.1, np.inf))
        ca = satisfy(ca, joined(packing, fold.chain), 12, mobility)
    return satisfy(ca, fold.chain, 8, mobility)
