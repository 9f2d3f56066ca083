"""What single-model methods read from a structure, computed once a model.

Arrays have a row for each of the target's L residues. All but `judged`, `ca_distances` and
`coverage` describe the `completed` structure.
"""

from dataclasses import replace

import numpy as np

from foldgauge.geometry.accessibility import accessible_areas, relative_accessibility
from foldgauge.geometry.backbone import ideal_cb
from foldgauge.geometry.dssp import Dssp, assign_secondary_structure
from foldgauge.geometry.frames import backbone_torsions, distance_matrix
from foldgauge.geometry.neighbours import (
    NearPairs,
    Neighbours,
    find_neighbours,
    is_piled_up,
    pairs_within,
)
from foldgauge.geometry.side_chains import complete, missing_atoms
from foldgauge.methods.base import CannotScore, Model, shared
from foldgauge_schemas.records import Structure
from foldgauge_schemas.residues import CB


@shared
def judged(model: Model) -> Structure:
    """The model without its residues outside `Target.modelled`, the range that is judged."""
    structure, inside = model.structure, model.target.modelled
    if not structure.present[~inside].any():
        return structure
    atoms = np.where(inside[:, None, None], structure.atoms, np.float32(np.nan))
    return replace(structure, atoms=atoms)


@shared
def completed(model: Model) -> Structure:
    """The `judged` residues, with any missing backbone atoms and side chains built."""
    if not judged(model).present.any():
        raise CannotScore("the model has no residue in the range that is judged")
    if is_piled_up(judged(model).ca):
        raise CannotScore("its residues lie on top of each other; check the coordinates are in Å")
    return complete(judged(model))


@shared
def built_share(model: Model) -> float:
    """The share of the `completed` structure's atoms that the model did not supply, on 0-1."""
    if completed(model) is judged(model):
        return 0.0
    return int(missing_atoms(judged(model)).sum()) / len(neighbours(model).points)


@shared
def coverage(model: Model) -> float:
    """The share of the judged range that the model has, on 0-1."""
    return float(judged(model).present.sum() / model.target.modelled.sum())


@shared
def neighbours(model: Model) -> Neighbours:
    """The heavy atoms, the residue pairs within 15.5 Å and the atom pairs within 6.6 Å."""
    return find_neighbours(completed(model).atoms)


@shared
def secondary_structure(model: Model) -> Dssp:
    """DSSP's states, backbone hydrogen bonds and bridges."""
    return assign_secondary_structure(completed(model))


@shared
def atom_areas(model: Model) -> np.ndarray:
    """Each atom's accessible area in Å², shape (L, 15); 0 where there is no atom."""
    return accessible_areas(neighbours(model))


@shared
def areas(model: Model) -> np.ndarray:
    """Each residue's accessible area in Å²; NaN where it is missing."""
    return np.where(judged(model).present, atom_areas(model).sum(axis=1), np.nan)


@shared
def relative_areas(model: Model) -> np.ndarray:
    """`areas` over the largest for each residue type, on 0-1. Under 0.25 is buried."""
    return relative_accessibility(areas(model), model.target.sequence)


@shared
def torsions(model: Model) -> np.ndarray:
    """Phi, psi and omega in radians, shape (L, 3); NaN at ends, gaps and breaks."""
    return backbone_torsions(completed(model).atoms)


@shared
def cb(model: Model) -> np.ndarray:
    """CB positions, shape (L, 3). Glycine has one where alanine would."""
    atoms = completed(model).atoms
    return np.where(np.isnan(atoms[:, CB]), ideal_cb(atoms), atoms[:, CB])


@shared
def cb_pairs(model: Model) -> NearPairs:
    """The pairs of residues whose `cb` are within 15 Å. Filter it for contacts."""
    return pairs_within(cb(model), 15.0)


@shared
def ca_distances(model: Model) -> np.ndarray:
    """Distances between CA atoms, shape (L, L); NaN where a residue is missing."""
    return distance_matrix(judged(model).ca)
