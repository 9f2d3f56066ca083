"""Side-chain packing, in the role of SCWRL.

Each residue in turn takes the rotamer that is likeliest for its phi and psi and its present
surroundings, until none changes. Clashes between side chains count little at first, so that the
order of the residues does not decide the outcome.
"""

import functools

import numpy as np

from foldgauge.fitted import load_weights
from foldgauge.geometry.backbone import complete_backbone
from foldgauge.geometry.frames import lengths, residue_frames
from foldgauge.geometry.jit import fast_kernel
from foldgauge.geometry.neighbours import is_piled_up, pairs_within
from foldgauge.geometry.rotamers import SIDE_CHAIN, atom_classes, rotamer_library, torsion_cells
from foldgauge_schemas.records import Structure
from foldgauge_schemas.residues import CA, CB, EXPECTED_ATOMS, SLOTS, residue_types

# Contact energies are tabulated by squared distance; the last bin, from 5.2 Å, is zero.
CONTACT_BINS, CONTACT_BIN_WIDTH = 19, 1.5
CONTACT_REACH = float(np.sqrt((CONTACT_BINS - 1) * CONTACT_BIN_WIDTH))
SWEEP_STRENGTHS = (0.4, 0.7, 1.0, 1.0)
MOST_GAIN_PER_ATOM = 1.5
BACKBONE_REACH = 3.0  # Å from CB
FARTHEST_FROM_CA = np.array([4.0] * (CB + 1) + [10.0] * 9 + [4.0])  # Å, for each slot


def repack(structure: Structure) -> Structure:
    """Return the structure with every side chain built anew on its backbone.

    Missing backbone atoms are built first, so a CA trace is enough.
    """
    return _built(structure, structure.present, packed=True)


def complete(structure: Structure) -> Structure:
    """Return the structure with no atom missing from its residues.

    Only side chains that have `missing_atoms` are built. A complete structure is returned as it is.
    """
    lacking = missing_atoms(structure)
    if not lacking.any():
        return structure
    return _built(structure, np.asarray(lacking[:, SIDE_CHAIN].any(axis=1)), packed=True)


def place_side_chains(structure: Structure) -> Structure:
    """Return the structure with each residue's likeliest rotamer, whatever it runs into."""
    return _built(structure, structure.present, packed=False)


def missing_atoms(structure: Structure) -> np.ndarray:
    """Return the slots that are empty in residues that are present, shape (L, 15).

    Some programs park the atoms that they did not model, at the origin say. Those count too.
    """
    expected = EXPECTED_ATOMS[residue_types(structure.sequence)] & structure.present[:, None]
    return np.asarray(expected & ~_attached(structure))


def _attached(structure: Structure) -> np.ndarray:
    return lengths(structure.atoms - structure.atoms[:, [CA]]) < FARTHEST_FROM_CA


def _built(structure: Structure, wanted: np.ndarray, *, packed: bool) -> Structure:
    library = rotamer_library()
    given = np.where(_attached(structure)[:, :, None], structure.atoms, np.nan)
    backbone = complete_backbone(Structure(structure.sequence, given))
    atoms = np.array(backbone.atoms, dtype=np.float32, order="C")
    types, frames = residue_types(structure.sequence), residue_frames(atoms)
    first, counts = library.starts[types], np.diff(library.starts)[types]
    options = first[:, None] + np.minimum(np.arange(counts.max()), counts[:, None] - 1)
    costs = library.costs[torsion_cells(atoms)[:, None], options]
    chosen = first + costs.argmin(axis=1)
    atoms[wanted, SIDE_CHAIN] = (atoms[:, [CA]] + library.atoms[chosen] @ frames)[wanted]

    if packed and not is_piled_up(structure.ca):
        centres = np.where(np.isnan(atoms[:, CB]), atoms[:, CA], atoms[:, CB])
        reaches = library.reaches[types]
        partner_starts, partners = _partners(centres, np.maximum(reaches, BACKBONE_REACH))
        movable = np.flatnonzero(wanted & (counts > 1))
        stale = np.ones(len(atoms), dtype=np.bool_)
        for sweep, strength in enumerate(SWEEP_STRENGTHS):
            stale |= strength != SWEEP_STRENGTHS[sweep - 1]
            _sweep(
                atoms, frames, atom_classes()[types], reaches + CONTACT_REACH,
                partner_starts, partners, library.atoms, first, counts, costs,
                _contact_energies(strength), movable, chosen, stale,
            )  # fmt: skip
    return Structure(structure.sequence, atoms)


