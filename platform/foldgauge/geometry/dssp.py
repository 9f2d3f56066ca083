"""Secondary structure by the rules of DSSP 4.

Kabsch and Sander (1983), Biopolymers 22, 2577-2637.
"""

from dataclasses import dataclass

import numpy as np

from foldgauge.geometry.frames import angles_between, backbone_torsions, lengths, peptide_bonds
from foldgauge.geometry.jit import kernel
from foldgauge.geometry.neighbours import pairs_within
from foldgauge_schemas.records import ReadOnlyArrays, Structure
from foldgauge_schemas.residues import AMINO_ACIDS, CA, C, N, O, residue_types

STATES = "HGIEBTSP-"
ALPHA, THREE_TEN, PI, LADDER, BRIDGE, TURN, BEND, POLYPROLINE, LOOP = range(len(STATES))
HELIX, STRAND, COIL, MISSING = 0, 1, 2, -1
_THREE_STATES = np.array([HELIX] * 3 + [STRAND] * 2 + [COIL] * 4 + [MISSING], dtype=np.int8)

BOND_ENERGY, LOWEST_ENERGY, COUPLING = -0.5, -9.9, 27.888  # kcal/mol
BOND_REACH = 9.0  # Å between CA atoms
LONGEST_BULGE = 5
_H = 4  # the slot given to the amide hydrogen


@dataclass(frozen=True, eq=False)
class Dssp(ReadOnlyArrays):
    """The secondary structure of L residues. Those that lack a backbone atom are `MISSING`.

    Attributes
    ----------
    states : ndarray of int8, shape (L,)
        Indices into `STATES`.
    acceptors, energies : ndarray, shape (L, 2)
        The two residues whose CO binds each NH best, and the energies in kcal/mol; -1 and 0
        where there is no bond.
    bridges : ndarray, shape (n, 3)
        The two residues of each beta bridge, and 1 if it is parallel.
    """

    states: np.ndarray
    acceptors: np.ndarray
    energies: np.ndarray
    bridges: np.ndarray

    @property
    def three_states(self) -> np.ndarray:
        """`HELIX` (H, G, I), `STRAND` (E, B), `COIL` or `MISSING`, shape (L,)."""
        return np.asarray(_THREE_STATES[self.states])

    @property
    def letters(self) -> str:
        """One letter of `STATES` a residue; a blank where it is missing."""
        return "".join((STATES + " ")[state] for state in self.states)


def assign_secondary_structure(structure: Structure) -> Dssp:
    """Return the DSSP states, backbone hydrogen bonds and bridges of a structure."""
    whole = ~np.isnan(structure.atoms[:, : O + 1, 0]).any(axis=1)
    backbone = np.where(whole[:, None, None], structure.atoms[:, : O + 1], np.float32(np.nan))
    segments = np.concatenate([[0], np.cumsum(~peptide_bonds(backbone))])
    acceptors, energies = _hydrogen_bonds(backbone, structure.sequence)
    bridges = _bridges(acceptors, segments)

    states = np.full(len(backbone), LOOP, dtype=np.int8)
    _mark_ladders(states, bridges, segments)
    _mark_helices_and_turns(states, acceptors, segments)
    _mark_bends_and_polyproline(states, backbone, segments)
    states[~whole] = MISSING
    return Dssp(states, acceptors, energies, np.array(bridges, dtype=np.int64).reshape(-1, 3))


def _hydrogen_bonds(backbone: np.ndarray, sequence: str) -> tuple[np.ndarray, np.ndarray]:
    kept = np.flatnonzero(~np.isnan(backbone[:, CA, 0]))
    carbonyls = backbone[kept[:-1], C] - backbone[kept[:-1], O]
    atoms = np.concatenate([backbone, backbone[:, [N]]], axis=1, dtype=np.float64)
    atoms[kept[1:], _H] += carbonyls / np.maximum(lengths(carbonyls), 1e-6)[:, None]
    atoms[residue_types(sequence) == AMINO_ACIDS.index("P"), _H] = np.nan

    near = pairs_within(backbone[:, CA], BOND_REACH)
    apart = near.second - near.first > 1
    acceptors = np.full((len(atoms), 2), -1)
    energies = np.full((len(atoms), 2), BOND_ENERGY)
    _keep_best_bonds(
        np.ascontiguousarray(atoms),
        np.concatenate([near.second[apart], near.first]),
        np.concatenate([near.first[apart], near.second]),
        acceptors,
        energies,
    )
    return acceptors, np.where(acceptors < 0, 0, energies)


def _bridges(acceptors: np.ndarray, segments: np.ndarray) -> list[tuple[int, int, bool]]:
    donors, choice = np.nonzero(acceptors >= 0)
    bonds = set(zip(acceptors[donors, choice].tolist(), donors.tolist(), strict=True))
    parallel: dict[tuple[int, int], bool] = {}
    for co, nh in bonds:
        if (nh, co) in bonds:
            parallel.setdefault((min(co, nh), max(co, nh)), False)
        if (nh - 2, co + 2) in bonds:
            parallel.setdefault((min(co + 1, nh - 1), max(co + 1, nh - 1)), False)
        if (nh, co + 2) in bonds:
            parallel[min(co + 1, nh), max(co + 1, nh)] = True
    inside = [False, *(segments[:-2] == segments[2:]).tolist(), False]
    return sorted(
        (i, j, kind) for (i, j), kind in parallel.items() if j >= i + 3 and inside[i] and inside[j]
    )


