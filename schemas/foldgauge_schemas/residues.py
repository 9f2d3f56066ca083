"""The amino acids and nucleotides, and their heavy atoms.

Every amino acid has the same 15 atom slots: N, CA, C, O, up to ten side-chain atoms in PDB order,
and OXT. A residue of unknown type (X) has only a backbone.

Nucleotides are written in lower case, and have 23 slots. C3' is in CA's, so that whatever reads a
CA trace reads theirs too. An array of atoms has 23 slots only if it holds a nucleotide.
"""

import numpy as np

AMINO_ACIDS = "ARNDCQEGHILKMFPSTWYV"
UNKNOWN = len(AMINO_ACIDS)
LETTERS = AMINO_ACIDS + "X"

SIDE_CHAINS = {
    "ALA": "CB",
    "ARG": "CB CG CD NE CZ NH1 NH2",
    "ASN": "CB CG OD1 ND2",
    "ASP": "CB CG OD1 OD2",
    "CYS": "CB SG",
    "GLN": "CB CG CD OE1 NE2",
    "GLU": "CB CG CD OE1 OE2",
    "GLY": "",
    "HIS": "CB CG ND1 CD2 CE1 NE2",
    "ILE": "CB CG1 CG2 CD1",
    "LEU": "CB CG CD1 CD2",
    "LYS": "CB CG CD CE NZ",
    "MET": "CB CG SD CE",
    "PHE": "CB CG CD1 CD2 CE1 CE2 CZ",
    "PRO": "CB CG CD",
    "SER": "CB OG",
    "THR": "CB OG1 CG2",
    "TRP": "CB CG CD1 CD2 NE1 CE2 CE3 CZ2 CZ3 CH2",
    "TYR": "CB CG CD1 CD2 CE1 CE2 CZ OH",
    "VAL": "CB CG1 CG2",
    "UNK": "",
}
RESIDUE_NAMES = tuple(SIDE_CHAINS)

N, CA, C, O, CB, OXT = 0, 1, 2, 3, 4, 14  # noqa: E741
SLOTS = 15

ATOM_NAMES = tuple(
    ("N", "CA", "C", "O", *names, *[""] * (10 - len(names)), "OXT")
    for names in map(str.split, SIDE_CHAINS.values())
)
"""The atom name in each slot of each residue type; empty where the type has no such atom."""

EXPECTED_ATOMS = np.array([[name not in ("", "OXT") for name in row] for row in ATOM_NAMES])
"""Shape (21, 15): the slots that a complete residue inside a chain fills."""

NUCLEOTIDES = "acgtun"
NUCLEOTIDE_BACKBONE = (
    "P",
    "C3'",
    "OP1",
    "OP2",
    "O5'",
    "C5'",
    "C4'",
    "O4'",
    "O3'",
    "C2'",
    "O2'",
    "C1'",
)
BASES = {
    "a": "N9 C8 N7 C5 C6 N6 N1 C2 N3 C4",
    "c": "N1 C2 O2 N3 C4 N4 C5 C6",
    "g": "N9 C8 N7 C5 C6 O6 N1 C2 N2 N3 C4",
    "t": "N1 C2 O2 N3 C4 O4 C5 C7 C6",
    "u": "N1 C2 O2 N3 C4 O4 C5 C6",
    "n": "",
}
NUCLEOTIDE_SLOTS = 23

POLYMER_LETTERS = LETTERS + NUCLEOTIDES
POLYMER_ATOM_NAMES = tuple(
    (*names, *[""] * (NUCLEOTIDE_SLOTS - len(names)))
    for names in (*ATOM_NAMES, *((*NUCLEOTIDE_BACKBONE, *base.split()) for base in BASES.values()))
)
"""As `ATOM_NAMES`, for each of `POLYMER_LETTERS`. DNA leaves the slot of O2' empty."""

_POLYMER_TYPE_OF_BYTE = np.full(256, UNKNOWN, dtype=np.int64)
_POLYMER_TYPE_OF_BYTE[list(POLYMER_LETTERS.encode())] = np.arange(len(POLYMER_LETTERS))


def polymer_types(sequence: str) -> np.ndarray:
    """Return each letter's index in `POLYMER_LETTERS`. Those above `UNKNOWN` are nucleotides."""
    return _POLYMER_TYPE_OF_BYTE[np.frombuffer(sequence.encode("ascii"), dtype=np.uint8)]


def residue_types(sequence: str) -> np.ndarray:
    """Return each letter's index in `AMINO_ACIDS`, or `UNKNOWN`."""
    types: np.ndarray = np.minimum(polymer_types(sequence), UNKNOWN)
    return types
