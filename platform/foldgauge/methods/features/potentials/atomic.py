"""The three potentials on distances between heavy atoms, summed in one pass over the pairs."""

import functools

import numpy as np

from foldgauge.fitted import load_weights
from foldgauge.geometry.jit import fast_kernel
from foldgauge.geometry.neighbours import REACH, Neighbours
from foldgauge.methods.features.potentials.orientation import STEP
from foldgauge_schemas.residues import AMINO_ACIDS, EXPECTED_ATOMS, UNKNOWN, residue_types

BINS_PER_ANGSTROM = 2
BINS = round(REACH * BINS_PER_ANGSTROM)
TYPE_COUNT = int(EXPECTED_ATOMS[:UNKNOWN].sum())

ATOM_TYPES = np.full(EXPECTED_ATOMS.shape, TYPE_COUNT, dtype=np.uint32)
"""The 167 residue-specific types, shape (21, 15). OXT has a further type, with no energy."""
ATOM_TYPES[:UNKNOWN][EXPECTED_ATOMS[:UNKNOWN]] = np.arange(TYPE_COUNT)
ATOM_TYPES[UNKNOWN] = ATOM_TYPES[AMINO_ACIDS.index("G")]

_DOPE, _DOPE_SLOPE, _DFIRE, _RW = range(4)


def atom_types(sequence: str, neighbours: Neighbours) -> np.ndarray:
    """Return the type of each atom of `neighbours`."""
    return np.asarray(ATOM_TYPES[residue_types(sequence)[neighbours.residues], neighbours.slots])


def atomic_energies(sequence: str, neighbours: Neighbours) -> np.ndarray:
    """Return DOPE, DFIRE and RW for each residue, shape (3, L). A pair's energy is halved."""
    pairs = neighbours.residue_pairs
    totals = np.zeros((3, len(sequence)))
    types = atom_types(sequence, neighbours)
    rows = np.searchsorted(pairs.first, np.arange(len(sequence) + 1, dtype=np.uint32))
    # Residues of one type use the same rows of the table, which then stay in the processor's cache.
    order = np.argsort(residue_types(sequence), kind="stable")
    _sum_pairs(
        neighbours.points, types, neighbours.starts, order, rows, pairs.second, _table(), totals
    )
    return totals * (STEP / 2)


@functools.cache
def _table() -> np.ndarray:
    """The potentials as the bytes of one word, so that one memory fetch serves all three."""
    shipped = load_weights("atomic_potentials")
    half = np.zeros((len(shipped["dope"]), BINS + 1, 4), dtype=np.int8)
    for column, name in ((_DOPE, "dope"), (_DFIRE, "dfire"), (_RW, "rw")):
        half[:, : shipped[name].shape[1], column] = shipped[name]
    half[:, :-1, _DOPE_SLOPE] = np.diff(half[:, :, _DOPE].astype(np.int16)).clip(-127, 127)
    table = np.zeros((TYPE_COUNT + 1, TYPE_COUNT + 1, BINS + 1, 4), dtype=np.int8)
    first, second = np.triu_indices(TYPE_COUNT)
    table[first, second] = table[second, first] = half
    return table.view("<i4").astype(np.int32).ravel()


@fast_kernel
def _sum_pairs(
    points: np.ndarray,
    types: np.ndarray,
    starts: np.ndarray,
    order: np.ndarray,
    rows: np.ndarray,
    partners: np.ndarray,
    table: np.ndarray,
    totals: np.ndarray,
) -> None:
    # The atoms of all of a residue's partners are lined up, so that the inner loops are long.
    size = len(points)
    xs, ys, zs = np.empty(size, np.float32), np.empty(size, np.float32), np.empty(size, np.float32)
    columns, cells, words = (
        np.empty(size, np.int32),
        np.empty(size, np.uint32),
        np.empty(size, np.int32),
    )
    fractions, sums = np.empty(size, np.float32), np.empty((3, size), np.float32)
    for i in order:
        count = np.uint64(0)
        for pair in range(rows[i], rows[i + 1]):
            b, stop = np.uint64(starts[partners[pair]]), np.uint64(starts[partners[pair] + 1])
            while b < stop:
                xs[count], ys[count], zs[count] = points[b, 0], points[b, 1], points[b, 2]
                columns[count] = types[b] * (BINS + 1)
                sums[0, count] = sums[1, count] = sums[2, count] = 0
                b, count = b + np.uint64(1), count + np.uint64(1)
        for a in range(starts[i], starts[i + 1]):
            x, y, z = points[a, 0], points[a, 1], points[a, 2]
            row = np.int32(types[a] * (TYPE_COUNT + 1) * (BINS + 1))
            for n in range(count):
                dx, dy, dz = xs[n] - x, ys[n] - y, zs[n] - z
                scaled = np.sqrt(dx * dx + dy * dy + dz * dz) * np.float32(BINS_PER_ANGSTROM)
                scaled = scaled if scaled < np.float32(BINS) else np.float32(BINS)
                cells[n] = row + columns[n] + np.int32(scaled)
                fractions[n] = scaled - np.float32(np.int32(scaled))
            for n in range(count):
                words[n] = table[cells[n]]
            for n in range(count):
                slope = np.float32(np.int8(words[n] >> 8 * _DOPE_SLOPE))
                sums[0, n] += np.float32(np.int8(words[n] >> 8 * _DOPE)) + fractions[n] * slope
                sums[1, n] += np.float32(np.int8(words[n] >> 8 * _DFIRE))
                sums[2, n] += np.float32(np.int8(words[n] >> 8 * _RW))
        k = np.uint64(0)
        for pair in range(rows[i], rows[i + 1]):
            j = partners[pair]
            dope = dfire = rw = 0.0
            stop = k + np.uint64(starts[j + 1] - starts[j])
            while k < stop:
                dope, dfire, rw = dope + sums[0, k], dfire + sums[1, k], rw + sums[2, k]
                k += np.uint64(1)
            for kind, energy in enumerate((dope * (j > i + 1), dfire, rw)):
                totals[kind, i] += energy
                totals[kind, j] += energy
