"""How the protein chains of a complex pack against each other. Nothing here reads a confidence."""

from collections.abc import Mapping

import numpy as np

from foldgauge.fitted import load_weights
from foldgauge.geometry.contact_areas import contact_areas
from foldgauge.geometry.contacts import PreparedComplex
from foldgauge.geometry.frames import backbone_torsions
from foldgauge.geometry.neighbours import NearPairs, Neighbours, find_neighbours
from foldgauge.geometry.side_chains import complete
from foldgauge.geometry.surroundings import find_surroundings
from foldgauge.methods.features import atom_classes as atom
from foldgauge.methods.features import inverse_folding
from foldgauge.methods.features.physics import APOLAR, BONDING, CHARGES, LONGEST_BOND, POLAR
from foldgauge.methods.features.potentials import areas
from foldgauge.methods.features.potentials.atomic import atom_types
from foldgauge_schemas.records import Structure
from foldgauge_schemas.residues import SLOTS, residue_types

WEIGHTS_FILE = "interface_physics"
SUMS = (
    "area",
    "contact_energy",
    "solvent_energy",
    "apolar_area",
    "unbonded_area",
    "hydrogen_bonds",
    "backbone_bonds",
    "charge_energy",
    "sequence_fit",
)
_SMALL_AREA = 100.0  # Å²
_BORDER = 7.5  # Å between heavy atoms. Farther residues shape no cell of the interface.
_CHAIN_GAP = 10  # Places between two chains, so that their ends do not look bonded.


def physics_inputs(sums: np.ndarray) -> np.ndarray:
    """Put `SUMS`, shape (..., k), on a scale on which large and small interfaces compare.

    A sum of random terms grows as the root of their number, so each is taken over that of the area.
    """
    area = sums[..., :1] + _SMALL_AREA
    return np.concatenate([np.log(area), sums[..., 1:] / np.sqrt(area)], axis=-1)


def binding_odds(arrays: Mapping[str, np.ndarray], sums: np.ndarray) -> np.ndarray:
    """Return the log-odds of the DockQ that a docking decoy with these `SUMS` would have.

    No term counts for more than in the most extreme decoys that `arrays` were fitted on.
    """
    inputs = np.clip(physics_inputs(sums), *arrays["limits"])
    return np.asarray(inputs @ arrays["line"][:-1] + arrays["line"][-1])


def interface_sums(model: PreparedComplex) -> np.ndarray:
    """Return the k `SUMS` of each two chains, shape (C, C, k). They are 0 for DNA and RNA.

    Missing backbone atoms and side chains are built first.
    """
    proteins = np.where(model.nucleic[:, None, None], np.nan, model.atoms[:, :SLOTS])
    near = model.residues_within(_BORDER)
    near = near.where(~(model.nucleic[near.first] | model.nucleic[near.second]))
    if not len(near.first):
        return np.zeros((len(model.starts), len(model.starts), len(SUMS)))
    sequence = "".join("X" if letter.islower() else letter for letter in model.structure.sequence)
    whole = complete(Structure(sequence, proteins))
    border = np.union1d(near.first, near.second)
    atoms = find_neighbours(whole.atoms[border])
    letters = "".join(sequence[row] for row in border)
    sums = _atom_sums(model, border, letters, atoms)
    sums["sequence_fit"] = _sequence_fit(model, whole)
    return np.stack([sums[name][:-1, :-1] for name in SUMS], axis=-1)


def _atom_sums(
    model: PreparedComplex, border: np.ndarray, letters: str, atoms: Neighbours
) -> dict[str, np.ndarray]:
    rows = border[atoms.residues]
    chains, types = model.chain_of[rows], atom_types(letters, atoms)
    classes = atom.ATOM_CLASSES[residue_types(letters)[atoms.residues], atoms.slots]
    tables, cells = load_weights(areas.WEIGHTS_FILE), contact_areas(atoms)

    def between_chains(pairs: NearPairs, **terms: np.ndarray) -> dict[str, np.ndarray]:
        residues = NearPairs(rows[pairs.first], rows[pairs.second], pairs.distances)
        return {name: model.by_interface(residues, values) for name, values in terms.items()}

    close = atoms.atom_pairs.where(atoms.atom_pairs.distances < 6)
    kinds = classes[close.first], classes[close.second]
    bonds = BONDING[kinds] & (close.distances < LONGEST_BOND)
    bonds &= rows[close.second] - rows[close.first] > 1
    unbonded = POLAR[classes] * areas.burial(cells)
    unbonded[close.first[bonds]] = unbonded[close.second[bonds]] = 0

    across = chains[close.first] != chains[close.second]
    close, bonds, kinds = close.where(across), bonds[across], (kinds[0][across], kinds[1][across])
    sums = between_chains(
        close,
        hydrogen_bonds=bonds,
        backbone_bonds=bonds & (np.maximum(*kinds) <= atom.ALPHA),
        charge_energy=CHARGES[kinds[0]] * CHARGES[kinds[1]] / np.maximum(close.distances, 3),
    )

    faces = NearPairs(cells.first, cells.second, cells.areas)
    faces = faces.where(chains[faces.first] != chains[faces.second])
    a, b, area = faces.first, faces.second, faces.distances
    return sums | between_chains(
        faces,
        area=area,
        contact_energy=area * tables["contacts"][1, types[a], types[b]],
        solvent_energy=-area * (tables["solvent"][types[a]] + tables["solvent"][types[b]]),
        apolar_area=area * (APOLAR[classes[a]] & APOLAR[classes[b]]),
        unbonded_area=area * (unbonded[a] + unbonded[b]) / 2,
    )


def _sequence_fit(model: PreparedComplex, whole: Structure) -> np.ndarray:
    """Return how much better the backbones explain the sequence together than apart, in nats."""
    rows = np.flatnonzero(whole.present)
    chains, types = model.chain_of[rows], residue_types(whole.sequence)[rows]
    torsions, places = backbone_torsions(whole.atoms)[rows], rows + _CHAIN_GAP * chains

    def odds(members: np.ndarray) -> np.ndarray:
        around = find_surroundings(whole.atoms[rows[members]], places[members])
        backbone = inverse_folding.Backbone.of(around, torsions[members], types[members])
        chances = inverse_folding.guess(backbone).types
        return np.asarray(np.log(chances[np.arange(len(members)), types[members]]))

    gains = np.zeros(len(whole.atoms))
    apart = [odds(np.flatnonzero(chains == chain)) for chain in np.unique(chains)]
    gains[rows] = np.clip(odds(np.arange(len(rows))) - np.concatenate(apart), -3, 3)

    # A residue's gain is shared among the chains that it faces.
    contacts = model.cb_contacts
    weights = model.cb_weights * ~(model.nucleic[contacts.first] | model.nucleic[contacts.second])
    totals = np.bincount(
        np.r_[contacts.first, contacts.second], np.r_[weights, weights], len(gains)
    )
    shares = gains / np.maximum(totals, 1e-9)
    return model.by_interface(
        contacts, weights * (shares[contacts.first] + shares[contacts.second])
    )
