"""The faces that atoms share in a Voronoi tessellation, as VoroMQA uses them.

Each atom sends out rays. A ray ends at the first plane that parts the atom from a neighbour, or
else at the solvent-accessible surface.

References
----------
Olechnovič and Venclovas (2017), Proteins 85, 1131-1145. The planes are those of method B in
Richards (1974), J. Mol. Biol. 82, 1-14.
"""

from dataclasses import dataclass

import numpy as np

from foldgauge.geometry.accessibility import RADII, sphere_points
from foldgauge.geometry.atom_views import AtomViews
from foldgauge.geometry.jit import fast_kernel
from foldgauge.geometry.lanes import WIDTH, fill, lane, load, store, where
from foldgauge.geometry.neighbours import Neighbours
from foldgauge_schemas.records import ReadOnlyArrays

RAYS = 96
_DIRECTIONS = sphere_points(RAYS).astype(np.float32)


@dataclass(frozen=True, eq=False)
class ContactAreas(ReadOnlyArrays):
    """The cells of the atoms of a `Neighbours`.

    Attributes
    ----------
    first, second, areas : ndarray, shape (pairs,)
        The atoms that share a face, and its area in Å².
    solvent, volumes : ndarray, shape (atoms,)
        Each cell's accessible area in Å², and its volume in Å³.
    """

    first: np.ndarray
    second: np.ndarray
    areas: np.ndarray
    solvent: np.ndarray
    volumes: np.ndarray


def contact_areas(neighbours: Neighbours) -> ContactAreas:
    """Tessellate a structure. The rays turn with their residue, so rigid motion changes nothing."""
    pairs, radii = neighbours.atom_pairs, RADII.take(neighbours.slots)
    areas, (solvent, volumes) = np.zeros(len(pairs.first)), np.zeros((2, len(radii)))
    _cast_rays(neighbours.views, radii, _DIRECTIONS, areas, solvent, volumes)
    met = np.flatnonzero(areas > 0)
    return ContactAreas(pairs.first.take(met), pairs.second.take(met), areas[met], solvent, volumes)


@fast_kernel
def _cast_rays(
    views: AtomViews,
    radii: np.ndarray,
    directions: np.ndarray,
    areas: np.ndarray,
    solvent: np.ndarray,
    volumes: np.ndarray,
) -> None:
    """Each ray stands for a cone. A face is seen from both its atoms, and each gives half."""
    starts, others, pairs, xs, ys, zs, distances = views
    # A plane is its normal over its distance, and last the area that a cone's volume stands for.
    planes = np.zeros((np.diff(starts).max() + 1, 4), np.float32)
    seen, cones = np.zeros(len(planes)), np.empty(WIDTH, np.float32)
    for a in range(len(radii)):
        start, count = np.uint64(starts[a]), np.uint64(starts[a + 1] - starts[a])
        for k in range(count):
            reach, distance = radii[a] + radii[others[start + k]], distances[start + k]
            scale = (
                (distance < reach) * reach / (radii[a] * (distance * distance + np.float32(1e-4)))
            )
            planes[k, 0], planes[k, 1] = xs[start + k] * scale, ys[start + k] * scale
            planes[k, 2], seen[k] = zs[start + k] * scale, 0
            planes[k, 3] = (
                np.float32(1.5) * reach / (radii[a] * distance + np.float32(1e-2) * reach)
            )
        seen[count] = 0
        for ray in range(0, RAYS, WIDTH):
            u, v, w = load(directions[0], ray), load(directions[1], ray), load(directions[2], ray)
            nearness, face = fill(np.float32(1) / radii[a]), fill(np.uint32(count))
            for k in range(count):
                near = u * planes[k, 0] + v * planes[k, 1] + w * planes[k, 2]
                face = where(near > nearness, k, face)
                nearness = where(near > nearness, near, nearness)
            store(cones, 0, 4 * np.pi / RAYS / 3 / (nearness * nearness * nearness))
            for k in range(WIDTH):
                seen[lane(face, k)] += cones[k]
        solvent[a], volumes[a] = 3 * seen[count] / radii[a], seen[count]
        for k in range(count):
            areas[pairs[start + k]] += seen[k] * planes[k, 3]
            volumes[a] += seen[k]
