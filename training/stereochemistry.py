"""The bond lengths and angles that the checks before lDDT expect.

Those within amino acids are measured on the training chains. Those of the peptide link are Engh
and Huber's, as OpenStructure applies them. The training data has no nucleotides, so these get the
usual length of each kind of bond, and wide limits on their angles.
"""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from foldgauge.geometry import stereochemistry as checks
from foldgauge.geometry.frames import angles_between, lengths
from foldgauge_schemas.records import Structure
from foldgauge_schemas.residues import (
    ATOM_NAMES,
    CA,
    NUCLEOTIDE_BACKBONE,
    POLYMER_ATOM_NAMES,
    POLYMER_LETTERS,
    RESIDUE_NAMES,
    UNKNOWN,
    C,
    N,
    O,
    residue_types,
)
from training.rotamers import LONGEST_BOND

# Crystal structures are refined against restraints, so they vary less than molecules do.
LEAST_BOND_DEVIATION, LEAST_ANGLE_DEVIATION = 0.01, 1.5

# Type of residue or link, three slots (-1 ends a bond), mean and standard deviation.
Row = tuple[int, int, int, int, float, float]

_NEXT_N, _NEXT_CA = checks.NEXT + N, checks.NEXT + CA
_NEXT_CD = checks.NEXT + ATOM_NAMES[RESIDUE_NAMES.index("PRO")].index("CD")
_LINK_SLOTS = (
    (C, _NEXT_N, -1),
    (CA, C, _NEXT_N),
    (O, C, _NEXT_N),
    (C, _NEXT_N, _NEXT_CA),
    (C, _NEXT_N, _NEXT_CD),
)
_BEFORE_PROLINE = ((1.338, 0.019), (117.1, 2.8), (121.1, 1.9))
_LINKS = {
    checks.PEPTIDE: ((1.336, 0.023), (117.2, 2.2), (122.7, 1.6), (121.7, 2.5)),
    checks.TO_GLYCINE: ((1.326, 0.018), (116.2, 2.0), (123.2, 1.7), (122.3, 2.1)),
    checks.TO_PROLINE: (*_BEFORE_PROLINE, (119.3, 1.5), (128.4, 2.1)),
    checks.TO_CIS_PROLINE: (*_BEFORE_PROLINE, (127.0, 2.4), (120.6, 2.2)),
}

# Each atom of a path is bonded to the next.
_SUGAR_PHOSPHATE = ("OP1 P OP2", "P O5' C5' C4' O4' C1' C2' C3' O3'", "C4' C3'", "C2' O2'")
_PURINE, _PYRIMIDINE = "C1' N9 C8 N7 C5 C6 N1 C2 N3 C4 N9", "C1' N1 C2 N3 C4 C5 C6 N1"
_BASE_PATHS = {
    "a": (_PURINE, "C4 C5", "C6 N6"),
    "c": (_PYRIMIDINE, "C2 O2", "C4 N4"),
    "g": (_PURINE, "C4 C5", "C6 O6", "C2 N2"),
    "t": (_PYRIMIDINE, "C2 O2", "C4 O4", "C5 C7"),
    "u": (_PYRIMIDINE, "C2 O2", "C4 O4"),
    "n": (),
}
_PHOSPHATE_BOND, _SINGLE_BOND, _BOND_IN_BASE = (1.55, 0.025), (1.47, 0.025), (1.35, 0.025)
_NUCLEOTIDE_ANGLE = (115.0, 3.0)


def fit_tables(structures: Sequence[Structure]) -> dict[str, np.ndarray]:
    """Return the arrays that `foldgauge.geometry.stereochemistry` reads."""
    atoms = np.concatenate([structure.atoms for structure in structures])
    types = np.concatenate([residue_types(structure.sequence) for structure in structures])
    rows = [row for kind in range(UNKNOWN) for row in _amino_acid(kind, atoms[types == kind])]
    rows += _amino_acid(
        UNKNOWN, np.where(np.array(ATOM_NAMES[UNKNOWN])[:, None] != "", atoms, np.nan)
    )
    for letter in _BASE_PATHS:
        rows += _nucleotide(letter)
    for kind, values in _LINKS.items():
        rows += [(kind, *slots, *value) for slots, value in zip(_LINK_SLOTS, values, strict=False)]
    bridge = NUCLEOTIDE_BACKBONE.index("O3'"), checks.NEXT + NUCLEOTIDE_BACKBONE.index("P")
    table = np.array([*rows, (checks.PHOSPHODIESTER, *bridge, -1, *_PHOSPHATE_BOND)])
    return {
        "kinds": table[:, 0].astype(np.int8),
        "slots": table[:, 1:4].astype(np.int8),
        "means": table[:, 4].round(3),
        "deviations": table[:, 5].round(3),
    }


def _angles(bonds: Sequence[tuple[int, int]]) -> Iterator[tuple[int, int, int]]:
    both_ways = [*bonds, *((b, a) for a, b in bonds)]
    for (centre, a), (other, c) in itertools.combinations(both_ways, 2):
        if centre == other:
            yield a, centre, c


def _typical(values: np.ndarray, least_deviation: float) -> tuple[float, float]:
    """Return the median and a standard deviation that a few wrong residues cannot inflate."""
    low, middle, high = np.nanpercentile(values, [2.275, 50, 97.725])
    return float(middle), max(least_deviation, float(high - low) / 4)


def _amino_acid(kind: int, examples: np.ndarray) -> Iterator[Row]:
    slots = [slot for slot, name in enumerate(ATOM_NAMES[kind]) if name]
    bonds = []
    for a, b in itertools.combinations(slots, 2):
        spans = lengths(examples[:, a] - examples[:, b])
        if np.isfinite(spans).any() and np.nanmedian(spans) < LONGEST_BOND:
            bonds.append((a, b))
            yield kind, a, b, -1, *_typical(spans, LEAST_BOND_DEVIATION)
    for a, b, c in _angles(bonds):
        angles = angles_between(examples[:, a] - examples[:, b], examples[:, c] - examples[:, b])
        yield kind, a, b, c, *_typical(np.degrees(angles), LEAST_ANGLE_DEVIATION)


def _nucleotide(letter: str) -> Iterator[Row]:
    kind = POLYMER_LETTERS.index(letter)
    bonds = []
    for path in (*_SUGAR_PHOSPHATE, *_BASE_PATHS[letter]):
        for ends in itertools.pairwise(path.split()):
            a, b = map(POLYMER_ATOM_NAMES[kind].index, ends)
            bonds.append((a, b))
            single = "C7" in ends or "'" in "".join(ends)
            usual = _PHOSPHATE_BOND if "P" in ends else _SINGLE_BOND if single else _BOND_IN_BASE
            yield kind, a, b, -1, *usual
    for angle in _angles(bonds):
        yield kind, *angle, *_NUCLEOTIDE_ANGLE
