"""The one neighbour search: which residues are within reach, and which atoms are close."""

import functools
from dataclasses import dataclass

import numpy as np

from foldgauge.geometry.atom_views import AtomViews, atom_views
from foldgauge.geometry.frames import local_frames
from foldgauge.geometry.jit import inlined, kernel
from foldgauge_schemas.records import ReadOnlyArrays

REACH = 15.5  # Å, the longest cutoff of any potential
CLOSE = 6.6  # Å; no water fits between atoms that are closer
# In a protein, a cube of this side that holds one CA seldom holds a second.
PILE_DISTANCE, PILE_SIZE = 4.0, 10
# A turn that takes the atoms that set a frame off its axes, where rounding would pick their cell.
_ASKEW = np.array([[9, -12, 8], [12, 1, -12], [8, 12, 9]], dtype=np.float32) / 17
_BLOCK = 64


@dataclass(frozen=True, eq=False)
class NearPairs(ReadOnlyArrays):
    """Pairs of indices with first < second, and their distances in Å."""

    first: np.ndarray
    second: np.ndarray
    distances: np.ndarray

    def where(self, keep: np.ndarray) -> "NearPairs":
        """Return the pairs for which `keep` is true."""
        rows = np.flatnonzero(keep)
        return NearPairs(self.first.take(rows), self.second.take(rows), self.distances.take(rows))


@dataclass(frozen=True, eq=False)
class Neighbours(ReadOnlyArrays):
    """The n heavy atoms of a structure in one list, and what lies near what.

    Attributes
    ----------
    points : ndarray of float32, shape (n, 3)
    residues, slots : ndarray, shape (n,)
        Where each atom stands in `Structure.atoms`.
    starts : ndarray, shape (L + 1,)
        Residue i owns the atoms from ``starts[i]`` to ``starts[i + 1]``.
    residue_pairs : NearPairs
        Every pair of residues that has atoms within `REACH`, and some more. The distances are
        the gaps between spheres that enclose the two, so no two of their atoms are closer.
    """

    points: np.ndarray
    residues: np.ndarray
    slots: np.ndarray
    starts: np.ndarray
    residue_pairs: NearPairs

    @functools.cached_property
    def views(self) -> AtomViews:
        """The `atom_pairs` from each end, along axes that turn with the end's residue."""
        corners = np.minimum(self.starts[:-1, None] + np.arange(3), len(self.points) - 1)
        frames = (_ASKEW @ local_frames(*self.points[corners.T])).take(self.residues, axis=0)
        return atom_views(self.points, frames, self.atom_pairs.first, self.atom_pairs.second)

    @functools.cached_property
    def touching_residues(self) -> NearPairs:
        """Every pair of residues that has atoms within `CLOSE`, and some more."""
        return self.residue_pairs.where(self.residue_pairs.distances < CLOSE)

    @functools.cached_property
    def atom_pairs(self) -> NearPairs:
        """Every pair of atoms within `CLOSE`, those of one residue included."""
        own = np.arange(len(self.starts) - 1, dtype=np.uint32)
        first = np.concatenate([own, self.touching_residues.first])
        second = np.concatenate([own, self.touching_residues.second])
        sizes = np.diff(self.starts).astype(np.int64)
        room = int(sizes.take(first) @ sizes.take(second))
        atom, other, squared = _close_atoms(self.points, self.starts, first, second, room)
        return NearPairs(atom, other, np.sqrt(squared))


def find_neighbours(atoms: np.ndarray) -> Neighbours:
    """Search an (L, slots, 3) array of atoms, in which NaN marks those that are missing."""
    filled = ~np.isnan(atoms[:, :, 0])
    residues, slots = np.nonzero(filled)
    points = atoms.reshape(-1, 3).take(np.flatnonzero(filled), axis=0).astype(np.float32)
    starts = np.searchsorted(residues, np.arange(len(atoms) + 1)).astype(np.uint32)
    return Neighbours(points, residues, slots, starts, near_residues(enclose(atoms), REACH))


def enclose(atoms: np.ndarray) -> np.ndarray:
    """Return x, y, z and radius of a sphere about each residue, shape (L, 4); NaN for none."""
    return _enclose(np.array(atoms, dtype=np.float32, order="C"))


def near_residues(
    spheres: np.ndarray, cutoff: float, partners_from: np.ndarray | None = None
) -> NearPairs:
    """Return every pair of residues that has atoms within `cutoff`, and some more."""
    return pairs_within(spheres[:, :3], cutoff, spheres[:, 3], partners_from)


