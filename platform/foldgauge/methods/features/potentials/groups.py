"""Potentials on the orientation of rigid groups: OPUS-PSP's blocks and RWplus's side chains."""

import functools
from dataclasses import dataclass

import numpy as np

from foldgauge.fitted import load_weights
from foldgauge.geometry.frames import local_frames
from foldgauge.geometry.jit import fast_kernel
from foldgauge.geometry.neighbours import Neighbours, pairs_within
from foldgauge.methods.features.potentials.orientation import STEP, Contacts, orientations
from foldgauge_schemas.records import Structure
from foldgauge_schemas.residues import ATOM_NAMES, LETTERS, SLOTS, residue_types

AMINE, CARBONYL, STEM, TIP = range(4)  # the places that a residue has for blocks
PLACES, BACKBONE_BLOCKS, BACKBONE_ATOMS = 4, 2, 4
# Each block's place, and its atoms in the residues that have it. The first three set its frame;
# one in brackets belongs to another block.
BLOCKS: dict[str, tuple[int, dict[str, str]]] = {
    "backbone N-CA": (AMINE, {LETTERS: "N CA (C)"}),
    "backbone C=O": (CARBONYL, {LETTERS: "O C (CA)"}),
    "stem": (STEM, {"RKEQM": "CG CB (CA)"}),
    "methyl": (TIP, {"A": "CB (CA) (N)"}),
    "hydroxyl": (TIP, {"S": "OG CB (CA)"}),
    "thiol": (TIP, {"C": "SG CB (CA)"}),
    "threonine": (TIP, {"T": "CB OG1 CG2"}),
    "valine": (TIP, {"V": "CB CG1 CG2"}),
    "leucine": (TIP, {"L": "CG CB CD1 CD2"}),
    "isoleucine": (TIP, {"I": "CG1 CB CG2 CD1"}),
    "thioether": (TIP, {"M": "SD CE (CG)"}),
    "pyrrolidine": (TIP, {"P": "CG CB CD"}),
    "phenyl": (TIP, {"F": "CZ CG CD1 CD2 CE1 CE2 CB"}),
    "phenol": (TIP, {"Y": "CZ CG CD1 CD2 CE1 CE2 OH CB"}),
    "indole": (TIP, {"W": "CE2 CD2 NE1 CG CD1 CE3 CZ2 CZ3 CH2 CB"}),
    "imidazole": (TIP, {"H": "NE2 CG ND1 CD2 CE1 CB"}),
    "carboxylate": (TIP, {"D": "CG CB OD1 OD2", "E": "CD (CG) OE1 OE2"}),
    "amide": (TIP, {"N": "CG CB OD1 ND2", "Q": "CD (CG) OE1 NE2"}),
    "guanidinium": (TIP, {"R": "CZ NE CD NH1 NH2"}),
    "ammonium": (TIP, {"K": "NZ CE CD"}),
}
BLOCK_CONTACT, SIDE_CHAIN_CONTACT = 5.0, 10.0  # Å
POLAR_RADIUS, CARBON_RADIUS, DISULFIDE_RADIUS = 1.3, 1.75, 1.0
HIGHEST_REPULSION = 50.0  # well depths, for one pair of atoms
# Chosen on decoys of the validation families.
BACKBONE_WEIGHT, REPULSION_WEIGHT = 0.1, 0.02


@dataclass(frozen=True, eq=False)
class _Layout:
    """For each residue type: its blocks by place (-1 for none), their frames' slots, and each
    slot's place and radius."""

    blocks: np.ndarray
    frame_slots: np.ndarray
    places: np.ndarray
    radii: np.ndarray


@functools.cache
def _layout() -> _Layout:
    blocks = np.full((len(LETTERS), PLACES), -1)
    # A place with no block, such as glycine's tip, takes the frame of the backbone.
    frame_slots = np.tile([1, 2, 0], (len(LETTERS), PLACES, 1))
    places = np.full((len(LETTERS), SLOTS), CARBONYL)
    for block, (place, members) in enumerate(BLOCKS.values()):
        for letters, atoms in members.items():
            for t in residue_types(letters):
                slots = [ATOM_NAMES[t].index(atom.strip("()")) for atom in atoms.split()]
                blocks[t, place], frame_slots[t, place] = block, slots[:3]
                places[t, [ATOM_NAMES[t].index(a) for a in atoms.split() if a.isalnum()]] = place
    names = np.array(ATOM_NAMES)
    radii = np.where(np.isin(names.astype("U1"), ["N", "O"]), POLAR_RADIUS, CARBON_RADIUS)
    return _Layout(blocks, frame_slots, places, np.where(names == "SG", DISULFIDE_RADIUS, radii))


def block_types(sequence: str) -> np.ndarray:
    """Return the block in each place of each residue, shape (L, 4); -1 for none."""
    return np.asarray(_layout().blocks[residue_types(sequence)])


