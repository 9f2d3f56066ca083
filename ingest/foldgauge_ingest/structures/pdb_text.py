"""PDB and CASP TS text, read by columns for all lines at once.

gemmi is not used here: it reads stars and blanks as 0, stops at END, merges copies that share a
chain ID and forgets TER, and checking the text for all that costs several times the reading.
"""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise

import numpy as np

from foldgauge_ingest import limits
from foldgauge_ingest.structures.atom_table import AtomTable, changes, runs_of
from foldgauge_schemas.errors import InputError
from foldgauge_schemas.residues import RESIDUE_NAMES

_WIDTH, _COORDINATES_END = 76, 54
_BLANK = ord(" ")
_ATOM, _HETATM = np.frombuffer(b"ATOMHETA", "<u4")
_COORDINATES = re.compile(rb"(?:[ \d-]{3}\d\.\d{3}){3}")
# Force fields give a fourth letter to residues that have several states, and not to these.
_PLAIN_NAMES = {name.encode() for name in (*RESIDUE_NAMES, *"ACGU", "DA", "DC", "DG", "DT")} - {
    *(b"ARG", b"ASP", b"CYS", b"GLU", b"HIS", b"LYS", b"TYR")
}


def pdb_tables(data: bytes) -> Iterator[AtomTable]:
    """Yield the atoms of each MODEL. Lines must end in a line feed."""
    text = np.frombuffer(b"".join([b"\n", data, b"\n", b" " * _WIDTH]), np.uint8)
    is_break = text == ord("\n")
    if np.count_nonzero(is_break) > limits.MAX_FILE_LINES:
        raise InputError(f"it is past the limit of {limits.MAX_FILE_LINES:,} lines.")
    breaks = np.flatnonzero(is_break)
    starts, lengths = breaks[:-1] + 1, np.diff(breaks) - 1
    records, fifth = _windows(text, "<u4")[starts], text[starts + 4]
    is_atom = (records == _ATOM) & ((fifth == _BLANK) | (fifth - ord("0") < 10))
    is_atom |= (records == _HETATM) & (fifth == ord("T"))
    atom_lines = np.flatnonzero(is_atom)

    def lines_of(*words: bytes) -> np.ndarray:
        others = np.flatnonzero(~is_atom)
        heads = _windows(text, "S5")[starts[others]]
        return others[np.any([np.strings.startswith(heads, word) for word in words], axis=0)]

    # END closes each model of a CASP submission.
    cuts = np.searchsorted(atom_lines, lines_of(b"END", b"MODEL"))
    bounds = sorted({0, *cuts.tolist(), len(atom_lines)})
    if len(bounds) - 1 > limits.MAX_POOL_MODELS:
        raise InputError(f"it is past the limit of {limits.MAX_POOL_MODELS:,} models.")
    terminators = lines_of(b"TER")
    for first, last in pairwise(bounds):
        lines = atom_lines[first:last]
        yield _table(_Lines(text, starts[lines], lengths[lines], lines), terminators)
    before, final = [b"", b"", *data[-400:].split(b"\n")][-2:]
    if before[:4] == final[:4] in (b"ATOM", b"HETA") and len(final) < len(before.rstrip()) - 2:
        raise InputError("it is truncated: its last line is cut short. Copy it again.")


def _windows(text: np.ndarray, kind: str) -> np.ndarray:
    """View `text` as the values of type `kind` that start at each of its bytes."""
    return np.ndarray(len(text) - np.dtype(kind).itemsize + 1, kind, text, strides=(1,))


class _Lines:
    """Atom lines as rows of bytes, with blanks past each line's end.

    `long_names` has the residue's and the chain's name for each line where they took more room
    than they have. Such a line's other fields are moved back to their columns.
    """

    def __init__(
        self, text: np.ndarray, starts: np.ndarray, lengths: np.ndarray, indices: np.ndarray
    ) -> None:
        self.indices = indices
        self.rows = _windows(text, f"V{_WIDTH}")[starts].view(np.uint8).reshape(-1, _WIDTH)
        for length in np.flatnonzero(np.bincount(np.minimum(lengths, _WIDTH))[:_WIDTH]):
            self.rows[lengths == length, length:] = _BLANK
        self.long_names: dict[int, tuple[bytes, bytes]] = {}
        self.xyz, is_usual = _usual_numbers(self.rows[:, 30:_COORDINATES_END], 8, 3)
        for row in np.flatnonzero(~is_usual).tolist():
            line = self._realigned(row, text[starts[row] :][: lengths[row]].tobytes())
            self.xyz[row] = [_number(line[at : at + 8], math.nan) for at in (30, 38, 46)]
            if len(line) < _COORDINATES_END or not np.isfinite(self.xyz[row]).all():
                shown = line[30:_COORDINATES_END].decode("ascii", "replace")
                raise InputError(
                    f"line {indices[row] + 1}: the coordinates {shown!r} are not three finite "
                    "numbers in columns 31-54. Write the model again."
                )

    def _realigned(self, row: int, line: bytes) -> bytes:
        """Undo the shift by a serial number or a name that is too long, as Boltz's chains are."""
        if not (found := _COORDINATES.search(line, 31, 120)):
            return line
        serial_end = len(line) - len(line[11:].lstrip(b"0123456789"))
        number_start = found.start() - 8
        residue, _, chain = line[serial_end + 6 : number_start].strip().partition(b" ")
        self.long_names[row] = residue, chain.strip()
        names = line[serial_end : serial_end + 10] + line[number_start - 1 : number_start]
        line = line[:11] + names + line[number_start:]
        self.rows[row] = np.frombuffer(line[:_WIDTH].ljust(_WIDTH), np.uint8)
        return line

    def field(self, start: int, kind: str) -> np.ndarray:
        """Return a copy of the field that starts at a column, counted from 0."""
        return np.array(self.rows[:, start : start + np.dtype(kind).itemsize].view(kind)[:, 0])