def _partners(centres: np.ndarray, reaches: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the residues that each can touch, as offsets into one list."""
    near = pairs_within(centres, CONTACT_REACH - 1, reaches)
    owners = np.concatenate([near.first, near.second])
    order = np.argsort(owners, kind="stable")
    starts = np.searchsorted(owners[order], np.arange(len(centres) + 1))
    return starts, np.concatenate([near.second, near.first])[order]


@functools.cache
def _contact_energies(strength: float) -> np.ndarray:
    """One row for each class of a rotamer's atom: by backbone or not, other class and distance."""
    table = load_weights("packing")["contact_energies"]
    softened = np.where(table > 0, table * np.float32(strength**2), table)
    return np.concatenate([table, softened], axis=1).reshape(len(table), -1)


@fast_kernel
def _sweep(
    atoms: np.ndarray,
    frames: np.ndarray,
    classes: np.ndarray,
    reaches: np.ndarray,
    partner_starts: np.ndarray,
    partners: np.ndarray,
    rotamers: np.ndarray,
    first: np.ndarray,
    counts: np.ndarray,
    costs: np.ndarray,
    energies: np.ndarray,
    movable: np.ndarray,
    chosen: np.ndarray,
    stale: np.ndarray,
) -> None:
    """Give each stale movable residue its best rotamer, and make its partners stale if it moved."""
    room = len(atoms) * SLOTS
    around = np.empty((3, room), np.float32)
    columns, cells = np.empty(room, np.int32), np.empty(room, np.uint32)
    for i in movable:
        if not stale[i]:
            continue
        stale[i] = False
        frame, size = frames[i], 0
        for k in range(partner_starts[i], partner_starts[i + 1]):
            j = partners[k]
            for slot in range(SLOTS):
                x = atoms[j, slot, 0] - atoms[i, CB, 0]
                y = atoms[j, slot, 1] - atoms[i, CB, 1]
                z = atoms[j, slot, 2] - atoms[i, CB, 2]
                if x * x + y * y + z * z < reaches[i] * reaches[i]:
                    for axis in range(3):
                        turned = frame[axis, 0] * x + frame[axis, 1] * y + frame[axis, 2] * z
                        around[axis, size] = turned + rotamers[first[i], 0, axis]
                    columns[size] = (classes[j, slot] + (slot > CB) * len(energies)) * CONTACT_BINS
                    size += 1

        length = 1
        while length < rotamers.shape[1] and not np.isnan(rotamers[first[i], length, 0]):
            length += 1
        best, lowest = chosen[i], np.inf
        for step in range(counts[i]):
            # The present rotamer goes first: it sets a low bar, which cuts most others short.
            option = (chosen[i] - first[i] + step) % counts[i]
            rotamer, energy = first[i] + option, float(costs[i, option])
            for atom in range(1, length):
                if energy - MOST_GAIN_PER_ATOM * (length - atom + 1) > lowest:
                    break
                x, y, z = (
                    rotamers[rotamer, atom, 0],
                    rotamers[rotamer, atom, 1],
                    rotamers[rotamer, atom, 2],
                )
                for k in range(size):
                    dx, dy, dz = around[0, k] - x, around[1, k] - y, around[2, k] - z
                    scaled = (dx * dx + dy * dy + dz * dz) * np.float32(1 / CONTACT_BIN_WIDTH)
                    cells[k] = columns[k] + min(np.int32(scaled), np.int32(CONTACT_BINS - 1))
                row, total = np.uint32(classes[i, CB + atom]), np.float32(0)
                for k in range(size):
                    total += energies[row, cells[k]]
                energy += float(total)
            if energy < lowest:
                best, lowest = rotamer, energy

        if best != chosen[i]:
            chosen[i] = best
            for atom in range(1, length):
                for axis in range(3):
                    position = atoms[i, CA, axis]
                    for k in range(3):
                        position += rotamers[best, atom, k] * frame[k, axis]
                    atoms[i, CB + atom, axis] = position
            for k in range(partner_starts[i], partner_starts[i + 1]):
                stale[partners[k]] = True
