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
from foldgauge.geometry.jit import fast_kernel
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
    nearness = np.repeat(1 / radii[:, None], RAYS, axis=1)
    faces = np.full(nearness.shape, -1, dtype=np.int32)
    _cast_rays(
        neighbours.points, neighbours.frames, radii, pairs.first, pairs.second, pairs.distances,
        _DIRECTIONS, nearness, faces,
    )  # fmt: skip
    areas, (solvent, volumes) = np.zeros(len(pairs.first)), np.zeros((2, len(radii)))
    _add_up(
        radii, pairs.first, pairs.second, pairs.distances, nearness, faces, areas, solvent, volumes
    )
    met = np.flatnonzero(areas)
    return ContactAreas(pairs.first[met], pairs.second[met], areas[met], solvent, volumes)


@fast_kernel
def _cast_rays(
    points: np.ndarray,
    frames: np.ndarray,
    radii: np.ndarray,
    first: np.ndarray,
    second: np.ndarray,
    distances: np.ndarray,
    directions: np.ndarray,
    nearness: np.ndarray,
    faces: np.ndarray,
) -> None:
    """Give each ray the inverse of its length, and the pair whose plane ends it."""
    for pair in range(len(first)):
        reach = radii[first[pair]] + radii[second[pair]]
        if distances[pair] >= reach:
            continue
        for a, b in ((first[pair], second[pair]), (second[pair], first[pair])):
            scale = reach / (radii[a] * (distances[pair] * distances[pair] + np.float32(1e-4)))
            x = (points[b, 0] - points[a, 0]) * scale
            y = (points[b, 1] - points[a, 1]) * scale
            z = (points[b, 2] - points[a, 2]) * scale
            u = frames[a, 0, 0] * x + frames[a, 0, 1] * y + frames[a, 0, 2] * z
            v = frames[a, 1, 0] * x + frames[a, 1, 1] * y + frames[a, 1, 2] * z
            w = frames[a, 2, 0] * x + frames[a, 2, 1] * y + frames[a, 2, 2] * z
            for ray in range(directions.shape[1]):
                near = u * directions[0, ray] + v * directions[1, ray] + w * directions[2, ray]
                faces[a, ray] = np.int32(pair) if near > nearness[a, ray] else faces[a, ray]
                nearness[a, ray] = max(near, nearness[a, ray])


@fast_kernel
def _add_up(
    radii: np.ndarray,
    first: np.ndarray,
    second: np.ndarray,
    distances: np.ndarray,
    nearness: np.ndarray,
    faces: np.ndarray,
    areas: np.ndarray,
    solvent: np.ndarray,
    volumes: np.ndarray,
) -> None:
    """Each ray stands for a cone. A face is seen from both its atoms, and each gives half."""
    for atom in range(len(radii)):
        for ray in range(RAYS):
            pair, cone = faces[atom, ray], 4 * np.pi / RAYS / 3 / nearness[atom, ray] ** 3
            volumes[atom] += cone
            if pair < 0:
                solvent[atom] += 3 * cone / radii[atom]
            else:
                share = radii[atom] / (radii[first[pair]] + radii[second[pair]])
                areas[pair] += 1.5 * cone / (share * distances[pair] + 1e-2)
