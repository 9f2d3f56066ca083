"""Aligning a chain with a sequence. Breaks are the indices before which residues may be missing.

Both functions return each residue's index in the sequence, or -1.
"""

import functools
import re

import gemmi
import numpy as np

from foldgauge_schemas.residues import RESIDUE_NAMES, UNKNOWN, polymer_types, residue_types

Breaks = tuple[int, ...]
_GAP_OPENING = -10
_MATCH, _MISMATCH, _GAP_AT_BREAK, _GAP = 3, -4, -1, -12


def comparable_types(sequence: str) -> np.ndarray:
    """Return residue types in which u equals t, and any unknown residue is `UNKNOWN`."""
    return polymer_types(sequence.replace("u", "t").replace("n", "X"))


@functools.lru_cache(maxsize=256)
def align_relatives(sequence: str, own: str, breaks: Breaks) -> np.ndarray:
    """Align with BLOSUM62, which also tells how unlike two proteins are."""
    if own.islower() or sequence.islower():
        return align_pieces(sequence, own, breaks, ())
    free = {0, len(own), *breaks}
    opening = [0 if i in free else _GAP_OPENING for i in range(len(own) + 1)]
    query, target = ([RESIDUE_NAMES[t] for t in residue_types(s)] for s in (sequence, own))
    result = gemmi.align_string_sequences(query, target, opening, gemmi.AlignmentScoring("b"))
    positions: list[int] = []
    at = 0
    for count, step in re.findall(r"(\d+)(\D)", result.cigar_str()):
        if step != "I":
            positions.extend(range(at, at + int(count)) if step == "M" else [-1] * int(count))
        if step != "D":
            at += int(count)
    return np.array(positions)


@functools.lru_cache(maxsize=256)
def align_pieces(sequence: str, own: str, breaks: Breaks, sequence_breaks: Breaks) -> np.ndarray:
    """Align two pieces of one protein. Either may lack residues; gemmi lets only one."""
    a, b = comparable_types(sequence), comparable_types(own)
    known = (a != UNKNOWN)[:, None] & (b != UNKNOWN)
    scores = np.where(a[:, None] == b, np.int8(_MATCH), np.int8(_MISMATCH)) * known
    # The cost, whatever its length, of a gap before each residue.
    gap_a, gap_b = np.full(len(a) + 1, _GAP), np.full(len(b) + 1, _GAP)
    gap_a[list(sequence_breaks)] = gap_b[list(breaks)] = _GAP_AT_BREAK
    gap_a[[0, -1]] = gap_b[[0, -1]] = 0

    best = np.zeros((len(a) + 1, len(b) + 1), dtype=np.int16)
    above = best[0].copy()
    for i in range(1, len(a) + 1):
        row = above + gap_b
        row[1:] = np.maximum(row[1:], best[i - 1, :-1] + scores[i - 1])
        best[i] = np.maximum(row, np.maximum.accumulate(row) + gap_a[i])
        above = np.maximum(above, best[i])

    positions, i, j = np.full(len(b), -1), len(a), len(b)
    while i and j:
        if best[i, j] == best[i - 1, j - 1] + scores[i - 1, j - 1]:
            i, j = i - 1, j - 1
            positions[j] = i
        elif len(starts := np.flatnonzero(best[:i, j] + gap_b[j] == best[i, j])):
            i = starts[-1]
        else:
            j = np.flatnonzero(best[i, :j] + gap_a[i] == best[i, j])[-1]
    return positions
