"""Moving a full-atom model to a new CA trace, and restoring its covalent geometry."""

import functools

import numpy as np

from foldgauge.geometry.backbone import chain_from_torsions
from foldgauge.geometry.frames import backbone_torsions, lengths
from foldgauge.geometry.restraints import Restraints, joined, restrain, satisfy
from foldgauge.geometry.side_chains import complete, place_side_chains
from foldgauge.selection.soundness import ELEMENTS, atom_pairs, is_mirrored
from foldgauge_schemas.records import Structure
from foldgauge_schemas.residues import (
    ATOM_NAMES,
    CA,
    CB,
    LETTERS,
    OXT,
    SLOTS,
    C,
    N,
    O,
    residue_types,
)

_PROLINE = LETTERS.index("P")
_PROLINE_CD = ATOM_NAMES[_PROLINE].index("CD")
# An atom, one of the next residue, and their distance in a trans and in a cis peptide. The
# first two are a little past what a flat peptide allows, which pulls it flat.
_PEPTIDE = (
    (CA, CA, 3.83, 2.87),
    (O, CA, 2.75, 3.60),
    (CA, N, 2.43, 2.46),
    (O, N, 2.25, 2.22),
    (C, CA, 2.43, 2.50),
    (C, N, 1.33, 1.33),
)
_LONGEST_BOND, _LEEWAY = 1.95, 0.01
_STEPS, _ROUNDS, _SWEEPS, _REACH = 8, 4, 40, 4.2


def rebuild_on(structure: Structure, ca: np.ndarray) -> Structure:
    """Move a full-atom model's residues to `ca`, then restore bonds and angles and part clashes."""
    types = residue_types(structure.sequence)
    covalent = joined(_within_residues(types), _between_residues(structure, types))
    # Side chains give way before the backbone does.
    mobility = np.tile(np.where(np.arange(SLOTS) > CB, 3.0, 1.0), len(types))

    def relaxed(atoms: np.ndarray, restraints: Restraints, sweeps: int) -> np.ndarray:
        points = satisfy(atoms.reshape(-1, 3), restraints, sweeps, mobility)
        return points.reshape(atoms.shape).astype(np.float32)

    # In short steps, so that each residue turns to follow its neighbours and is not everted.
    atoms = structure.atoms
    for _ in range(_STEPS):
        atoms = relaxed(atoms + (ca - structure.ca)[:, None] / _STEPS, covalent, _SWEEPS // 2)
    for _ in range(_ROUNDS):
        atoms[is_mirrored(atoms), CB:OXT] = np.nan
        atoms = complete(Structure(structure.sequence, atoms)).atoms
        atoms = relaxed(atoms, joined(_repulsions(atoms, types), covalent), _SWEEPS)
    return Structure(structure.sequence, relaxed(atoms, covalent, _SWEEPS // 2))


@functools.cache
def _ideal_distances() -> np.ndarray:
    """Return the distances that no torsion changes, shape (21, 15, 15); NaN for the others."""
    helix = np.radians(np.tile([-63.0, -42.0, 180.0], (len(LETTERS), 1)))
    atoms = place_side_chains(Structure(LETTERS, chain_from_torsions(helix))).atoms
    distances = lengths(atoms[:, :, None] - atoms[:, None])
    bonded = distances < _LONGEST_BOND
    fixed = bonded @ bonded
    fixed[residue_types("FYWH"), CB:OXT, CB:OXT] = True
    ideal = np.where(np.triu(fixed, 1), distances, np.nan)
    ideal[:, [CA, C, O], OXT] = 2.39, 1.25, 2.19
    return ideal


def _within_residues(types: np.ndarray) -> Restraints:
    ideal = _ideal_distances()[types]
    residue, first, second = np.nonzero(~np.isnan(ideal))
    wanted = ideal[residue, first, second]
    start = residue * SLOTS
    return restrain(start + first, start + second, wanted - _LEEWAY, wanted + _LEEWAY)


def _between_residues(structure: Structure, types: np.ndarray) -> Restraints:
    is_cis = np.abs(backbone_torsions(structure.atoms)[:-1, 2]) < np.pi / 3
    start = np.arange(len(types) - 1) * SLOTS
    before_proline = start[types[1:] == _PROLINE]
    groups = [restrain(before_proline + C, before_proline + SLOTS + _PROLINE_CD, 2.4, 2.56)]
    for own, following, trans, cis in _PEPTIDE:
        wanted = np.where(is_cis, cis, trans)
        ends = start + own, start + SLOTS + following
        groups.append(restrain(*ends, wanted - _LEEWAY, wanted + _LEEWAY))
    return joined(*groups)


def _repulsions(atoms: np.ndarray, types: np.ndarray) -> Restraints:
    near = atom_pairs(atoms, _REACH)
    residues, slots = np.divmod([near.first, near.second], SLOTS)
    elements = ELEMENTS[types[residues], slots]
    in_chain = ((slots <= CB) | (types[residues] == _PROLINE)).all(axis=0)
    free = residues[1] - residues[0] > in_chain
    closest = np.select(
        [
            (elements == "S").all(axis=0),
            np.isin(elements, ["N", "O"]).all(axis=0),
            (slots == CA).all(axis=0),
        ],
        [2.0, 2.6, 3.8],
        3.0,
    )
    return restrain(near.first[free], near.second[free], closest[free], np.inf)
