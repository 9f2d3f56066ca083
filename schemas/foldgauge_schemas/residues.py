"""The amino acids and their heavy atoms.

Every residue has the same 15 atom slots: N, CA, C, O, up to ten side-chain atoms in PDB order,
and OXT. A residue of unknown type (X) has only a backbone.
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

_TYPE_OF_BYTE = np.full(256, UNKNOWN, dtype=np.int64)
_TYPE_OF_BYTE[list(AMINO_ACIDS.encode())] = np.arange(UNKNOWN)


def residue_types(sequence: str) -> np.ndarray:
    """Return each letter's index in `AMINO_ACIDS`, or `UNKNOWN`."""
    return _TYPE_OF_BYTE[np.frombuffer(sequence.encode("ascii"), dtype=np.uint8)]
