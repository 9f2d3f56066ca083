"""A chain's residues and atoms as compressed bytes, with nothing lost."""

import numpy as np

from foldgauge.store.packing import pack, unpack
from foldgauge_schemas.residues import CA, CB, NUCLEOTIDE_SLOTS, SLOTS, O

_SLOT_BITS = 1 << np.arange(NUCLEOTIDE_SLOTS)


def pack_residues(numbers: np.ndarray, filled: np.ndarray) -> bytes:
    """Pack the residues' numbers, and which of their slots are `filled`, shape (L, slots)."""
    return pack(np.append(_steps(numbers), filled @ _SLOT_BITS[: filled.shape[1]]))


def unpack_residues(packed: bytes, length: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the numbers, and for each residue a bit for each filled slot."""
    steps, bits = unpack(packed, 2 * length).reshape(2, -1)
    return steps.cumsum(dtype=np.int32), bits


def filled_slots(bits: np.ndarray, sequence: str) -> np.ndarray:
    """Return the mask that such bits stand for."""
    return np.asarray(bits[:, None] & _SLOT_BITS[: None if sequence.islower() else SLOTS] > 0)


def pack_atoms(xyz: np.ndarray, filled: np.ndarray) -> bytes | None:
    """Pack the positions of the filled slots, shape (n, 3), unless they have over three decimals.

    Each is kept as the step from another atom, which is bonded to it in most cases.
    """
    # Negative numbers go one lower, which keeps the sign of a file's -0.000.
    whole = np.rint(xyz.astype(float).clip(-1e9, 1e9) * 1000).astype(np.int64) - np.signbit(xyz)
    if not np.array_equal(_from_thousandths(whole), xyz):
        return None
    steps, (backbone, firsts, roots) = _steps(whole), _branches(filled)
    steps[backbone], steps[firsts] = _steps(whole[backbone]), whole[firsts] - whole[roots]
    return pack(steps)


def unpack_atoms(packed: bytes, filled: np.ndarray) -> np.ndarray:
    """Undo `pack_atoms`."""
    steps = unpack(packed, 3 * int(filled.sum())).reshape(-1, 3)
    backbone, firsts, roots = _branches(filled)
    steps[backbone] = steps[backbone].cumsum(axis=0)
    steps[firsts] += steps[roots]
    # Those atoms now have their positions, and each other is a step from the one before it.
    totals, known = steps.cumsum(axis=0), np.zeros(len(steps), int)
    known[backbone], known[firsts] = backbone, firsts
    return _from_thousandths(totals - (totals - steps).take(np.maximum.accumulate(known), axis=0))


def _branches(filled: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the places among the atoms of N, CA and C, of the CBs that have a CA, and of those."""
    places = filled.cumsum().reshape(filled.shape) - 1
    branched = places[filled[:, CA] & filled[:, CB]]
    return places[:, :O][filled[:, :O]], branched[:, CB], branched[:, CA]


def _steps(values: np.ndarray) -> np.ndarray:
    steps = values.astype(np.int64)
    steps[1:] -= values[:-1]
    return steps


def _from_thousandths(whole: np.ndarray) -> np.ndarray:
    return np.asarray(np.copysign((whole - (whole >> 63)) / 1000, whole), np.float32)
