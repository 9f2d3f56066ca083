"""Local frames, angles and torsions of many points at once."""

import numpy as np

from foldgauge.geometry.jit import kernel
from foldgauge_schemas.residues import CA, C, N

LONGEST_PEPTIDE_BOND = 2.5  # Å, as in DSSP


def local_frames(origin: np.ndarray, along: np.ndarray, beside: np.ndarray) -> np.ndarray:
    """Return right-handed axes as rows, shape (n, 3, 3), for three (n, 3) arrays of points.

    x points from `origin` to `along`, and `beside` lies in the xy plane at positive y. Points
    that coincide or lie in a line still get a frame, an arbitrary one. NaN gives NaN.
    """
    return _orthonormalise(
        np.ascontiguousarray(along - origin, dtype=np.float32),
        np.ascontiguousarray(beside - origin, dtype=np.float32),
    )


def residue_frames(atoms: np.ndarray) -> np.ndarray:
    """Return each residue's frame: x from CA to C, and N in the xy plane."""
    return local_frames(atoms[:, CA], atoms[:, C], atoms[:, N])


def lengths(vectors: np.ndarray) -> np.ndarray:
    """Return the lengths of vectors along the last axis."""
    return np.asarray(np.sqrt(np.einsum("...k,...k", vectors, vectors)))


def distance_matrix(points: np.ndarray) -> np.ndarray:
    """Return the distances between (n, 3) points, shape (n, n)."""
    return np.asarray(np.sqrt(sum((axis[:, None] - axis) ** 2 for axis in points.T.copy())))


def angles_between(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return the angles between two (n, 3) arrays of vectors, in radians."""
    scale = np.maximum(lengths(first) * lengths(second), 1e-12)
    return np.asarray(np.arccos(np.clip(np.einsum("nk,nk->n", first, second) / scale, -1, 1)))


def dihedrals(a: np.ndarray, b: np.ndarray, c: np.ndarray, d: np.ndarray) -> np.ndarray:
    """Return the torsions about b-c of four (n, 3) arrays of points, in radians (IUPAC sign)."""
    local = np.einsum("nij,nj->in", local_frames(b, c, a), d - c)
    return np.asarray(np.arctan2(local[2], local[1]))


def peptide_bonds(atoms: np.ndarray) -> np.ndarray:
    """Return whether each residue is bonded to the next, shape (L - 1,)."""
    return lengths(atoms[1:, N] - atoms[:-1, C]) <= LONGEST_PEPTIDE_BOND


def backbone_torsions(atoms: np.ndarray) -> np.ndarray:
    """Return phi, psi and omega (of the bond that follows) in radians, shape (L, 3).

    NaN where an atom is missing, or where the torsion would span an end or a break.
    """
    chain = atoms[:, [N, CA, C]].reshape(-1, 3)
    torsions = np.full(len(chain), np.nan, dtype=np.float32)
    torsions[1:-2] = dihedrals(chain[:-3], chain[1:-2], chain[2:-1], chain[3:])
    torsions[1:-2][np.repeat(~peptide_bonds(atoms), 3)] = np.nan
    return torsions.reshape(-1, 3)


@kernel
def _orthonormalise(along: np.ndarray, beside: np.ndarray) -> np.ndarray:
    frames = np.empty((len(along), 3, 3), np.float32)
    for i in range(len(along)):
        # The nudges are far below any file's precision, and keep degenerate frames finite.
        a, b, c = along[i, 0] + 1e-9, along[i, 1] + 2e-9, along[i, 2] + 3e-9
        scale = 1 / np.sqrt(a * a + b * b + c * c)
        a, b, c = a * scale, b * scale, c * scale
        d, e, f = beside[i, 0] + 3.1e-7, beside[i, 1] - 1.7e-7, beside[i, 2] + 2.3e-7
        shadow = a * d + b * e + c * f
        d, e, f = d - shadow * a, e - shadow * b, f - shadow * c
        scale = 1 / np.sqrt(d * d + e * e + f * f)
        d, e, f = d * scale, e * scale, f * scale
        frame = frames[i]
        frame[0, 0], frame[0, 1], frame[0, 2] = a, b, c
        frame[1, 0], frame[1, 1], frame[1, 2] = d, e, f
        frame[2, 0], frame[2, 1], frame[2, 2] = b * f - c * e, c * d - a * f, a * e - b * d
    return frames