def pairs_within(
    points: np.ndarray,
    cutoff: float,
    radii: np.ndarray | None = None,
    partners_from: np.ndarray | None = None,
) -> NearPairs:
    """Return the pairs of (n, 3) points, or of spheres about them, closer than `cutoff`.

    They are in order of first and then second index. NaN points pair with nothing. Point i pairs
    only with those from index `partners_from[i]` on, which by default is i + 1.
    """
    spheres = np.zeros((4, len(points)), dtype=np.float32)
    spheres[:3] = points.T
    spheres[3] = 0 if radii is None else radii
    starts = np.arange(1, len(points) + 1)
    if partners_from is not None:
        starts = np.maximum(starts, partners_from)
    room = min(len(points), 256) * len(points)
    while True:
        first, second = np.empty((2, room + 1), dtype=np.uint32)
        gaps = np.empty(room + 1, dtype=np.float32)
        count = _near_spheres(spheres, starts, float(cutoff), first, second, gaps)
        if count <= room:
            return NearPairs(first[:count], second[:count], gaps[:count])
        room = count


def is_piled_up(ca: np.ndarray) -> bool:
    """Say whether so many residues share one place that all-atom work would be quadratic."""
    cells = np.floor(ca[~np.isnan(ca[:, 0])] / PILE_DISTANCE).astype(np.int64)
    _, crowds = np.unique(cells @ [2**42, 2**21, 1], return_counts=True)
    return bool(crowds @ crowds > PILE_SIZE * len(cells))


@inlined
def squared_distance(a: np.ndarray, b: np.ndarray) -> float:
    """Return the squared distance between two points. Only kernels can call this."""
    x, y, z = a[0] - b[0], a[1] - b[1], a[2] - b[2]
    square: float = x * x + y * y + z * z
    return square


@kernel
def _enclose(atoms: np.ndarray) -> np.ndarray:
    spheres = np.zeros((len(atoms), 4), np.float32)
    for i in range(len(atoms)):
        count, square = 0, 0.0
        for slot in range(atoms.shape[1]):
            if not np.isnan(atoms[i, slot, 0]):
                count += 1
                for axis in range(3):
                    spheres[i, axis] += atoms[i, slot, axis]
        for axis in range(3):
            spheres[i, axis] /= count
        for slot in range(atoms.shape[1]):
            if not np.isnan(atoms[i, slot, 0]):
                square = max(square, squared_distance(atoms[i, slot], spheres[i]))
        spheres[i, 3] = np.sqrt(square)
    return spheres


@kernel
def _near_spheres(
    spheres: np.ndarray,
    starts: np.ndarray,
    cutoff: float,
    first: np.ndarray,
    second: np.ndarray,
    gaps: np.ndarray,
) -> int:
    size, room, count = spheres.shape[1], len(gaps) - 1, 0
    # Points that follow each other lie together, so a box about them rules out many at once.
    low = np.full((size // _BLOCK + 1, 3), np.inf)
    high = np.full((size // _BLOCK + 1, 3), -np.inf)
    for j in range(size):
        for axis in range(3):
            if not np.isnan(spheres[axis, j] + spheres[3, j]):
                box = j // _BLOCK, axis
                low[box] = min(low[box], spheres[axis, j] - spheres[3, j])
                high[box] = max(high[box], spheres[axis, j] + spheres[3, j])
    row = np.empty(size, np.float32)
    for i in range(size):
        x, y, z, radius = spheres[0, i], spheres[1, i], spheres[2, i], spheres[3, i]
        for block in range(starts[i] // _BLOCK, len(low)):
            outside = max(low[block, 0] - x, low[block, 1] - y, low[block, 2] - z)
            outside = max(outside, x - high[block, 0], y - high[block, 1], z - high[block, 2])
            if outside > radius + cutoff + 0.01:
                continue
            start = np.uint64(max(starts[i], block * _BLOCK))
            stop = np.uint64(min(size, (block + 1) * _BLOCK))
            for j in range(start, stop):
                dx, dy, dz = spheres[0, j] - x, spheres[1, j] - y, spheres[2, j] - z
                row[j] = np.sqrt(dx * dx + dy * dy + dz * dz) - radius - spheres[3, j]
            for j in range(start, stop):
                if row[j] < cutoff:
                    place = min(count, room)
                    first[place], second[place], gaps[place] = i, j, row[j]
                    count += 1
    return count


@kernel
def _close_atoms(
    points: np.ndarray, starts: np.ndarray, first: np.ndarray, second: np.ndarray, room: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    atom, other = np.empty(room, np.uint32), np.empty(room, np.uint32)
    squared = np.empty(room, np.float32)
    count = np.uint64(0)
    for pair in range(len(first)):
        i, j = first[pair], second[pair]
        for a in range(np.uint64(starts[i]), np.uint64(starts[i + 1])):
            x, y, z = points[a, 0], points[a, 1], points[a, 2]
            for b in range(np.uint64(starts[j]), np.uint64(starts[j + 1])):
                dx, dy, dz = points[b, 0] - x, points[b, 1] - y, points[b, 2] - z
                square = dx * dx + dy * dy + dz * dz
                # Written always and kept sometimes: a branch here would be mispredicted.
                atom[count], other[count], squared[count] = a, b, square
                count += np.uint64((square < CLOSE * CLOSE) & (a < b))
    return atom[:count], other[:count], squared[:count]
