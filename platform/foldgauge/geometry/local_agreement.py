"""How far the surroundings of each residue are the same in other models: a quick, smooth lDDT."""

from collections.abc import Sequence

import numpy as np

from foldgauge.geometry.jit import fast_kernel
from foldgauge.geometry.neighbours import pairs_within
from foldgauge_schemas.records import Structure
from foldgauge_schemas.residues import CB, OXT

RADIUS = 14.0  # Å between CA atoms


def local_agreement(
    structures: Sequence[Structure], has: np.ndarray, witnesses: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Compare N models' distances to nearby residues with those in K of them.

    Parameters
    ----------
    has : ndarray of bool, shape (N, L)
        The residues to compare.
    witnesses : ndarray, shape (K,)
    weights : ndarray, shape (N, K)

    Returns
    -------
    ndarray, shape (N, L, 2)
        The mean of 1 / (1 + difference² / Å²), for CA atoms and for the side chains' centres.
        The first stands in where there are no side chains. NaN where nothing can be compared.
    """
    points = np.array([_two_points(structure) for structure in structures], dtype=np.float32)
    points[~has] = np.nan
    sums, counts = np.zeros((2, *has.shape, 2), dtype=np.float32)
    for witness, column in zip(witnesses, weights.T, strict=True):
        near = pairs_within(points[witness, :, 0], RADIUS)
        theirs = np.linalg.norm(points[witness, near.first] - points[witness, near.second], axis=2)
        _compare(points, near.first, near.second, theirs, column.astype(np.float32), sums, counts)
    with np.errstate(invalid="ignore"):
        means = sums / counts
    return np.asarray(np.where(np.isnan(means), means[..., :1], means))


def _two_points(structure: Structure) -> np.ndarray:
    side_chains = structure.atoms[:, CB:OXT]
    with np.errstate(invalid="ignore"):
        centres = np.nansum(side_chains, axis=1) / np.isfinite(side_chains).sum(axis=1)
    return np.stack([structure.ca, centres], axis=1)


@fast_kernel
def _compare(
    points: np.ndarray,
    first: np.ndarray,
    second: np.ndarray,
    theirs: np.ndarray,
    weights: np.ndarray,
    sums: np.ndarray,
    counts: np.ndarray,
) -> None:
    for model in range(len(points)):
        for pair in range(len(first)):
            i, j = first[pair], second[pair]
            weight = weights[model] * min(np.float32(RADIUS) - theirs[pair, 0], np.float32(1))
            for kind in range(2):
                square = np.float32(0)
                for axis in range(3):
                    square += (points[model, i, kind, axis] - points[model, j, kind, axis]) ** 2
                off = (np.sqrt(square) - theirs[pair, kind]) ** 2
                if off >= 0:
                    for residue in (i, j):
                        sums[model, residue, kind] += weight / (np.float32(1) + off)
                        counts[model, residue, kind] += weight