def block_contacts(structure: Structure, neighbours: Neighbours) -> tuple[Contacts, np.ndarray]:
    """Return the blocks that touch, by their types and orientation, and each residue's repulsion.

    Neighbours in the sequence, and pairs of two backbone blocks, are left out.
    """
    layout, types = _layout(), residue_types(structure.sequence)
    near = neighbours.touching_residues
    near = near.where((near.distances < BLOCK_CONTACT) & (near.second - near.first > 1))
    kinds = types.take(neighbours.residues) * SLOTS + neighbours.slots
    repulsion = np.zeros(len(types))
    first, second = _touching_blocks(
        neighbours.points, neighbours.starts, layout.places.take(kinds), layout.radii.take(kinds),
        near.first, near.second, repulsion,
    )  # fmt: skip
    corners, blocks = _corners(structure, layout.frame_slots[types]), layout.blocks[types]
    cells = orientations(corners[0], local_frames(*corners), first, second)
    kinds_met = blocks.take(first), blocks.take(second)
    return Contacts(first // PLACES, second // PLACES, (*kinds_met, *cells)), repulsion


def side_chain_contacts(structure: Structure) -> Contacts:
    """Return the side chains within 10 Å, by their two residue types and their orientation."""
    types = residue_types(structure.sequence)
    corners = _corners(structure, _layout().frame_slots[types, TIP])
    pairs = pairs_within(corners[0], SIDE_CHAIN_CONTACT)
    pairs = pairs.where(pairs.second - pairs.first > 1)
    cells = orientations(corners[0], local_frames(*corners), pairs.first, pairs.second)
    return Contacts(pairs.first, pairs.second, (types[pairs.first], types[pairs.second], *cells))


def packing_energies(structure: Structure, neighbours: Neighbours) -> np.ndarray:
    """Return OPUS-PSP for each residue: the blocks' orientations plus Lennard-Jones repulsion."""
    contacts, repulsion = block_contacts(structure, neighbours)
    with_backbone = np.minimum(*contacts.cells[:2]) < BACKBONE_BLOCKS
    weights = np.where(with_backbone, BACKBONE_WEIGHT * STEP, STEP)
    table = load_weights("contact_potentials")["blocks"]
    return np.asarray(
        contacts.energies(table, len(repulsion), weights) + REPULSION_WEIGHT * repulsion
    )


def side_chain_energies(structure: Structure) -> np.ndarray:
    """Return RWplus's orientation term for each residue, before its weight."""
    table = load_weights("contact_potentials")["side_chains"]
    return side_chain_contacts(structure).energies(table, len(structure.sequence), STEP)


def _corners(structure: Structure, slots: np.ndarray) -> np.ndarray:
    """Return the atoms that set the frames, shape (3, n, 3), given each residue's slots."""
    rows = slots.reshape(len(slots), -1) + SLOTS * np.arange(len(slots))[:, None]
    return np.asarray(structure.atoms.reshape(-1, 3).take(rows.reshape(-1, 3).T, axis=0))


@fast_kernel
def _touching_blocks(
    points: np.ndarray,
    starts: np.ndarray,
    places: np.ndarray,
    radii: np.ndarray,
    first: np.ndarray,
    second: np.ndarray,
    repulsion: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    room, count = len(first) * PLACES * PLACES, 0
    ours, theirs = np.empty(room, np.uint32), np.empty(room, np.uint32)
    for pair in range(len(first)):
        i, j = first[pair], second[pair]
        touching = 0  # a bit for each pair of places
        for a in range(np.uint64(starts[i]), np.uint64(starts[i + 1])):
            x, y, z = points[a, 0], points[a, 1], points[a, 2]
            skipped = BACKBONE_ATOMS if places[a] < STEM else 0
            for b in range(np.uint64(starts[j] + skipped), np.uint64(starts[j + 1])):
                dx, dy, dz = points[b, 0] - x, points[b, 1] - y, points[b, 2] - z
                squared = dx * dx + dy * dy + dz * dz
                touching |= (squared < BLOCK_CONTACT * BLOCK_CONTACT) << (
                    places[a] * PLACES + places[b]
                )
                least = (radii[a] + radii[b]) * (radii[a] + radii[b])
                if squared < least:
                    ratio = least / (squared + 1e-3)
                    excess = ratio * ratio * ratio - 1
                    repulsion[i] += min(excess * excess, HIGHEST_REPULSION) / 2
                    repulsion[j] += min(excess * excess, HIGHEST_REPULSION) / 2
        for bit in range(PLACES * PLACES if touching else 0):
            ours[count], theirs[count] = i * PLACES + bit // PLACES, j * PLACES + bit % PLACES
            count += (touching >> bit) & 1 & (bit // PLACES >= STEM or bit % PLACES >= STEM)
    return ours[:count], theirs[:count]
