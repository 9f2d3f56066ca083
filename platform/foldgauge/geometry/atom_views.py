"""Each atom's close neighbours, as seen along its own axes. Areas are worked out from these."""

from typing import NamedTuple

import numpy as np

from foldgauge.geometry.jit import fast_kernel


class AtomViews(NamedTuple):
    """Every pair of close atoms twice, once from each end, in the order of the atoms that look.

    Attributes
    ----------
    starts : ndarray, shape (atoms + 1,)
        Atom a has the views from ``starts[a]`` to ``starts[a + 1]``.
    others, pairs : ndarray, shape (2 pairs,)
        The atom that is seen, and the pair's index.
    xs, ys, zs, distances : ndarray, shape (2 pairs,)
        Where it is seen.
    """

    starts: np.ndarray
    others: np.ndarray
    pairs: np.ndarray
    xs: np.ndarray
    ys: np.ndarray
    zs: np.ndarray
    distances: np.ndarray


def atom_views(
    points: np.ndarray, frames: np.ndarray, first: np.ndarray, second: np.ndarray
) -> AtomViews:
    """Take the atoms, their axes, and the two ends of each pair."""
    starts = np.zeros(len(points) + 1, np.uint32)
    others, pairs = np.empty((2, 2 * len(first)), np.uint32)
    _sort_by_atom(first, second, starts, others, pairs)
    views = AtomViews(starts, others, pairs, *np.empty((4, len(others)), np.float32))
    _look(points, frames, views)
    return views


@fast_kernel
def _sort_by_atom(
    first: np.ndarray, second: np.ndarray, starts: np.ndarray, others: np.ndarray, pairs: np.ndarray
) -> None:
    for pair in range(len(first)):
        starts[first[pair]] += 1
        starts[second[pair]] += 1
    for atom in range(1, len(starts)):
        starts[atom] += starts[atom - 1]
    for pair in range(len(first) - 1, -1, -1):
        for a, b in ((first[pair], second[pair]), (second[pair], first[pair])):
            starts[a] -= 1
            others[starts[a]], pairs[starts[a]] = b, pair


@fast_kernel
def _look(points: np.ndarray, frames: np.ndarray, views: AtomViews) -> None:
    starts, others, _, xs, ys, zs, distances = views
    for a in range(len(points)):
        x, y, z = points[a, 0], points[a, 1], points[a, 2]
        xx, xy, xz = frames[a, 0, 0], frames[a, 0, 1], frames[a, 0, 2]
        yx, yy, yz = frames[a, 1, 0], frames[a, 1, 1], frames[a, 1, 2]
        zx, zy, zz = frames[a, 2, 0], frames[a, 2, 1], frames[a, 2, 2]
        for k in range(np.uint64(starts[a]), np.uint64(starts[a + 1])):
            b = others[k]
            dx, dy, dz = points[b, 0] - x, points[b, 1] - y, points[b, 2] - z
            xs[k], ys[k] = xx * dx + xy * dy + xz * dz, yx * dx + yy * dy + yz * dz
            zs[k], distances[k] = zx * dx + zy * dy + zz * dz, np.sqrt(dx * dx + dy * dy + dz * dz)
