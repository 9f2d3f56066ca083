"""From a draft to a full-atom decoy: sound bonds, no gross overlap, and a compact shape."""

import functools

import numpy as np

from foldgauge.geometry.backbone import carbonyl_oxygens, chain_from_torsions, flat_peptides
from foldgauge.geometry.frames import lengths
from foldgauge.geometry.neighbours import pairs_within
from foldgauge.geometry.restraints import Restraints, joined, restrain, satisfy, separations
from foldgauge.geometry.side_chains import place_side_chains
from foldgauge_schemas.records import Structure
from foldgauge_schemas.residues import ATOM_NAMES, CA, CB, SLOTS, C, N, O, residue_types
from training.drafts import Draft

CENTRE, BEADS = 5, 6  # a side chain beyond CB is one bead
BEAD_RADII = np.array([1.4, 2.05, 1.75, 1.35, 1.95, 2.1])
WITHIN_RESIDUE = [
    (N, CA), (CA, C), (C, O), (N, C), (CA, O),
    (CA, CB), (N, CB), (C, CB), (CB, CENTRE), (CA, CENTRE),
]  # fmt: skip
ACROSS_PEPTIDE = [(a, b) for a in (CA, C, O) for b in (N, CA)]
# Pairs (bead, residues ahead, bead) whose distance sets phi, psi and the local fold.
LOCAL_SHAPE = [(C, 1, C), (C, 1, CB), (N, 1, N), (CB, 1, N), (O, 1, O), (CA, 2, CA), (CA, 3, CA)]
HYDROGEN_BOND, LONGEST_CIS = 3.4, 3.2
ROUNDS, SWEEPS = 5, 11
ATOM_RADII = np.array([[1.35 if name[:1] in "NO" else 1.72 for name in row] for row in ATOM_NAMES])


def radius_of_gyration(ca: np.ndarray) -> float:
    """Return the root mean square distance of points from their centre."""
    return float(np.sqrt(ca.var(axis=0).sum()))