def _usual_numbers(fields: np.ndarray, width: int, decimals: int) -> tuple[np.ndarray, np.ndarray]:
    """Read numbers that stand side by side, and mark the rows where all are in the usual form."""
    columns = np.ascontiguousarray(fields.T).reshape(-1, width, len(fields))
    digits = columns - ord("0")
    is_digit, is_minus = digits < 10, columns == ord("-")
    units = width - decimals - 2 if decimals else width - 1
    fits = is_digit.copy()
    fits[:, :units] |= is_minus[:, :units]
    fits[:, :units] &= is_digit[:, 1 : units + 1]
    fits[:, :units] |= columns[:, :units] == _BLANK
    weights = [10**k for k in reversed(range(units + 1 + decimals))]
    if decimals:
        fits[:, units + 1] = columns[:, units + 1] == ord(".")
        weights.insert(units + 1, 0)
    # Seven digits are exact in float32, so this rounds as reading the text would.
    values = np.array(weights, np.float32) @ (digits * is_digit).astype(np.float32)
    values /= np.where(is_minus.any(axis=1), np.float32(-(10**decimals)), np.float32(10**decimals))
    return values.T, fits.all(axis=(0, 1))


def _number(field: bytes, default: float) -> float:
    with suppress(ValueError):
        if abs(value := float(field)) < 1e30:
            return value
    return default


def _residue_number(field: bytes) -> int:
    with suppress(ValueError):
        return int(field)
    with suppress(ValueError):  # Hybrid-36 goes on from 9999 with A000.
        return int(field, 36) - int("A000", 36) + 10_000
    return 0


def _occupancies_and_b_factors(lines: _Lines) -> np.ndarray:
    values, is_usual = _usual_numbers(lines.rows[:, 54:66], 6, 2)
    if not is_usual.all():
        for column, (start, default) in enumerate([(54, 1), (60, 0)]):
            texts, index = np.unique(lines.field(start, "S6")[~is_usual], return_inverse=True)
            values[~is_usual, column] = np.array([_number(t, default) for t in texts])[index]
    return values.T


def _table(lines: _Lines, terminators: np.ndarray) -> AtomTable:
    is_first = changes(lines.field(17, "u8"), lines.field(25, "u2"))
    for row, names in lines.long_names.items():
        is_first[row] |= names != lines.long_names.get(row - 1)
    starts = np.flatnonzero(is_first)
    segments = lines.field(72, "u4")
    is_new_segment = changes(segments)
    # Some programs keep an ID, line numbers or scores in the segment's columns.
    if not 1 < is_new_segment.sum() <= len(starts) // 3 + 2 or (is_new_segment & ~is_first).any():
        segments[:], is_new_segment[:] = 0, False
    residue_names, chains = _names(lines.field(17, "S5")[starts], segments[starts].view("S4"))
    for run in np.flatnonzero(np.isin(starts, list(lines.long_names))) if lines.long_names else ():
        residue_names[run], chains[run] = lines.long_names[starts[run]]

    heads = lines.rows[starts]
    values, is_usual = _usual_numbers(heads[:, 22:26], 4, 0)
    numbers, codes = values[:, 0].astype(np.int32), heads[:, 26]
    for run in np.flatnonzero(~is_usual):
        numbers[run] = _residue_number(heads[run, 22:26].tobytes())
    # Past 9999, CHARMM and VMD go on into the insertion code's column.
    is_long = (codes - ord("0") < 10) & (numbers >= 1000)
    numbers[is_long], codes[is_long] = 10 * numbers[is_long] + (codes[is_long] - ord("0")), _BLANK
    occupancies, b_factors = _occupancies_and_b_factors(lines)
    return AtomTable(
        run_of=runs_of(starts, len(is_first)),
        names=lines.field(12, "S4"),
        altlocs=lines.rows[:, 16],
        occupancies=occupancies,
        b_factors=b_factors,
        xyz=lines.xyz,
        chains=chains,
        residue_names=residue_names,
        numbers=numbers,
        insertion_codes=codes,
        hetero=heads[:, 0] == ord("H"),
        sections=np.searchsorted(terminators, lines.indices[starts])
        + np.cumsum(is_new_segment[starts]),
    )


def _names(fields: np.ndarray, segments: np.ndarray) -> tuple[list[bytes], list[bytes]]:
    """Part columns 18-22 into the names of residues and of chains. The segment names a blank one.

    Column 21 is the fourth letter of a residue's name, or the first of a chain's two.
    """
    texts = fields.tolist()
    distinct = set(texts)
    plain_names: dict[bytes, set[bytes]] = defaultdict(set)
    for text in distinct:
        plain_names[text[3:]] |= {text[:3].strip()} & _PLAIN_NAMES
    cuts = {t: 3 if t[4:].strip() and len(plain_names[t[3:]]) > 1 else 4 for t in distinct}
    residues = {text: text[:cut].strip() for text, cut in cuts.items()}
    ids = {text: text[cut:].strip() for text, cut in cuts.items()}
    chains = list(map(ids.__getitem__, texts))
    if not all(ids.values()):
        chains = [
            own or other.strip() for own, other in zip(chains, segments.tolist(), strict=True)
        ]
    return list(map(residues.__getitem__, texts)), chains
