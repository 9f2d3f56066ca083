"""Pairing the residues of a chain with those of a target sequence."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from foldgauge_ingest.structures.continuity import possible_gaps
from foldgauge_ingest.targets.alignment import (
    Breaks,
    align_pieces,
    align_relatives,
    comparable_types,
)
from foldgauge_schemas.errors import InputError
from foldgauge_schemas.records import Chain, ReadOnlyArrays
from foldgauge_schemas.residues import UNKNOWN

MIN_IDENTITY = 0.9
_FEWEST_PAIRS, _ENOUGH_PAIRS = 8, 20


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
    """Pair by residue number where the amino acids bear that out, else by alignment."""
    own, theirs = comparable_types(chain.sequence), comparable_types(sequence)
    needed = min(len(sequence), max(_FEWEST_PAIRS, min(_ENOUGH_PAIRS, len(own))))

    def judged(positions: np.ndarray, way: str) -> Pairing:
        inside = (positions >= 0) & (positions < len(theirs))
        a, b = own[inside], theirs[positions[inside]]
        known = (a != UNKNOWN) & (b != UNKNOWN)
        matches = int((known & (a == b)).sum())
        positions = np.where(inside, positions, -1).astype(np.int32)
        return Pairing(positions, way, matches, int(known.sum()) - matches, needed)

    numbers = chain.numbers.astype(np.int64)
    numbered = len(set(numbers.tolist())) == len(numbers)
    by_number = judged(numbers - first_residue, "number")
    if numbered and by_number.matches == len(own):
        return by_number

    gaps = possible_gaps(chain)
    aligned = judged(align_relatives(sequence, chain.sequence, gaps), "alignment")
    if aligned.matches < len(own):
        pieces = judged(align_pieces(sequence, chain.sequence, gaps, sequence_gaps), "alignment")
        if pieces.holds() and pieces.matches >= MIN_IDENTITY * aligned.matches:
            aligned = pieces
    paired = aligned.positions >= 0
    if numbered and paired.any():
        # An alignment can misplace residues beside a gap; numbers that are merely shifted cannot.
        shifts, counts = np.unique((aligned.positions - numbers)[paired], return_counts=True)
        # A break that the numbers run through may hide a gap, so then they must do as well.
        doubtful = sequence_gaps or any(numbers[at] - numbers[at - 1] == 1 for at in gaps)
        for candidate in (by_number, judged(numbers + shifts[counts.argmax()], "alignment")):
            cleaner = candidate.mismatches <= aligned.mismatches
            as_many = candidate.matches >= aligned.matches
            nearly = candidate.matches >= 0.8 * aligned.matches
            if (cleaner and as_many) or (not doubtful and (as_many or (cleaner and nearly))):
                return candidate
    return aligned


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
            "give each an ID and choose one with --chain."
        )
    listed = ", ".join(f"{c.name or 'blank'} ({len(c.sequence)} residues)" for c in chains[:10])
    return InputError(f"it has {len(names)} chains: {listed}. Choose one with --chain.")
