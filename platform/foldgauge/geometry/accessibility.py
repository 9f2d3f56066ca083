"""Solvent-accessible area, with DSSP's radii.

Each atom's sphere carries 256 points, one bit each. The points that a neighbour covers are looked
up by its direction and depth, as in Le Grand and Merz (1993), J. Comput. Chem. 14, 349-352.
The points turn with their residue, so a rigid motion changes no area.
"""

import functools

import numpy as np

from foldgauge.geometry.atom_views import AtomViews
from foldgauge.geometry.jit import fast_kernel
from foldgauge.geometry.neighbours import Neighbours
from foldgauge_schemas.residues import SLOTS, residue_types

WATER_RADIUS = 1.4
RADII = np.array([1.65, 1.87, 1.76, 1.4, *[1.8] * (SLOTS - 4)], dtype=np.float32) + WATER_RADIUS
# Rost and Sander (1994), in the order of `LETTERS`; an unknown residue has only a backbone.
LARGEST_AREAS = np.array([
    106, 248, 157, 163, 135, 198, 194, 84, 184, 169,
    164, 205, 188, 197, 136, 130, 142, 227, 222, 142, 84,
])  # fmt: skip
POINTS, WORDS, GRID, DEPTHS = 256, 4, 32, 64


def accessible_areas(neighbours: Neighbours) -> np.ndarray:
    """Return each atom's accessible area in Å², shape (L, 15); 0 where there is no atom."""
    radii = RADII.take(neighbours.slots)
    covered = np.zeros((len(radii), WORDS), dtype=np.uint64)
    _cover(neighbours.views, radii, _caps(), covered)
    exposed = 1 - np.bitwise_count(covered) @ np.full(WORDS, 1 / POINTS, np.float32)
    areas = np.zeros((len(neighbours.starts) - 1, SLOTS), dtype=np.float32)
    areas[neighbours.residues, neighbours.slots] = 4 * np.pi * radii**2 * exposed
    return areas


def relative_accessibility(areas: np.ndarray, sequence: str) -> np.ndarray:
    """Return residues' areas as shares of the largest for their types, capped at 1."""
    return np.asarray(np.minimum(areas / LARGEST_AREAS[residue_types(sequence)], 1))


def sphere_points(count: int) -> np.ndarray:
    """Return points spread evenly over the unit sphere, shape (3, count)."""
    steps = np.arange(count)
    height = (2 * steps + 1) / count - 1
    longitude = steps * np.pi * (3 - np.sqrt(5))
    ring = np.sqrt(1 - height**2)
    return np.stack([ring * np.cos(longitude), ring * np.sin(longitude), height])


@functools.cache
def _caps() -> np.ndarray:
    """The points inside each cap, shape (2 GRID² DEPTHS, WORDS): by hemisphere, cell and depth."""
    # A hemisphere is half an octahedron seen from above, turned by 45° to fill a square.
    centres = (2 * np.arange(GRID) + 1) / GRID - 1
    side, u, v = np.meshgrid([1, -1], centres, centres, indexing="ij")
    x, y = (u + v) / 2, (u - v) / 2
    axes = np.stack([x, y, side * (1 - abs(x) - abs(y))], axis=-1).reshape(-1, 3)
    cosines = axes @ sphere_points(POINTS) / np.linalg.norm(axes, axis=1, keepdims=True)
    depths = np.ceil((cosines + 1) * (DEPTHS - 1) / 2).astype(np.uint8)
    caps = np.stack([np.packbits(depths > depth, axis=1) for depth in range(DEPTHS)], axis=1)
    return caps.view(np.uint64).reshape(-1, WORDS)


@fast_kernel
def _cover(views: AtomViews, radii: np.ndarray, caps: np.ndarray, covered: np.ndarray) -> None:
    starts, others, _, xs, ys, zs, distances = views
    own, their_radii = np.empty((2, len(xs)), np.float32)
    for a in range(len(radii)):
        for k in range(np.uint64(starts[a]), np.uint64(starts[a + 1])):
            own[k], their_radii[k] = radii[a], radii[others[k]]
    # All caps are found first: this loop is vectorised, and the next one waits only for memory.
    found, middle, steps = (
        np.empty(len(xs), np.uint32),
        np.float32(GRID / 2),
        np.float32(DEPTHS - 1),
    )
    for k in range(len(xs)):
        x, y, z, distance = xs[k], ys[k], zs[k], distances[k] + np.float32(1e-6)
        scale = middle / (abs(x) + abs(y) + abs(z) + np.float32(1e-4))
        u, v = np.int32((x + y) * scale + middle), np.int32((x - y) * scale + middle)
        reach = distance + (own[k] * own[k] - their_radii[k] * their_radii[k]) / distance
        depth = (reach / own[k] + np.float32(2)) * steps / np.float32(4) + np.float32(0.5)
        cell = ((z < 0) * GRID + u) * GRID + v
        found[k] = cell * DEPTHS + np.int32(min(max(depth, np.float32(0)), steps))
    for a in range(len(radii)):
        first = second = third = fourth = np.uint64(0)
        for k in range(np.uint64(starts[a]), np.uint64(starts[a + 1])):
            first, second = first | caps[found[k], 0], second | caps[found[k], 1]
            third, fourth = third | caps[found[k], 2], fourth | caps[found[k], 3]
        covered[a, 0], covered[a, 1], covered[a, 2], covered[a, 3] = first, second, third, fourth