def relax_backbone(draft: Draft, sequence: str, shifts: np.ndarray, radius: float) -> Structure:
    """Move each residue by `shifts` (L, 3), then mend the chain and draw it in towards `radius`.

    Each piece of the draft keeps its torsions and hydrogen bonds as far as it can.
    """
    atoms = np.full((len(sequence), SLOTS, 3), np.nan, dtype=np.float32)
    atoms[:, : O + 1] = draft.backbone
    placed = place_side_chains(Structure(sequence, atoms)).atoms
    outer = placed[:, CB + 1 :]
    with np.errstate(invalid="ignore"):
        centres = np.nansum(outer, axis=1) / np.isfinite(outer).sum(axis=1)
    beads = np.concatenate([placed[:, : CB + 1], centres[:, None]], axis=1)
    kept = _kept_geometry(beads, draft.pieces)
    points = (beads + shifts[:, None]).reshape(-1, 3)
    radii = np.tile(BEAD_RADII, len(sequence))
    for step in range(ROUNDS):
        if step < ROUNDS - 2:
            ca = points[CA::BEADS]
            shrinkage = np.clip(1 - radius / radius_of_gyration(ca), 0, 0.05)
            points = points - np.repeat(shrinkage * (ca - ca.mean(axis=0)), BEADS, axis=0)
        near = pairs_within(points, 0.9, radii)
        near = near.where(near.second // BEADS - near.first // BEADS > 1)
        apart = restrain(near.first, near.second, radii[near.first] + radii[near.second], np.inf)
        points = _flattened(satisfy(points, joined(apart, kept), SWEEPS))
    for _ in range(3):
        points = satisfy(_flattened(points), kept, 2)
    relaxed = np.full_like(atoms, np.nan)
    relaxed[:, : O + 1] = points.reshape(-1, BEADS, 3)[:, : O + 1]
    relaxed[:, O] = carbonyl_oxygens(relaxed)
    return Structure(sequence, relaxed)


def relieve_clashes(structure: Structure, sweeps: int) -> Structure:
    """Push overlapping atoms apart, keeping bonds, angles, rings and peptide planes."""
    filled = ~np.isnan(structure.atoms[:, :, 0])
    residues, slots = np.nonzero(filled)
    points, radii = structure.atoms[filled], ATOM_RADII[residue_types(structure.sequence)][filled]
    near = pairs_within(points, 4.1)
    ahead = residues[near.second] - residues[near.first]
    first, second = slots[near.first], slots[near.second]
    proline = np.array([letter == "P" for letter in structure.sequence])[residues[near.second]]
    peptide = (ahead == 1) & (first <= O) & ((second <= CA) | proline)
    held = near.where(((ahead == 0) & (near.distances < 2.9)) | peptide)
    loose = near.where((ahead > 0) & ~peptide & ((ahead > 1) | (first > CB) | (second > CB)))
    restraints = joined(
        restrain(loose.first, loose.second, radii[loose.first] + radii[loose.second], np.inf),
        restrain(held.first, held.second, held.distances - 0.02, held.distances + 0.02),
    )
    atoms = structure.atoms.copy()
    atoms[filled] = satisfy(points, restraints, sweeps)
    return Structure(structure.sequence, atoms)


def _flattened(points: np.ndarray) -> np.ndarray:
    """Make the trans peptides planar, which distances alone do only slowly."""
    beads = points.reshape(-1, BEADS, 3).copy()
    rows = np.flatnonzero(lengths(np.diff(beads[:, CA], axis=0)) > LONGEST_CIS)
    ca = beads[rows, CA]
    beside = ca + beads[rows, O] - beads[rows + 1, N]
    flat = flat_peptides(ca, beads[rows + 1, CA], beside, np.zeros(len(rows)))
    beads[rows, C], beads[rows, O], beads[rows + 1, N] = flat.swapaxes(0, 1)
    return beads.reshape(-1, 3)


def _kept_geometry(beads: np.ndarray, pieces: np.ndarray) -> Restraints:
    points, rows = beads.reshape(-1, 3), np.arange(len(beads))
    stretches = np.cumsum(np.diff(pieces, prepend=pieces[0]) != 0)

    def as_now(i: np.ndarray, a: int, j: np.ndarray, b: int, slack: float = 0) -> Restraints:
        distances = separations(points, i * BEADS + a, j * BEADS + b)
        return restrain(i * BEADS + a, j * BEADS + b, distances - slack, distances + slack)

    near = pairs_within(beads[:, [N, O]].reshape(-1, 3), HYDROGEN_BOND)
    ends = np.stack([near.first, near.second]).astype(np.int64)
    donors, acceptors = np.where(ends[0] % 2 == 0, ends, ends[::-1]) // 2
    bonded = (ends.sum(axis=0) % 2 == 1) & (abs(donors - acceptors) > 2)
    bonded &= pieces[donors] == pieces[acceptors]
    groups = [
        as_now(donors[bonded], a, acceptors[bonded], b, slack)
        for a, b, slack in ((CA, CA, 0.3), (CA, O, 0.2), (N, C, 0.15), (N, O, 0.1))
    ]
    for a, ahead, b in LOCAL_SHAPE:
        whole = rows[:-ahead][stretches[:-ahead] == stretches[ahead:]]
        groups.append(as_now(whole, a, whole + ahead, b, 0.05 * ahead**2))
    groups += [as_now(rows, a, rows, b) for a, b in WITHIN_RESIDUE]
    sound = np.diff(stretches) == 0
    for a, b in ACROSS_PEPTIDE:
        now, ideal = (
            lengths(beads[:-1, a] - beads[1:, b]),
            lengths(_dipeptide()[0, a] - _dipeptide()[1, b]),
        )
        cis = sound & (lengths(np.diff(beads[:, CA], axis=0)) < LONGEST_CIS)
        groups.append(
            restrain(rows[:-1] * BEADS + a, rows[1:] * BEADS + b, np.where(cis, now, ideal))
        )
    return joined(*groups)


@functools.cache
def _dipeptide() -> np.ndarray:
    return chain_from_torsions(np.full((2, 3), np.pi))