@dataclass
class _Ladder:
    """Bridges from (i, j) to (last_i, last_j); `step` is the way that j runs."""

    i: int
    j: int
    last_i: int
    last_j: int
    step: int

    def bulges_to(self, other: "_Ladder", segments: np.ndarray) -> bool:
        along_i, along_j = other.i - self.last_i, (other.j - self.last_j) * self.step
        return bool(
            other.step == self.step
            and 1 <= along_i <= LONGEST_BULGE
            and 0 <= along_j <= LONGEST_BULGE
            and min(along_i, along_j) < 3
            and segments[self.i] == segments[other.last_i]
            and segments[self.j] == segments[other.last_j]
        )


def _mark_ladders(
    states: np.ndarray, bridges: list[tuple[int, int, bool]], segments: np.ndarray
) -> None:
    ladders: list[_Ladder] = []
    by_end: dict[tuple[int, int, int], _Ladder] = {}
    for i, j, parallel in bridges:
        step = 1 if parallel else -1
        if (ladder := by_end.get((i - 1, j - step, step))) is None:
            ladders.append(ladder := _Ladder(i, j, i, j, step))
        ladder.last_i, ladder.last_j = i, j
        by_end[i, j, step] = ladder

    joined: list[_Ladder] = []
    recent: list[_Ladder] = []
    for ladder in ladders:
        recent = [other for other in recent if ladder.i - other.last_i <= LONGEST_BULGE]
        if earlier := next((other for other in recent if other.bulges_to(ladder, segments)), None):
            earlier.last_i, earlier.last_j = ladder.last_i, ladder.last_j
        else:
            joined.append(ladder)
            recent.append(ladder)
    for ladder in sorted(joined, key=lambda ladder: ladder.last_i > ladder.i):
        state = LADDER if ladder.last_i > ladder.i else BRIDGE
        states[ladder.i : ladder.last_i + 1] = state
        states[min(ladder.j, ladder.last_j) : max(ladder.j, ladder.last_j) + 1] = state


def _mark_helices_and_turns(
    states: np.ndarray, acceptors: np.ndarray, segments: np.ndarray
) -> None:
    donors, choice = np.nonzero(acceptors >= 0)
    starts = acceptors[donors, choice]
    spans = np.where(segments[starts] == segments[donors], donors - starts, 0)
    in_turn = np.zeros(len(states), dtype=bool)
    for span, state in ((4, ALPHA), (3, THREE_TEN), (5, PI)):
        turns = starts[spans == span]
        in_turn[turns[:, None] + np.arange(1, span)] = True
        helices = turns[1:][np.diff(turns) == 1, None] + np.arange(span)
        if state != ALPHA:
            gives_way = (states == LOOP) | ((states == ALPHA) & (state == PI))
            helices = helices[gives_way[helices].all(axis=1)]
        states[helices] = state
    states[in_turn & (states == LOOP)] = TURN


def _mark_bends_and_polyproline(
    states: np.ndarray, backbone: np.ndarray, segments: np.ndarray
) -> None:
    strides = backbone[2:, CA] - backbone[:-2, CA]
    bent = angles_between(strides[:-2], strides[2:]) > np.radians(70)
    states[2:-2][bent & (segments[:-4] == segments[4:]) & (states[2:-2] == LOOP)] = BEND

    phi, psi, _ = np.degrees(backbone_torsions(backbone)).T
    fits = (abs(phi + 75) <= 29) & (abs(psi - 145) <= 29)
    runs = (np.flatnonzero(fits[:-2] & fits[1:-1] & fits[2:])[:, None] + np.arange(3)).ravel()
    states[runs[states[runs] == LOOP]] = POLYPROLINE


@kernel
def _keep_best_bonds(
    atoms: np.ndarray,
    donors: np.ndarray,
    candidates: np.ndarray,
    acceptors: np.ndarray,
    energies: np.ndarray,
) -> None:
    for pair in range(len(donors)):
        nh, co = donors[pair], candidates[pair]
        energy, overlap = 0.0, False
        for giver, taker, sign in ((N, O, 1), (_H, C, 1), (_H, O, -1), (N, C, -1)):
            squared = 0.0
            for axis in range(3):
                offset = atoms[nh, giver, axis] - atoms[co, taker, axis]
                squared += offset * offset
            energy += sign * COUPLING / np.sqrt(squared)
            overlap |= squared < 0.25
        energy = LOWEST_ENERGY if overlap or energy < LOWEST_ENERGY else np.rint(energy * 1e3) / 1e3
        if np.isnan(atoms[nh, _H, 0]):
            continue
        if energy < energies[nh, 0]:
            acceptors[nh, 1], energies[nh, 1] = acceptors[nh, 0], energies[nh, 0]
            acceptors[nh, 0], energies[nh, 0] = co, energy
        elif energy < energies[nh, 1]:
            acceptors[nh, 1], energies[nh, 1] = co, energy
