"""How far the surroundings of each residue are the same in other models: a quick, smooth lDDT."""

from collections.abc import Sequence

import numpy as np

from foldgauge.geometry.jit import fast_kernel
from foldgauge.geometry.neighbours import pairs_within
from foldgauge.geometry.restraints import separations
from foldgauge_schemas.records import Structure
from foldgauge_schemas.residues import CA, CB, OXT

RADIUS = 14.0  # Å between CA atoms
_MODELS_AT_ONCE = 64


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
    points = np.array([_two_points(structure.atoms) for structure in structures])
    points[~has] = np.nan
    seen = [_nearby_pairs(points[witness]) for witness in witnesses]
    means = np.empty((*has.shape, 2), dtype=np.float32)
    for start in range(0, len(points), _MODELS_AT_ONCE):
        rows = slice(start, start + _MODELS_AT_ONCE)
        # Models come last, so that the processor takes many of them in one instruction.
        lanes = points[rows].transpose(2, 1, 3, 0).copy()
        sums, counts = np.zeros((2, *lanes[:, :, 0].shape), dtype=np.float32)
        for pairs, column in zip(seen, weights[rows].T, strict=True):
            _compare(lanes, *pairs, column.astype(np.float32), sums, counts)
        with np.errstate(invalid="ignore"):
            means[rows] = (sums / counts).T
    return np.asarray(np.where(np.isnan(means), means[..., :1], means))


def _nearby_pairs(points: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    near = pairs_within(points[:, 0], RADIUS)
    return near.first, near.second, separations(points, near.first, near.second)


@fast_kernel
def _two_points(atoms: np.ndarray) -> np.ndarray:
    points = np.empty((len(atoms), 2, 3), dtype=np.float32)
    for residue in range(len(atoms)):
        for axis in range(3):
            total, count = np.float32(0), np.float32(0)
            for atom in range(CB, OXT):
                if np.isfinite(atoms[residue, atom, axis]):
                    total, count = total + atoms[residue, atom, axis], count + np.float32(1)
            points[residue, 0, axis] = atoms[residue, CA, axis]
            points[residue, 1, axis] = total / count
    return points


@fast_kernel
def _compare(
    lanes: np.ndarray,
    first: np.ndarray,
    second: np.ndarray,
    theirs: np.ndarray,
    weights: np.ndarray,
    sums: np.ndarray,
    counts: np.ndarray,
) -> None:
    one, zero = np.float32(1), np.float32(0)
    for kind in range(2):
        points, total, count = lanes[kind], sums[kind], counts[kind]
        for pair in range(len(first)):
            i, j, distance = first[pair], second[pair], theirs[pair, kind]
            fade = min(np.float32(RADIUS) - theirs[pair, 0], one)
            for m in range(len(weights)):
                x = points[i, 0, m] - points[j, 0, m]
                y = points[i, 1, m] - points[j, 1, m]
                z = points[i, 2, m] - points[j, 2, m]
                off = np.sqrt(x * x + y * y + z * z) - distance
                weight = weights[m] * fade if off == off else zero
                term = weight / (one + off * off) if off == off else zero
                total[i, m] += term
                total[j, m] += term
                count[i, m] += weight
                count[j, m] += weight
