"""Building a backbone: from torsions, or from a CA trace."""

import numpy as np

from foldgauge.fitted import load_weights
from foldgauge.geometry.frames import (
    angles_between,
    dihedrals,
    lengths,
    local_frames,
    peptide_bonds,
    residue_frames,
)
from foldgauge.geometry.jit import kernel
from foldgauge_schemas.records import Structure
from foldgauge_schemas.residues import CA, SLOTS, C, N, O

# Engh and Huber (1991): the bonds that leave N, CA and C, and the angles at those atoms.
BONDS = np.array([1.458, 1.525, 1.329])
ANGLES = np.radians([121.7, 111.2, 116.2])
CARBONYL_BOND, CARBONYL_ANGLE = 1.231, np.radians(120.8)
CB_IN_RESIDUE_FRAME = np.array([-0.531, -0.772, -1.206], dtype=np.float32)

CA_STEP, LONGEST_CA_STEP = 3.8, 4.6
# C, O and the next N of a trans peptide: along the line between its CA atoms, and off it.
PEPTIDE = np.array([[1.43, 0.53], [1.63, 1.745], [2.39, -0.39]], dtype=np.float32)
TRACE_ANGLE_EDGES = np.radians([88, 94, 100, 108, 116, 124, 132, 142])
TRACE_TORSION_BINS = 36
TRACE_SHAPES = (len(TRACE_ANGLE_EDGES) + 1, len(TRACE_ANGLE_EDGES) + 1, TRACE_TORSION_BINS)


def chain_from_torsions(torsions: np.ndarray) -> np.ndarray:
    """Return N, CA, C and O with ideal bonds and angles, shape (L, 15, 3); the rest is NaN.

    `torsions` is phi, psi and omega in radians, shape (L, 3). NaN is taken as 180°.
    """
    twists = np.nan_to_num(torsions, nan=np.pi).astype(np.float64).ravel()
    bends = np.pi - np.tile(np.roll(ANGLES, -1), len(torsions))
    atoms = np.full((len(torsions), SLOTS, 3), np.nan, dtype=np.float32)
    atoms[:, :O] = _walk(np.tile(BONDS, len(torsions)), twists, bends).reshape(-1, 3, 3)
    atoms[:, O] = carbonyl_oxygens(atoms)
    return atoms


def carbonyl_oxygens(atoms: np.ndarray) -> np.ndarray:
    """Return where O belongs, shape (L, 3): opposite the next N, or else the residue's own."""
    opposite = atoms[:, N].copy()
    bonded = np.flatnonzero(peptide_bonds(atoms))
    opposite[bonded] = atoms[bonded + 1, N]
    local = CARBONYL_BOND * np.array([np.cos(CARBONYL_ANGLE), -np.sin(CARBONYL_ANGLE), 0])
    return np.asarray(atoms[:, C] + local @ local_frames(atoms[:, C], atoms[:, CA], opposite))


def ideal_cb(atoms: np.ndarray) -> np.ndarray:
    """Return where CB belongs, glycine's included, shape (L, 3)."""
    return np.asarray(atoms[:, CA] + CB_IN_RESIDUE_FRAME @ residue_frames(atoms))


def backbone_from_trace(structure: Structure) -> Structure:
    """Return the structure's CA atoms with N, C and O built anew, and no side chains.

    Each peptide is turned about its CA-CA line as is usual in crystal structures for that shape
    of four consecutive CA atoms.
    """
    atoms = np.full_like(structure.atoms, np.nan)
    present = np.flatnonzero(structure.present)
    if not len(present):
        return Structure(structure.sequence, atoms)
    ca = structure.ca[present]
    breaks = (np.diff(present) > 1) | (lengths(np.diff(ca, axis=0)) > LONGEST_CA_STEP)
    trace = np.concatenate(
        [_lengthened(piece) for piece in np.split(ca, np.flatnonzero(breaks) + 1)]
    )
    rows = np.arange(len(ca)) + 2 + 4 * np.concatenate([[0], np.cumsum(breaks)])

    turns = load_weights("peptides")["turns"][trace_shapes(trace)]
    peptides = flat_peptides(trace[1:-2], trace[2:-1], trace[:-3], turns)
    atoms[present, CA] = ca
    atoms[present, C : O + 1] = peptides[rows - 1, :2]
    atoms[present, N] = peptides[rows - 2, 2]
    return Structure(structure.sequence, atoms)


def flat_peptides(
    ca: np.ndarray, next_ca: np.ndarray, beside: np.ndarray, turns: np.ndarray
) -> np.ndarray:
    """Return C, O and the next N of n trans peptides, shape (n, 3, 3).

    Each O is turned by `turns` radians about the CA-CA line, away from the point `beside`.
    """
    steps = lengths(next_ca - ca) / CA_STEP
    local = np.stack([steps, np.cos(turns), np.sin(turns)], axis=1)[:, None] * PEPTIDE[:, [0, 1, 1]]
    return np.asarray(ca[:, None] + local @ local_frames(ca, next_ca, beside))


def complete_backbone(structure: Structure) -> Structure:
    """Return the structure with any missing N, C and O built. No atom moves."""
    lacking = np.isnan(structure.atoms[:, : O + 1, 0]) & structure.present[:, None]
    if not lacking.any():
        return structure
    atoms = structure.atoms.copy()
    atoms[:, : O + 1][lacking] = backbone_from_trace(structure).atoms[:, : O + 1][lacking]
    atoms[lacking[:, O], O] = carbonyl_oxygens(atoms)[lacking[:, O]]
    return Structure(structure.sequence, atoms)


def trace_shapes(ca: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the cell of `TRACE_SHAPES` for each four points in a row: two angles, a torsion."""
    angles = angles_between(ca[:-2] - ca[1:-1], ca[2:] - ca[1:-1])
    bends = np.searchsorted(TRACE_ANGLE_EDGES, angles)
    turns = dihedrals(ca[:-3], ca[1:-2], ca[2:-1], ca[3:]) / (2 * np.pi)
    return (
        bends[:-1],
        bends[1:],
        np.rint(turns * TRACE_TORSION_BINS).astype(int) % TRACE_TORSION_BINS,
    )


def _lengthened(ca: np.ndarray) -> np.ndarray:
    """Add two points at each end, which carry the chain on as a zigzag."""
    zigzag = np.array([[3.3, 1.9, 0], [3.3, -1.9, 0]], dtype=np.float32)
    steps = np.diff(ca, axis=0) if len(ca) > 2 else zigzag
    before = ca[0] - np.cumsum(steps[1::-1], axis=0)
    return np.concatenate([before[::-1], ca, ca[-1] + np.cumsum(steps[-2:], axis=0)])


@kernel
def _walk(bonds: np.ndarray, twists: np.ndarray, bends: np.ndarray) -> np.ndarray:
    """From each point: roll about the heading, go one bond ahead, and turn."""
    points = np.empty((len(bonds), 3), np.float32)
    for axis in range(3):
        position, ahead, side, up = 0.0, 1.0 * (axis == 0), 1.0 * (axis == 1), 1.0 * (axis == 2)
        for i in range(len(bonds)):
            points[i, axis] = position
            position += bonds[i] * ahead
            cosine, sine = np.cos(twists[i]), np.sin(twists[i])
            side, up = cosine * side + sine * up, cosine * up - sine * side
            cosine, sine = np.cos(bends[i]), np.sin(bends[i])
            ahead, side = cosine * ahead + sine * side, cosine * side - sine * ahead
    return points
