"""Counting a model's clashes, chain breaks and mirrored residues."""

from dataclasses import astuple, dataclass

import numpy as np

from foldgauge.geometry.backbone import ideal_cb
from foldgauge.geometry.frames import lengths
from foldgauge.geometry.neighbours import NearPairs, find_neighbours, pairs_within
from foldgauge_schemas.records import Structure
from foldgauge_schemas.residues import (
    ATOM_NAMES,
    CB,
    SLOTS,
    residue_types,
)

CA_CLASH, ATOM_CLASH, BREAK = 3.5, 2.2, 4.5
ELEMENTS = np.array([[name[:1] for name in row] for row in ATOM_NAMES])
_MISPLACED_CB = 0.8


@dataclass(frozen=True)
class Faults:
    """CA pairs under 3.5 Å, any atoms under 2.2 Å, neighbouring CA over 4.5 Å, and D-residues."""

    ca_clashes: int
    atom_clashes: int
    breaks: int
    mirrored: int

    def exceeds(self, other: "Faults") -> bool:
        """Say whether there are more faults of any kind than `other` has."""
        return bool((np.array(astuple(self)) > astuple(other)).any())

    def __str__(self) -> str:
        kinds = ("CA clashes", "atom clashes", "chain breaks", "mirrored residues")
        counts = zip(kinds, astuple(self), strict=True)
        return ", ".join(f"{kind}: {n}" for kind, n in counts if n) or "no clash or chain break"


def count_faults(structure: Structure) -> Faults:
    """Count the faults of a model. Residues next in sequence, and disulphides, do not clash."""
    near = pairs_within(structure.ca, CA_CLASH)
    atoms = atom_pairs(structure.atoms, ATOM_CLASH)
    sulphur = ELEMENTS[residue_types(structure.sequence)].ravel() == "S"
    distant = atoms.second // SLOTS - atoms.first // SLOTS > 1
    return Faults(
        ca_clashes=int((near.second - near.first > 1).sum()),
        atom_clashes=int((distant & ~(sulphur[atoms.first] & sulphur[atoms.second])).sum()),
        breaks=int((lengths(np.diff(structure.ca, axis=0)) > BREAK).sum()),
        mirrored=int(is_mirrored(structure.atoms).sum()),
    )


def is_mirrored(atoms: np.ndarray) -> np.ndarray:
    """Mark residues whose CB is well on the way to a D-amino acid's, which no distance shows."""
    return lengths(atoms[:, CB] - ideal_cb(atoms)) > _MISPLACED_CB


def atom_pairs(atoms: np.ndarray, cutoff: float) -> NearPairs:
    """Return close atoms, as indices into the flattened (residue, slot) array."""
    neighbours = find_neighbours(atoms)
    near = neighbours.atom_pairs.where(neighbours.atom_pairs.distances < cutoff)
    flat = neighbours.residues * SLOTS + neighbours.slots
    return NearPairs(flat[near.first], flat[near.second], near.distances)
