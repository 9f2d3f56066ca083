"""The rotamer library, and the atom classes by which packing is judged.

The rotamers are those of Top8000 (Hintze, Lewis, Richardson and Richardson 2016, Proteins 84,
1177-1189; CC BY 4.0), with variants one standard deviation away.
"""

import functools
from dataclasses import dataclass

import numpy as np

from foldgauge.fitted import load_weights
from foldgauge.geometry.frames import backbone_torsions
from foldgauge_schemas.records import ReadOnlyArrays
from foldgauge_schemas.residues import ATOM_NAMES, CB, OXT, RESIDUE_NAMES

SIDE_CHAIN = slice(CB, OXT)
TORSION_BINS = 36

ATOM_CLASSES = {
    "backbone N": "N",
    "backbone O": "O OXT",
    "CA": "CA",
    "carbonyl C": "C ASP.CG ASN.CG GLU.CD GLN.CD ARG.CZ",
    "charged N": "NZ NE NH1 NH2",
    "ring N": "HIS.ND1 HIS.NE2",
    "amide N": "ND2 NE2 NE1",
    "amide O": "ASN.OD1 GLN.OE1",
    "carboxylate O": "OD1 OD2 OE1 OE2",
    "hydroxyl": "OG OG1 OH",
    "thiol": "SG",
    "ring C": " ".join(
        f"{residue}.{atom}"
        for residue in ("HIS", "PHE", "TRP", "TYR")
        for atom in ("CG", "CD1", "CD2", "CE1", "CE2", "CE3", "CZ", "CZ2", "CZ3", "CH2")
    ),
    "other": "",
}
"""The atoms of each class. The first class that names an atom takes it."""


def atom_class(residue: str, atom: str) -> int:
    """Return an atom's index in `ATOM_CLASSES`."""
    for index, members in enumerate(ATOM_CLASSES.values()):
        if {atom, f"{residue}.{atom}"} & set(members.split()):
            return index
    return len(ATOM_CLASSES) - 1


@functools.cache
def atom_classes() -> np.ndarray:
    """Return the class of each slot of each residue type, shape (21, 15)."""
    types = zip(RESIDUE_NAMES, ATOM_NAMES, strict=True)
    return np.array([[atom_class(residue, atom) for atom in atoms] for residue, atoms in types])


@dataclass(frozen=True, eq=False)
class RotamerLibrary(ReadOnlyArrays):
    """R side-chain conformations. Residue type t has those from ``starts[t]`` to ``starts[t + 1]``.

    Attributes
    ----------
    atoms : ndarray of float32, shape (R, 10, 3)
        From CB outwards, in the frame of `residue_frames`.
    costs : ndarray of float32, shape (37², R)
        Minus the log probability of each, for each cell of `torsion_cells`.
    reaches : ndarray, shape (21,)
        How far from CB each type's atoms can lie.
    """

    starts: np.ndarray
    atoms: np.ndarray
    costs: np.ndarray
    reaches: np.ndarray


@functools.cache
def rotamer_library() -> RotamerLibrary:
    """Return the shipped library."""
    shipped = load_weights("rotamers")
    costs = shipped["parent_costs"][:, shipped["parents"]] + shipped["variant_costs"]
    return RotamerLibrary(
        shipped["starts"], shipped["atoms"], np.ascontiguousarray(costs), shipped["reaches"]
    )


def torsion_cells(atoms: np.ndarray) -> np.ndarray:
    """Return each residue's cell of phi and psi. Each has a last bin for where it is undefined."""
    turns = backbone_torsions(atoms)[:, :2] / (2 * np.pi)
    bins = np.nan_to_num(np.rint(turns * TORSION_BINS) % TORSION_BINS, nan=TORSION_BINS)
    return np.asarray(bins.astype(np.int64) @ [TORSION_BINS + 1, 1])
