"""What a complex is made of: its entities, and how many copies of each.

The FASTA, CASP's target list and the models say so, in that order. A native never does.
"""

import re
from collections import Counter
from collections.abc import Sequence

from foldgauge_ingest import limits
from foldgauge_ingest.structures.continuity import possible_gaps
from foldgauge_ingest.targets.alignment import align_pieces
from foldgauge_ingest.targets.entities import EntityMatcher, Piece, pairing_key
from foldgauge_ingest.targets.model_sequence import sequence_of_models
from foldgauge_ingest.targets.pairing import are_parts, pair
from foldgauge_ingest.targets.sequences import TargetSequence, as_protein, chain_names
from foldgauge_schemas.errors import InputError
from foldgauge_schemas.records import Chain, ChainSlot

_SAME_ENTITY = 0.95  # The identity from which two chains are copies, as in OpenStructure.

Chains = Sequence[Chain]


def complex_of(
    models: Sequence[Chains],
    records: Sequence[str],
    listed: str | None,
    min_identity: float,
    *,
    is_sure: bool = False,
) -> TargetSequence | None:
    """Return the complex that `models` are of, or None if the target is a single chain.

    If the FASTA's `records` or the `listed` stoichiometry, such as A2B2, say that there are
    several chains, or the caller `is_sure`, one model with several makes it a complex. Else most
    models must have them.
    """
    stated_copies = [int(number) for number in re.findall(r"[A-Z](\d+)", listed or "")]
    is_sure = is_sure or len(records) > 1 or sum(stated_copies) > 1
    if not (is_sure or _are_mostly_complexes(models)):
        return None
    entities, in_fasta = _stated_entities(records, models)
    entities += _further_entities(entities, models, min_identity)
    matcher = EntityMatcher(entities, min_identity)
    pieces = [[piece for chain in chains for piece in matcher.pieces(chain)] for chains in models]
    counts = [Counter(piece.entity for piece in own if piece.fits) for own in pieces]
    has_several = [len(own) > 1 for own in pieces]
    if all(own.total() < 2 for own in counts) and 2 * sum(has_several) <= len(models):
        return None
    if len(records) == 1 and 2 * sum(map(_are_parts_of_one, pieces)) > len(models):
        # The record is a precursor's, or that of several chains written as one.
        return complex_of(models, (), listed, min_identity, is_sure=True)

    usual = _commonest([own for own in counts if own.total() > 1] or counts)
    copies = [max(1, usual[entity]) for entity in range(len(entities))]
    if sum(in_fasta) > len(in_fasta):
        copies[: len(in_fasta)] = in_fasta
    elif len(stated_copies) == len(entities) and len(entities) in (1, len(in_fasta)):
        copies = stated_copies
    most = [max(own[entity] for own in counts) for entity in range(len(entities))]
    return _laid_end_to_end(entities, copies, most)


def check_size(chains: int, residues: int) -> None:
    """Refuse a complex that is past the limits."""
    if chains > limits.MAX_COMPLEX_CHAINS or residues > limits.MAX_COMPLEX_RESIDUES:
        raise InputError(
            f"{chains:,} chains with {residues:,} residues are past the limit of "
            f"{limits.MAX_COMPLEX_CHAINS} chains and {limits.MAX_COMPLEX_RESIDUES:,} residues a "
            "complex. Cut it into subcomplexes."
        )


def _are_mostly_complexes(models: Sequence[Chains]) -> bool:
    """A pool of one protein may hold many models with a partner, as long as it can be told apart.

    The same residues twice under one chain ID may be two models in one file, so they prove nothing.
    """
    several = [
        chains for chains in models if len({(c.name, c.sequence, c.numbers[0]) for c in chains}) > 1
    ]
    have_copies = any(len({chain.sequence for chain in own}) < len(own) for own in several)
    return bool(several) and len(several) >= (0.5 if have_copies else 0.75) * len(models)


def _are_parts_of_one(pieces: Sequence[Piece]) -> bool:
    return are_parts([piece.pairing for piece in pieces if piece.fits and piece.entity == 0])


