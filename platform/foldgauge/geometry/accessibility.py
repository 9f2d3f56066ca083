"""Solvent-accessible area, with DSSP's radii.

Each atom's sphere carries 256 points, one bit each. The points that a neighbour covers are looked
up by its direction and depth, as in Le Grand and Merz (1993), J. Comput. Chem. 14, 349-352.
The points turn with their residue, so a rigid motion changes no area.
"""

import functools

import numpy as np

from foldgauge.geometry.jit import kernel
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
    pairs = neighbours.atom_pairs
    covered = np.zeros((len(radii), WORDS), dtype=np.uint64)
    _cover(
        neighbours.points, neighbours.frames, radii, pairs.first, pairs.second, pairs.distances,
        _caps(), covered,
    )  # fmt: skip
    exposed = 1 - np.bitwise_count(covered) @ np.full(WORDS, 1 / POINTS)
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


@kernel
def _cover(
    points: np.ndarray,
    frames: np.ndarray,
    radii: np.ndarray,
    first: np.ndarray,
    second: np.ndarray,
    distances: np.ndarray,
    caps: np.ndarray,
    covered: np.ndarray,
) -> None:
    for pair in range(len(first)):
        distance = distances[pair] + 1e-6
        for a, b in ((first[pair], second[pair]), (second[pair], first[pair])):
            dx = points[b, 0] - points[a, 0]
            dy = points[b, 1] - points[a, 1]
            dz = points[b, 2] - points[a, 2]
            x = frames[a, 0, 0] * dx + frames[a, 0, 1] * dy + frames[a, 0, 2] * dz
            y = frames[a, 1, 0] * dx + frames[a, 1, 1] * dy + frames[a, 1, 2] * dz
            z = frames[a, 2, 0] * dx + frames[a, 2, 1] * dy + frames[a, 2, 2] * dz
            scale = GRID / 2 / (abs(x) + abs(y) + abs(z) + 1e-4)
            u, v = int((x + y) * scale + GRID / 2), int((x - y) * scale + GRID / 2)
            cell = ((z < 0) * GRID + u) * GRID + v
            shift = (radii[a] * radii[a] - radii[b] * radii[b]) / distance
            depth = ((distance + shift) / radii[a] + 2) * ((DEPTHS - 1) / 4) + 0.5
            cap = np.uint64(cell * DEPTHS + min(max(int(depth), 0), DEPTHS - 1))
            for word in range(WORDS):
                covered[a, word] |= caps[cap, word]
