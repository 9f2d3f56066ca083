"""The classes that the heads predict, and the class that a structure is observed in."""

import numpy as np

from foldgauge_schemas.residues import CA, CB

DISTANCE_EDGES = np.array([5.5, 7, 8, 10, 12, 14.5, 17.5, 21, 26], dtype=np.float32)
DISTANCE_CLASSES = len(DISTANCE_EDGES) + 1
DISTANCE_CENTRES = np.array([4.9, 6.2, 7.5, 9.1, 11, 13.2, 16, 19.2, 23.4, 32], dtype=np.float32)
EXPOSURE_EDGES = np.array([0.03, 0.12, 0.25, 0.37, 0.5, 0.62, 0.75])
EXPOSURE_CLASSES = len(EXPOSURE_EDGES) + 1
EXPOSURE_CENTRES = np.array([0.01, 0.07, 0.18, 0.31, 0.43, 0.56, 0.68, 0.87], dtype=np.float32)
BURIED_CLASSES = 3
"""The first three exposure classes lie under 25%."""
TORSION_STEPS = 12
TORSION_CLASSES = TORSION_STEPS**2


def beta_positions(atoms: np.ndarray) -> np.ndarray:
    """Return each residue's CB, or its CA where it has none; shape (n, 3)."""
    return np.where(np.isnan(atoms[:, CB]), atoms[:, CA], atoms[:, CB])


def nearer_than(distogram: np.ndarray, edge: float) -> np.ndarray:
    """Return the probability of a distance under one of `DISTANCE_EDGES`."""
    nearer: np.ndarray = distogram @ (edge > DISTANCE_CENTRES).astype(np.float32)
    return nearer


def exposure_classes(relative_area: np.ndarray) -> np.ndarray:
    """Return the class of each relative accessible area; -1 for NaN."""
    classes = np.searchsorted(EXPOSURE_EDGES, relative_area, side="right")
    return np.where(np.isnan(relative_area), -1, classes)


def torsion_classes(torsions: np.ndarray) -> np.ndarray:
    """Return the 30° cell of the Ramachandran map for rows of phi, psi in radians; -1 for NaN."""
    phi, psi = np.degrees(torsions[:, :2]).T
    row, column = np.floor(np.array([phi + 195, psi + 180]) % 360 / 30) % TORSION_STEPS
    return np.asarray(np.nan_to_num(row * TORSION_STEPS + column, nan=-1), dtype=np.int64)


def exposure_shares(relative_area: np.ndarray) -> np.ndarray:
    """Share each area between the two nearest classes, shape (n, 8); all 0 for NaN."""
    place = np.interp(relative_area, EXPOSURE_CENTRES, np.arange(EXPOSURE_CLASSES))
    return np.asarray(np.fmax(1 - np.abs(place[:, None] - np.arange(EXPOSURE_CLASSES)), 0))


def torsion_shares(torsions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the four nearest of `torsion_classes`, and each one's share; all 0 for NaN."""
    place = (np.degrees(torsions[:, :2]) + np.array([195, 180])) / 30 - 0.5
    nearest = np.floor(np.nan_to_num(place))[:, :, None] + [0, 1]
    shares = np.fmax(1 - np.abs(place[:, :, None] - nearest), 0)
    steps = nearest.astype(np.intp) % TORSION_STEPS
    cells = steps[:, 0, :, None] * TORSION_STEPS + steps[:, 1, None]
    return cells.reshape(-1, 4), (shares[:, 0, :, None] * shares[:, 1, None]).reshape(-1, 4)