def _stated_entities(
    records: Sequence[str], models: Sequence[Chains]
) -> tuple[list[TargetSequence], list[int]]:
    """Return the FASTA's distinct sequences, and how often it has each."""
    seen = {chain.sequence for chains in models for chain in chains}
    has_nucleic = any(map(str.islower, seen))
    distinct: list[str] = []
    copies: list[int] = []
    for record in records:
        is_nucleic = has_nucleic and record not in seen and set(record) <= set("ACGTUN")
        letters = record.lower() if is_nucleic else as_protein(record)
        same = next((at for at, other in enumerate(distinct) if _are_copies(letters, other)), None)
        if same is None:
            distinct.append(letters)
            copies.append(1)
        else:
            distinct[same] = max(distinct[same], letters, key=len)
            copies[same] += 1
    return [TargetSequence(letters, 1, "fasta") for letters in distinct], copies


def _are_copies(a: str, b: str) -> bool:
    """Whether two records differ only by a few residues, as when they were read from a model."""
    short, long = sorted((a, b), key=len)
    if a == b or not _may_be_copies(short, long):
        return a == b
    positions = align_pieces(long, short, (), ())
    same = sum(at >= 0 and long[at] == own for own, at in zip(short, positions, strict=True))
    return bool(same >= _SAME_ENTITY * len(short))


def _further_entities(
    stated: Sequence[TargetSequence], models: Sequence[Chains], min_identity: float
) -> list[TargetSequence]:
    """Return the entities that the usual model has besides those `stated`, in its order."""
    matcher = EntityMatcher(stated, min_identity)
    found = {
        p.entity for chains in models for c in chains if stated for p in matcher.pieces(c) if p.fits
    }
    if len(found) < len(stated):
        return []  # The FASTA is of another complex, and the models will be refused for that.
    others = [
        [c for c in chains if not (stated and any(piece.fits for piece in matcher.pieces(c)))]
        for chains in models
        if len(chains) > 1
    ]
    groups: list[list[Chain]] = []
    group_of: dict[object, int] = {}
    for chain in sorted(
        (c for own in others for c in own), key=lambda c: (-len(c.sequence), c.sequence)
    ):
        if (key := pairing_key(chain)) not in group_of:
            alike = (at for at, group in enumerate(groups) if _is_copy(chain, group[0]))
            group_of[key] = next(alike, len(groups))
            groups += [[]] if group_of[key] == len(groups) else []
        groups[group_of[key]].append(chain)
    usual = _commonest([Counter(group_of[pairing_key(c)] for c in own) for own in others])
    return [sequence_of_models(groups[at], min_identity) for at in usual]


def _is_copy(chain: Chain, longer: Chain) -> bool:
    short, long = chain.sequence, longer.sequence
    if short == long or not _may_be_copies(short, long):
        return short == long
    pairing = pair(chain, long, int(longer.numbers[0]), possible_gaps(longer))
    return pairing.holds(_SAME_ENTITY) and 2 * pairing.matches >= len(short)


def _may_be_copies(short: str, long: str) -> bool:
    """A quick test. A peptide cut from a protein is no copy of it."""
    words = (short[at : at + 8] for at in range(0, len(short), 4))
    return 2 * len(short) >= len(long) and any(word in long for word in words)


def _commonest(counts: Sequence[Counter[int]]) -> Counter[int]:
    """Return the first of the commonest compositions; of equally common ones, the largest."""
    often = Counter(frozenset(own.items()) for own in counts)
    return max(counts, key=lambda c: (often[frozenset(c.items())], c.total()), default=Counter())


def _laid_end_to_end(
    entities: Sequence[TargetSequence], copies: Sequence[int], most: Sequence[int]
) -> TargetSequence:
    """Give each copy a slot. Those that only some models have come last, as spare ones."""
    wanted = [(entity, False) for entity, number in enumerate(copies) for _ in range(number)]
    check_size(len(wanted), sum(len(entities[entity].letters) for entity, _ in wanted))
    wanted += [(e, True) for e, number in enumerate(most) for _ in range(number - copies[e])]
    slots, start = [], 0
    for name, (index, is_spare) in zip(chain_names(), wanted, strict=False):
        entity = entities[index]
        slots.append(
            ChainSlot(name, index, start, len(entity.letters), entity.first_residue, is_spare)
        )
        start += len(entity.letters)
    letters = "".join(entities[slot.entity].letters for slot in slots)
    return TargetSequence(letters, 1, entities[0].source, (), tuple(slots), tuple(entities))
