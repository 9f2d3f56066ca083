"""Docking decoys: wrong poses that fit as snugly as a search can make them, and nearly right ones.

All of them get new side chains in the same way, so that only the pose tells them apart.
"""

from collections.abc import Iterator

import numpy as np
from scipy.ndimage import distance_transform_edt
from scipy.spatial.transform import Rotation

from foldgauge.geometry.side_chains import repack
from foldgauge_schemas.records import Structure
from foldgauge_schemas.residues import CB
from training.complexes.partners import as_complex
from training.relaxation import relieve_clashes

WRONG_POSES = 6
NEAR_SHIFTS = (0.3, 1.0, 2.5, 4.0, 6.0, 9.0)  # Å
_TRIED_POSES, _STEPS = 48, 45
_MARGIN = 9.0  # Å of grid about the receptor
# What an atom of the ligand earns, by its distance in Å from the receptor's backbone and CB.
_REWARD = (0.0, 2.2, 3.2, 4.2, 6.0, 8.0), (-30.0, -12.0, 0.0, 1.0, 1.0, 0.0)


class _Shape:
    """A grid of how well an atom would lie against the receptor."""

    def __init__(self, points: np.ndarray) -> None:
        self._corner = points.min(axis=0) - _MARGIN
        cells = np.rint(points - self._corner).astype(int)
        empty = np.ones(cells.max(axis=0) + int(_MARGIN), dtype=bool)
        empty[tuple(cells.T)] = False
        self._rewards = np.interp(distance_transform_edt(empty), *_REWARD).astype(np.float32)

    def fit(self, points: np.ndarray, turns: Rotation, places: np.ndarray) -> np.ndarray:
        """Return the reward of (n, 3) centred points in each pose."""
        moved = turns.as_matrix() @ points.T + (places - self._corner + 0.5)[:, :, None]
        cells = tuple(moved.astype(np.intp).swapaxes(0, 1))
        flat = np.ravel_multi_index(cells, self._rewards.shape, mode="clip")
        return np.asarray(self._rewards.take(flat).sum(axis=1))


def docking_decoys(native: Structure, rng: np.random.Generator) -> Iterator[Structure]:
    """Yield a pose for each of `NEAR_SHIFTS`, and then `WRONG_POSES` others."""
    receptor, ligand = native.chain(0), native.chain(1)
    fixed, moving = _core(receptor), _core(ligand)
    shape, centre = _Shape(fixed), moving.mean(axis=0)
    moving = moving - centre
    radius = float(np.sqrt(moving.var(axis=0).sum()))

    shifts = np.array(NEAR_SHIFTS)
    near = _nudged(Rotation.identity(len(shifts)), centre, shifts, radius, rng)
    *near, _ = _settled(shape, moving, *near, shifts / 3, _STEPS // 4, rng)

    turns, ways = (Rotation.random(_TRIED_POSES, rng=rng) for _ in range(2))
    directions, middle = ways.apply([1, 0, 0]), fixed.mean(axis=0)
    reach = ((fixed - middle) @ directions.T).max(axis=0)
    reach -= np.einsum("pk,pkn->pn", directions, turns.as_matrix() @ moving.T).min(axis=1)
    places = middle + directions * (reach - 3)[:, None]
    turns, places, fits = _settled(
        shape, moving, turns, places, np.full(len(places), 3.0), _STEPS, rng
    )
    best = np.argsort(-fits)[:WRONG_POSES]

    for turn, place in (*zip(*near, strict=True), *zip(turns[best], places[best], strict=True)):
        atoms = ((ligand.atoms - centre) @ turn.as_matrix().T + place).astype(np.float32)
        packed = repack(as_complex(receptor, Structure(ligand.sequence, atoms)))
        relaxed = relieve_clashes(packed, sweeps=int(rng.integers(2, 12)))
        yield Structure(native.sequence, relaxed.atoms, native.chains)


def _core(chain: Structure) -> np.ndarray:
    points = chain.atoms[:, : CB + 1].reshape(-1, 3)
    return np.asarray(points[~np.isnan(points[:, 0])])


def _nudged(
    turns: Rotation, places: np.ndarray, sizes: np.ndarray, radius: float, rng: np.random.Generator
) -> tuple[Rotation, np.ndarray]:
    """Turn and shift each pose at random, so that its atoms move by about `sizes` Å."""
    spins, steps = rng.normal(size=(2, len(sizes), 3)) * sizes[:, None] / np.sqrt(5)
    return Rotation.from_rotvec(spins / radius) * turns, places + steps


def _settled(
    shape: _Shape,
    points: np.ndarray,
    turns: Rotation,
    places: np.ndarray,
    sizes: np.ndarray,
    steps: int,
    rng: np.random.Generator,
) -> tuple[Rotation, np.ndarray, np.ndarray]:
    """Climb from each pose by random moves that shrink from `sizes` Å. Return the fits too."""
    radius, fits = float(np.sqrt(points.var(axis=0).sum())), shape.fit(points, turns, places)
    for share in np.linspace(1.5, 0.3, steps):
        new_turns, new_places = _nudged(turns, places, share * sizes, radius, rng)
        new_fits = shape.fit(points, new_turns, new_places)
        better = (new_fits > fits)[:, None]
        turns = Rotation.from_quat(np.where(better, new_turns.as_quat(), turns.as_quat()))
        places, fits = np.where(better, new_places, places), np.maximum(fits, new_fits)
    return turns, places, fits
