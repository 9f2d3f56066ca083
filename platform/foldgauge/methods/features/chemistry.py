"""Hydrogen bonds and the fit of touching atoms: what a very good model has and a good one lacks.

Every term fades smoothly with distance and angle. Hydrogens are not placed: an atom is taken to
point away from those that it is bonded to. Overlaps are not counted: relaxing a model removes them
and leaves it no better.
"""

from typing import NamedTuple

import numpy as np

from foldgauge.geometry.jit import fast_kernel
from foldgauge.geometry.neighbours import Neighbours
from foldgauge.methods.features import atom_classes as classes
from foldgauge.methods.features.physics import ACCEPTOR, APOLAR, DONOR
from foldgauge_schemas.residues import CB, LETTERS, N, residue_types

_GIVES, _TAKES, _FLAT, _MAIN, _GREASY, _SULFUR = (1 << bit for bit in range(6))
_RADII = np.array([1.65, 1.5, 1.42, 1.9, 1.95, 1.8, 1.65, 1.5, 1.5, 1.42, 1.42, 1.45, 1.8], "f4")
"""Van der Waals radii in Å, by the classes of `atom_classes`."""
_DISTANT = 6  # Residues apart in the chain.
_LOCAL, _FAR, _MIXED, _SIDE, _SNUG, _FAR_SNUG = range(6)


def _traits() -> np.ndarray:
    kinds = np.arange(classes.CLASSES)
    by_class = _GIVES * DONOR + _TAKES * ACCEPTOR + _GREASY * APOLAR
    by_class += _FLAT * np.isin(kinds, [classes.MAIN_N, classes.NH])
    by_class += _MAIN * np.isin(kinds, [classes.MAIN_N, classes.MAIN_O])
    traits = (by_class + _SULFUR * (kinds == classes.SULFUR))[classes.ATOM_CLASSES]
    traits[LETTERS.index("P"), N] = 0
    histidine = LETTERS.index("H")
    traits[histidine, classes.ATOM_CLASSES[histidine] == classes.NH] |= _TAKES
    return np.asarray(traits, dtype=np.uint8)


_TRAITS = _traits()


class Chemistry(NamedTuple):
    """Sums over the atoms of each of L residues.

    Attributes
    ----------
    bonds : ndarray, shape (L, 4)
        Hydrogen bonds: within the backbone, near in the chain and far; between the backbone and a
        side chain; and between side chains.
    snug : ndarray, shape (L, 2)
        Atoms that just touch: those without charge, and any that are far apart in the chain.
    unbonded : ndarray, shape (L, 2)
        Buried polar atoms with no hydrogen bond, in the backbone and in the side chain.
    """

    bonds: np.ndarray
    snug: np.ndarray
    unbonded: np.ndarray


def chemistry(sequence: str, neighbours: Neighbours, burial: np.ndarray) -> Chemistry:
    """Look at every pair of close atoms. `burial` is each atom's, on 0-1."""
    atoms, pairs = (
        (residue_types(sequence)[neighbours.residues], neighbours.slots),
        neighbours.atom_pairs,
    )
    traits, radii = _TRAITS[atoms], _RADII[classes.ATOM_CLASSES[atoms]]
    close = pairs.where(pairs.distances < 5.2)
    sums, bonded = np.zeros((len(sequence), 6), np.float32), np.zeros(len(traits), np.float32)
    ends = neighbours.points, neighbours.residues, close.first, close.second, close.distances
    _add_pairs(*ends, _pointing(*ends), neighbours.slots > CB, traits, radii, sums, bonded)
    lonely = (traits & (_GIVES | _TAKES) > 0) * burial * np.maximum(1 - bonded, 0) ** 2
    cells = 2 * neighbours.residues + (traits & _MAIN == 0)
    unbonded = np.bincount(cells, lonely, 2 * len(sequence)).reshape(-1, 2)
    return Chemistry(sums[:, :_SNUG], sums[:, _SNUG:], unbonded)


@fast_kernel
def _pointing(
    points: np.ndarray,
    residues: np.ndarray,
    first: np.ndarray,
    second: np.ndarray,
    distances: np.ndarray,
) -> np.ndarray:
    away = np.zeros((len(points), 3), np.float32)
    for pair in range(len(first)):
        a, b = first[pair], second[pair]
        if distances[pair] < 2.0 and residues[b] - residues[a] <= 1:
            weight = min((2.0 - distances[pair]) / 0.2, 1) / (distances[pair] + 0.01)
            for axis in range(3):
                away[a, axis] += weight * (points[a, axis] - points[b, axis])
                away[b, axis] -= weight * (points[a, axis] - points[b, axis])
    for a in range(len(away)):
        length = np.sqrt(away[a, 0] ** 2 + away[a, 1] ** 2 + away[a, 2] ** 2) + 0.01
        for axis in range(3):
            away[a, axis] /= length
    return away


@fast_kernel
def _add_pairs(
    points: np.ndarray,
    residues: np.ndarray,
    first: np.ndarray,
    second: np.ndarray,
    distances: np.ndarray,
    away: np.ndarray,
    beyond_cb: np.ndarray,
    traits: np.ndarray,
    radii: np.ndarray,
    sums: np.ndarray,
    bonded: np.ndarray,
) -> None:
    def bump(off: float) -> float:
        return max(1 - (off / 0.7) ** 2, 0.0) ** 2

    def add(i: int, j: int, column: int, value: float) -> None:
        sums[i, column] += value
        sums[j, column] += value

    def aim(cosine: float, trait: int) -> float:
        """An N-H in a plane has one direction; other atoms have a cone of them."""
        return min(max((cosine - 0.6) / 0.35 if trait & _FLAT else (cosine + 0.1) / 0.4, 0.0), 1.0)

    for pair in range(len(first)):
        a, b, distance = first[pair], second[pair], distances[pair]
        i, j, own, other = residues[a], residues[b], traits[a], traits[b]
        # Between residues that follow each other, bonds set most distances.
        if j - i < 2 and not (
            j > i and (beyond_cb[a] or (beyond_cb[b] and other & (_GIVES | _TAKES) > 0))
        ):
            continue
        gap, both = distance - radii[a] - radii[b], own & other
        if (own & _GIVES and other & _TAKES) or (own & _TAKES and other & _GIVES):
            forth = back = 0.0
            for axis in range(3):
                step = (points[b, axis] - points[a, axis]) / (distance + 0.01)
                forth, back = forth + step * away[a, axis], back - step * away[b, axis]
            bond = bump(distance - 2.9) * aim(forth, own) * aim(back, other)
            within = _FAR if j - i >= _DISTANT else _LOCAL
            add(i, j, within if both & _MAIN else _MIXED if (own | other) & _MAIN else _SIDE, bond)
            bonded[a] += bond
            bonded[b] += bond
            gap += 0.35
        if not both & _SULFUR:
            add(i, j, _SNUG, bump(gap - 0.2) * (both & _GREASY > 0))
            add(i, j, _FAR_SNUG, bump(gap - 0.2) * (j - i >= _DISTANT))
