"""A target's sequence when there is no FASTA: the union of what its models have."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from foldgauge_ingest import limits
from foldgauge_ingest.structures.continuity import chain_breaks, possible_gaps
from foldgauge_ingest.targets.alignment import align_pieces
from foldgauge_ingest.targets.pairing import MIN_IDENTITY, pair
from foldgauge_ingest.targets.sequences import TargetSequence
from foldgauge_schemas.records import Chain

_MAX_PROTEINS = 30
_NATIVE_VOTES = 1.5  # A native outvotes one model of another protein, but not a pool.
_ENOUGH_TO_TRUST_NUMBERS = 8


@dataclass(frozen=True)
class _Variant:
    """Chains with the same letters and numbers. A native has no copies: it gives no letter."""

    chain: Chain
    copies: int


@dataclass
class _Place:
    """A residue of the target: its votes, and whether residues may be missing before it."""

    letter: str
    after_break: bool
    votes: Counter[str]


def sequence_of_models(
    models: Sequence[Chain], natives: Sequence[Chain], min_identity: float = MIN_IDENTITY
) -> TargetSequence:
    """Return the sequence of the protein that most models are of, whatever their order.

    X stands for a residue that no model has. A native has a vote on which protein it is, and shows
    how fragments join. It gives the letters only if no model is of that protein.
    """
    proteins: list[list[_Variant]] = []
    for variant in _variants(models, natives):
        for protein in proteins:
            longest = protein[0].chain
            if pair(variant.chain, longest.sequence, 1, possible_gaps(longest)).holds(min_identity):
                protein.append(variant)
                break
        else:
            if len(proteins) < _MAX_PROTEINS:
                proteins.append([variant])

    def votes(protein: list[_Variant]) -> float:
        copies = [variant.copies for variant in protein]
        return sum(copies) + _NATIVE_VOTES * (0 in copies)

    winner = max(proteins, key=votes)
    if not any(variant.copies for variant in winner):
        return TargetSequence(*_union([_Variant(winner[0].chain, 1)]), "native")
    return TargetSequence(*_union(winner), "models")


def _variants(models: Sequence[Chain], natives: Sequence[Chain]) -> list[_Variant]:
    """Return the distinct chains, the longest first."""
    groups: dict[tuple[int, bool, str, bytes], list[Chain]] = {}
    for is_native, chains in ((False, models), (True, natives)):
        for chain in chains:
            key = -len(chain.sequence), is_native, chain.sequence, chain.numbers.tobytes()
            groups.setdefault(key, []).append(chain)
    return [
        _Variant(min(chains, key=lambda c: chain_breaks(c).tobytes()), 0 if key[1] else len(chains))
        for key, chains in sorted(groups.items())
    ]


def _places(variant: _Variant) -> list[_Place]:
    """Spell a chain out, with X where its numbers jump and the chain is broken too."""
    chain = variant.chain
    breaks = np.concatenate([[True], chain_breaks(chain)])
    missing = np.maximum(0, np.diff(chain.numbers, prepend=chain.numbers[0]) - 1) * breaks
    if len(missing) + missing.sum() > limits.MAX_CHAIN_RESIDUES:
        missing[:] = 0
    places = []
    for letter, after_break, count in zip(chain.sequence, breaks, missing, strict=True):
        places += [_Place("X", True, Counter()) for _ in range(count)]
        places.append(_Place(letter, after_break, +Counter({letter: variant.copies})))
    return places


def _union(variants: Sequence[_Variant]) -> tuple[str, int]:
    """Return the letters, and the first's number as the commonest model counts."""
    commonest = max(variants, key=lambda variant: variant.copies * len(variant.chain.sequence))
    places = _places(variants[0])
    anchor, first_number = places[0], int(variants[0].chain.numbers[0])
    for variant in variants[1:]:
        own = _places(variant)
        start = int(variant.chain.numbers[0])
        rows = _overlay(places, own, start - first_number)
        if len(rows) > limits.MAX_CHAIN_RESIDUES:
            continue
        first_number -= next(k for k, (old, _) in enumerate(rows) if old)
        places = [_joined(old, new) for old, new in rows]
        if variant is commonest:
            anchor = next(place for place, (_, new) in zip(places, rows, strict=True) if new)
    modelled = [k for k, place in enumerate(places) if place.votes]
    letters = "".join(
        max(sorted(place.votes), key=lambda c: (c != "X", place.votes[c]), default="X")
        for place in places[modelled[0] : modelled[-1] + 1]
    )
    at = next(k for k, place in enumerate(places) if place is anchor)
    return letters, int(commonest.chain.numbers[0]) - at + modelled[0]


def _joined(old: _Place | None, new: _Place | None) -> _Place:
    if old is None or new is None:
        return old or new or _Place("X", True, Counter())
    old.votes += new.votes
    old.letter = new.letter if old.letter == "X" else old.letter
    old.after_break &= new.after_break
    return old


def _overlay(
    a: Sequence[_Place], b: Sequence[_Place], shift: int
) -> list[tuple[_Place | None, _Place | None]]:
    """Lay two pieces of one protein side by side. By their numbers, `b` starts at `a[shift]`."""
    positions: np.ndarray = np.arange(len(b)) + shift
    positions[(positions < 0) | (positions >= len(a))] = -1
    both = [(a[i].letter, place.letter) for i, place in zip(positions, b, strict=True) if i >= 0]
    agree = [old == new for old, new in both if "X" not in (old, new)]
    if len(agree) < _ENOUGH_TO_TRUST_NUMBERS or not all(agree):
        theirs, own = ("".join(place.letter for place in piece) for piece in (a, b))
        gaps = (tuple(k for k, place in enumerate(piece) if place.after_break) for piece in (b, a))
        positions = align_pieces(theirs, own, *gaps)

    rows: list[tuple[_Place | None, _Place | None]] = []
    done = 0
    for i, place in zip(positions, b, strict=True):
        if i >= 0:
            rows += [(skipped, None) for skipped in a[done:i]]
            done = i + 1
        rows.append((a[i] if i >= 0 else None, place))
    return rows + [(rest, None) for rest in a[done:]]
