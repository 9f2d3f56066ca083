"""The 13 chemical classes of heavy atoms that ProQ2 uses, and each model's contacts by class."""

from dataclasses import dataclass

import numpy as np

from foldgauge.methods import features
from foldgauge.methods.base import Model, shared
from foldgauge_schemas.residues import ATOM_NAMES, LETTERS, residue_types

CLASSES = 13
MAIN_C, MAIN_N, MAIN_O, ALPHA, METHYL, CARBON, CARBOXYL = range(7)
NH, NH2, ACID_O, AMIDE_O, HYDROXYL, SULFUR = range(7, CLASSES)
_BY_NAME = {"C": MAIN_C, "N": MAIN_N, "O": MAIN_O, "CA": ALPHA, "OXT": ACID_O}
_BY_RESIDUE = {
    METHYL: "A:CB I:CG2 I:CD1 L:CD1 L:CD2 M:CE T:CG2 V:CG1 V:CG2",
    CARBOXYL: "D:CG E:CD N:CG Q:CD",
    NH2: "N:ND2 Q:NE2 R:NH1 R:NH2 K:NZ",
    ACID_O: "D:OD1 D:OD2 E:OE1 E:OE2",
    AMIDE_O: "N:OD1 Q:OE1",
}
_BY_ELEMENT = {"N": NH, "O": HYDROXYL, "S": SULFUR}


def _class_of(letter: str, atom: str) -> int:
    special = (kind for kind, atoms in _BY_RESIDUE.items() if f"{letter}:{atom}" in atoms.split())
    return next(special, _BY_NAME.get(atom, _BY_ELEMENT.get(atom[:1], CARBON)))


ATOM_CLASSES = np.array(
    [
        [_class_of(letter, atom) for atom in atoms]
        for letter, atoms in zip(LETTERS, ATOM_NAMES, strict=True)
    ]
)
"""Shape (21, 15): the class in each slot of each residue type."""


@dataclass(frozen=True)
class AtomContacts:
    """The pairs of atoms under 6 Å whose residues are more than one apart.

    `classes`, `slots` and `rows` have an entry an atom; `rows` counts modelled residues.
    `first`, `second` and `distances` have an entry a pair.
    """

    classes: np.ndarray
    slots: np.ndarray
    rows: np.ndarray
    first: np.ndarray
    second: np.ndarray
    distances: np.ndarray


@shared
def atom_contacts(model: Model) -> AtomContacts:
    """Classify the model's atoms and list their contacts."""
    near = features.neighbours(model)
    pairs = near.atom_pairs
    apart = near.residues.take(pairs.second) - near.residues.take(pairs.first) > 1
    pairs = pairs.where(apart & (pairs.distances < 6))
    return AtomContacts(
        ATOM_CLASSES[residue_types(model.target.sequence)[near.residues], near.slots],
        near.slots,
        np.searchsorted(model.predicted.residues, near.residues),
        pairs.first.astype(np.intp),
        pairs.second.astype(np.intp),
        pairs.distances,
    )
