"""Counts distances between atom types, and applies the reference states of DOPE, DFIRE and RW."""

from collections.abc import Sequence

import numpy as np

from foldgauge.geometry.jit import kernel
from foldgauge.geometry.neighbours import REACH, find_neighbours
from foldgauge.methods.features.potentials.atomic import (
    ATOM_TYPES,
    BINS,
    BINS_PER_ANGSTROM,
    TYPE_COUNT,
    atom_types,
)
from foldgauge_schemas.records import Structure
from foldgauge_schemas.residues import ATOM_NAMES, RESIDUE_NAMES
from training.contact_potentials import in_steps
from training.relaxation import radius_of_gyration

CENTRES = (np.arange(BINS) + 0.5) / BINS_PER_ANGSTROM
KNOTS = np.arange(BINS) / BINS_PER_ANGSTROM
DFIRE_EXPONENT, DFIRE_BINS = 1.61, 30
KUHN_AREA = 460.0  # Å²
PSEUDOCOUNT, HIGHEST_ENERGY = 10.0, 7.9
# DOPE and RW do not tell these atoms from their twins, which leaves 158 types.
TWINS = {
    "ARG": "NH",
    "ASP": "OD",
    "GLU": "OE",
    "LEU": "CD",
    "PHE": "CD CE",
    "TYR": "CD CE",
    "VAL": "CG",
}


def atomic_tables(structures: Sequence[Structure]) -> dict[str, np.ndarray]:
    """Return each potential in whole steps, with a row for each unordered pair of types."""
    shape = (TYPE_COUNT + 1, TYPE_COUNT + 1, BINS)
    seen, at_knots, over_ball = np.zeros(shape), np.zeros(shape), np.zeros(shape)
    chains, outermost = [], []
    for structure in structures:
        neighbours = find_neighbours(structure.atoms)
        before = seen[:, :, -1].copy()
        _count(
            neighbours.points, atom_types(structure.sequence, neighbours), neighbours.starts,
            neighbours.residue_pairs.first, neighbours.residue_pairs.second,
            1 / ball_density(KNOTS, radius_of_gyration(neighbours.points)),
            seen, at_knots, over_ball,
        )  # fmt: skip
        outermost.append((seen[:, :, -1] - before).astype(np.float32))
        chains.append(chain_density(CENTRES, len(structure.sequence)))

    distinct, merged = np.eye(TYPE_COUNT), _twins()
    counts = _pooled(seen, distinct)[:, :DFIRE_BINS]
    gas = counts[:, -1:] * (CENTRES[:DFIRE_BINS] / CENTRES[DFIRE_BINS - 1]) ** DFIRE_EXPONENT
    walks = np.tensordot(np.array(outermost), np.array([c / c[-1] for c in chains], "f4"), (0, 0))
    knots, density = _pooled(at_knots, merged), _pooled(over_ball, merged)
    # DOPE's zero is its value at the cutoff, so that pairs do not jump as they cross it.
    ratio = (density + 1e-9) / (density[:, -1:] + 1e-9)
    typical = ball_density(KNOTS, 15.0)
    balls = np.where(knots > 0, knots / ratio, knots[:, -1:] * typical / typical[-1])
    tables = {
        "dope": _energies(knots, balls),
        "dfire": _energies(counts, gas),
        "rw": _energies(_pooled(seen, merged), _pooled(walks, merged)),
    }
    return {name: in_steps(table) for name, table in tables.items()}


def ball_density(r: np.ndarray, gyration: float) -> np.ndarray:
    """Return the density of distances in a uniform ball, normalised within the cutoff."""
    a, cutoff = max(np.sqrt(5 / 3) * gyration, REACH / 1.8), KNOTS[-1]
    r = np.maximum(r, 0.15)
    scale = cutoff**3 * (cutoff**3 - 18 * a**2 * cutoff + 32 * a**3)
    return np.asarray(6 * r**2 * (r - 2 * a) ** 2 * (r + 4 * a) / scale)


def chain_density(r: np.ndarray, length: int) -> np.ndarray:
    """Return the density of distances along a freely jointed chain, up to a factor."""
    steps = np.arange(1, length + 1)[:, None]
    return np.asarray(r**2 * (steps**-1.5 * np.exp(-1.5 * r**2 / (steps * KUHN_AREA))).sum(axis=0))


def _twins() -> np.ndarray:
    same = np.eye(TYPE_COUNT)
    for residue, stems in TWINS.items():
        t = RESIDUE_NAMES.index(residue)
        for stem in stems.split():
            a, b = (ATOM_TYPES[t, ATOM_NAMES[t].index(stem + digit)] for digit in "12")
            same[a, b] = same[b, a] = 1
    return same


def _pooled(counts: np.ndarray, same: np.ndarray) -> np.ndarray:
    """Add up both orders of each pair of types, and the types that `same` joins."""
    counts = (counts + counts.transpose(1, 0, 2))[:TYPE_COUNT, :TYPE_COUNT]
    pooled = (same @ counts.transpose(2, 0, 1) @ same).transpose(1, 2, 0)
    return np.asarray(pooled[np.triu_indices(TYPE_COUNT)])


def _energies(observed: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """Return -ln(observed / expected). Rare pairs are drawn towards the median pair's ratio."""
    usual = np.median(observed / expected, axis=0)
    ratio = (observed + PSEUDOCOUNT * usual) / (expected + PSEUDOCOUNT)
    return np.asarray(-np.log(np.maximum(ratio, np.exp(-HIGHEST_ENERGY))))


@kernel
def _count(
    points: np.ndarray,
    types: np.ndarray,
    starts: np.ndarray,
    first: np.ndarray,
    second: np.ndarray,
    knot_weights: np.ndarray,
    seen: np.ndarray,
    at_knots: np.ndarray,
    weighted: np.ndarray,
) -> None:
    """Count each pair in its bin and, for DOPE, at its nearest knot with and without a weight."""
    for pair in range(len(first)):
        i, j = first[pair], second[pair]
        for a in range(starts[i], starts[i + 1]):
            for b in range(starts[j], starts[j + 1]):
                squared = 0.0
                for axis in range(3):
                    squared += (points[a, axis] - points[b, axis]) ** 2
                scaled = np.sqrt(squared) * BINS_PER_ANGSTROM
                if scaled < BINS:
                    seen[types[a], types[b], int(scaled)] += 1
                knot = int(scaled + 0.5)
                if knot < BINS and j > i + 1:
                    at_knots[types[a], types[b], knot] += 1
                    weighted[types[a], types[b], knot] += knot_weights[knot]
