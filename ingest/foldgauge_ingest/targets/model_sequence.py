"""A target's sequence when there is no FASTA, pieced together from its models.

The chains are grouped by protein, and the protein with the most models wins. Its chains are then
laid over one another, the longest first, so that each adds the residues that the others lack.
Where they disagree on an amino acid, the majority decides.
"""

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
_ENOUGH_TO_TRUST_NUMBERS = 8


@dataclass(frozen=True)
class _Variant:
    """One chain, standing for all the `copies` that have the same letters and numbers."""

    chain: Chain
    copies: int


@dataclass
class _Place:
    """One residue of the sequence that is being built.

    `votes` counts the models that have each amino acid here. `after_break` says that the chain is
    broken just before, so that residues may be missing there.
    """

    letter: str
    after_break: bool
    votes: Counter[str]


def sequence_of_models(
    models: Sequence[Chain], min_identity: float = MIN_IDENTITY
) -> TargetSequence:
    """Return the sequence of the protein that most models are of, whatever their order.

    X stands for a residue that no model has.
    """
    proteins: list[list[_Variant]] = []
    for variant in _variants(models):
        for protein in proteins:
            longest = protein[0].chain
            if pair(variant.chain, longest.sequence, 1, possible_gaps(longest)).holds(min_identity):
                protein.append(variant)
                break
        else:
            if len(proteins) < _MAX_PROTEINS:
                proteins.append([variant])
    return _union(max(proteins, key=lambda protein: sum(variant.copies for variant in protein)))


def _variants(models: Sequence[Chain]) -> list[_Variant]:
    """Return the distinct chains, the longest first."""
    groups: dict[tuple[int, str, bytes], list[Chain]] = {}
    for chain in models:
        key = -len(chain.sequence), chain.sequence, chain.numbers.tobytes()
        groups.setdefault(key, []).append(chain)
    return [
        _Variant(min(chains, key=lambda c: chain_breaks(c).tobytes()), len(chains))
        for _, chains in sorted(groups.items())
    ]


def _places(variant: _Variant) -> list[_Place]:
    """Return a chain's residues, with an X for each number that it skips at a break."""
    chain = variant.chain
    breaks = np.concatenate([[True], chain_breaks(chain)])
    missing = np.maximum(0, np.diff(chain.numbers, prepend=chain.numbers[0]) - 1) * breaks
    if len(missing) + missing.sum() > limits.MAX_CHAIN_RESIDUES:
        missing[:] = 0
    places = []
    for letter, after_break, count in zip(chain.sequence, breaks, missing, strict=True):
        places += [_Place("X", True, Counter()) for _ in range(count)]
        places.append(_Place(letter, after_break, Counter({letter: variant.copies})))
    return places


def _union(variants: Sequence[_Variant]) -> TargetSequence:
    """Lay the chains of one protein over one another, and number them as most models do."""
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
    letters = "".join(
        max(sorted(place.votes), key=lambda c: (c != "X", place.votes[c]), default="X")
        for place in places
    )
    at = next(k for k, place in enumerate(places) if place is anchor)
    gaps = tuple(
        k
        for k in range(1, len(places))
        if places[k].after_break and places[k].votes and places[k - 1].votes
    )
    return TargetSequence(letters, int(commonest.chain.numbers[0]) - at, "models", gaps)


def _joined(old: _Place | None, new: _Place | None) -> _Place:
    """Merge one row of `_overlay` into one residue."""
    if old is None or new is None:
        return old or new or _Place("X", True, Counter())
    old.votes += new.votes
    old.letter = new.letter if old.letter == "X" else old.letter
    old.after_break &= new.after_break
    return old


def _overlay(
    a: Sequence[_Place], b: Sequence[_Place], shift: int
) -> list[tuple[_Place | None, _Place | None]]:
    """Align two pieces of one protein: a row a residue, with None where a piece lacks it.

    By their numbers, `b` starts at `a[shift]`. That is trusted if the amino acids bear it out.
    """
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
