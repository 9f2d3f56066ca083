"""Pairing the residues of a chain with those of a target sequence."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from foldgauge_ingest.structures.continuity import possible_gaps, take_residues
from foldgauge_ingest.targets.alignment import (
    Breaks,
    align_pieces,
    align_relatives,
    comparable_types,
)
from foldgauge_schemas.errors import InputError
from foldgauge_schemas.records import CUT_OFF, Chain, ReadOnlyArrays
from foldgauge_schemas.residues import UNKNOWN

MIN_IDENTITY = 0.9
_FEWEST_PAIRS, _ENOUGH_PAIRS = 8, 20
_LOOSE_END = 3  # Residues.


@dataclass(frozen=True, eq=False)
class Pairing(ReadOnlyArrays):
    """Each residue's index in the target sequence, or -1, and how well the two agree."""

    positions: np.ndarray
    way: str
    matches: int
    mismatches: int
    needed: int

    @property
    def identity(self) -> float:
        """The share of paired residues, X left out, that are the same amino acid."""
        return self.matches / max(1, self.matches + self.mismatches)

    def holds(self, min_identity: float = MIN_IDENTITY) -> bool:
        """Whether the chain is of the target's protein."""
        return self.identity >= min_identity and self.matches + self.mismatches >= self.needed


def pair(
    chain: Chain, sequence: str, first_residue: int = 1, sequence_gaps: Breaks = ()
) -> Pairing:
    """Pair by alignment. The residue numbers count only where they do at least as well.

    Another molecule that a TER parts from the protein is put at `CUT_OFF`.
    """
    if chain.ends:
        return _without_other_molecules(chain, sequence, first_residue, sequence_gaps)
    own, theirs = comparable_types(chain.sequence), comparable_types(sequence)
    known, unknown = int((own != UNKNOWN).sum()), int((own == UNKNOWN).sum())
    at_most = int((theirs != UNKNOWN).sum()) - min(unknown, len(theirs) // 4)
    needed = max(1, min(at_most, max(_FEWEST_PAIRS, min(_ENOUGH_PAIRS, known))))

    def judged(positions: np.ndarray, way: str = "alignment") -> Pairing:
        inside = (positions >= 0) & (positions < len(theirs))
        a, b = own[inside], theirs[positions[inside]]
        both_known = (a != UNKNOWN) & (b != UNKNOWN)
        matches = int((both_known & (a == b)).sum())
        positions = np.where(inside, positions, -1).astype(np.int32)
        return Pairing(positions, way, matches, int(both_known.sum()) - matches, needed)

    numbers = chain.numbers.astype(np.int64)
    numbered = len(set(numbers.tolist())) == len(numbers)
    by_number = judged(numbers - first_residue, "number")
    if numbered and by_number.matches == len(own):
        return by_number

    gaps = possible_gaps(chain)
    aligned = judged(align_relatives(sequence, chain.sequence, gaps))
    if aligned.matches < len(own):
        pieces = judged(align_pieces(sequence, chain.sequence, gaps, sequence_gaps))
        if pieces.holds() and pieces.matches >= MIN_IDENTITY * aligned.matches:
            aligned = judged(_with_loose_ends(pieces.positions, gaps, sequence_gaps))
    paired = aligned.positions >= 0
    if numbered and paired.any():
        # Beside a gap, an alignment may have several equal choices. Shifted numbers have one.
        shifts, counts = np.unique((aligned.positions - numbers)[paired], return_counts=True)
        for candidate in (by_number, judged(numbers + shifts[counts.argmax()])):
            gain = candidate.matches - aligned.matches
            if gain >= max(0, candidate.mismatches - aligned.mismatches):
                return candidate
    return aligned


def _with_loose_ends(positions: np.ndarray, gaps: Breaks, sequence_gaps: Breaks) -> np.ndarray:
    """Pair the last few residues of an unbroken stretch, which a mutation there leaves unpaired.

    A longer loose end is a tag. The places may lie beyond the sequence's ends.
    """
    positions = positions.copy()
    for start, stop in pairwise([0, *gaps, len(positions)]):
        for stretch, step in ((positions[start:stop], -1), (positions[start:stop][::-1], 1)):
            loose = int((stretch >= 0).argmax())
            for at in reversed(range(loose if loose <= _LOOSE_END else 0)):
                place = stretch[at + 1] + step
                if place < 0 or place in positions or place + (step < 0) in sequence_gaps:
                    break
                stretch[at] = place
    return positions


def _without_other_molecules(
    chain: Chain, sequence: str, first_residue: int, sequence_gaps: Breaks
) -> Pairing:
    def of(rows: np.ndarray) -> Pairing:
        piece = replace(take_residues(chain, rows), ends=())
        return pair(piece, sequence, first_residue, sequence_gaps)

    pieces = np.split(np.arange(len(chain.sequence)), chain.ends)
    ours = [rows for rows in pieces if (p := of(rows)).holds() or p.matches == len(rows)]
    is_protein = any(len(rows) >= _FEWEST_PAIRS for rows in ours)
    rows = np.concatenate(ours if is_protein else pieces)
    pairing, positions = of(rows), np.full(len(chain.sequence), CUT_OFF, dtype=np.int32)
    positions[rows] = pairing.positions
    return replace(pairing, positions=positions)


def joined_pairing(pairings: Sequence[Pairing], positions: np.ndarray) -> Pairing:
    """Return the pairing of chains laid end to end, whose residues are at `positions`."""
    return Pairing(
        positions,
        "number" if all(own.way == "number" for own in pairings) else "alignment",
        sum(own.matches for own in pairings),
        sum(own.mismatches for own in pairings),
        needed=0,
    )


def are_parts(pairings: Sequence[Pairing]) -> bool:
    """Whether several chains that pair with one sequence share no residue of it."""
    taken = [at for own in pairings for at in own.positions.tolist() if at >= 0]
    return len(pairings) > 1 and len(set(taken)) == len(taken)


def pair_parts(
    chains: Sequence[Chain], sequence: str, first_residue: int, min_identity: float
) -> Pairing | None:
    """Pair the chains as one, if each is another stretch of the sequence."""
    pairings = [pair(chain, sequence, first_residue) for chain in chains]
    if not (all(own.holds(min_identity) for own in pairings) and are_parts(pairings)):
        return None
    return joined_pairing(pairings, np.concatenate([own.positions for own in pairings]))


def choose_chain(
    chains: Sequence[Chain],
    sequence: str,
    first_residue: int = 1,
    *,
    sequence_gaps: Breaks = (),
    min_identity: float = MIN_IDENTITY,
    first_of_equals: bool = False,
) -> tuple[int, Pairing]:
    """Return the index and pairing of the chain that is the target's protein.

    Several such chains are refused, unless `first_of_equals` lets the best matching one stand.
    """
    pairings = [pair(chain, sequence, first_residue, sequence_gaps) for chain in chains]
    holding = [i for i, pairing in enumerate(pairings) if pairing.holds(min_identity)]
    if len(holding) > 1 and not first_of_equals:
        raise several_chains([chains[i] for i in holding])
    best = max(holding or range(len(chains)), key=lambda i: pairings[i].matches)
    if not holding:
        raise misfit(pairings[best], min_identity)
    return best, pairings[best]


def misfit(pairing: Pairing, min_identity: float) -> InputError:
    """Return the refusal of a chain whose pairing does not hold."""
    count = pairing.matches + pairing.mismatches
    if count < pairing.needed:
        return InputError(
            f"only {count} known residues pair with the target sequence ({pairing.identity:.0%} "
            "identity), too few to tell that it is the same protein."
        )
    return InputError(
        f"it has {pairing.identity:.0%} sequence identity to the target over {count} residues, "
        f"under the limit of {min_identity:.0%}: another protein? If it is a variant, lower "
        "--min-identity."
    )


def several_chains(chains: Sequence[Chain]) -> InputError:
    """Return the refusal of a model that has more than one chain."""
    names = [chain.name for chain in chains]
    if len(set(names)) == 1:
        return InputError(
            f"its residues repeat, as {len(names)} chains under one chain ID. Keep one copy, or "
            "give each an ID: a complex is scored whole, and --chain chooses one of its chains."
        )
    listed = ", ".join(f"{c.name or 'blank'} ({len(c.sequence)} residues)" for c in chains[:10])
    return InputError(f"it has {len(names)} chains: {listed}. Choose one with --chain.")
