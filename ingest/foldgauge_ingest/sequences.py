"""A target's sequence: from a FASTA file, or else from its models."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from foldgauge_ingest import limits
from foldgauge_ingest.pairing import MIN_IDENTITY, chain_breaks, pair
from foldgauge_schemas.errors import InputError
from foldgauge_schemas.records import Chain

_RARE_LETTERS = str.maketrans("UOBZJ", "CKXXX")
_MAX_PROTEINS = 30
_NATIVE_VOTES = 1.5  # A native outvotes one model of another protein, but not a pool.


@dataclass(frozen=True)
class TargetSequence:
    """The letters, the number of the first, and their source: fasta, models or native."""

    letters: str
    first_residue: int
    source: str


def fasta_records(text: str) -> list[tuple[str, str]]:
    """Return each record's header and unchecked body. A file with no header is one record."""
    lines = (line.strip().strip('"') for line in text.splitlines())
    before, *records = ("\n" + "\n".join(s for s in lines if not s.startswith(";"))).split("\n>")
    if not records:
        return [("", before)]
    return [(record.partition("\n")[0].strip(), record.partition("\n")[2]) for record in records]


def record_id(header: str) -> str:
    """Return the target that a FASTA header names. CASP13 calls T0953s1 `H0953, subunit 1`."""
    name = re.split(r"[\s|,]", header)[0]
    subunit = re.search(r"subunit (\d+)", header)
    return f"T{name[1:]}s{subunit[1]}" if subunit and re.fullmatch(r"H\d+", name) else name


def read_fasta(text: str, target: str = "") -> str:
    """Return the one sequence of a FASTA file, or of several the one named `target`."""
    records = fasta_records(text)
    named = [body for header, body in records if record_id(header).lower() == target.lower()]
    bodies = named or [body for _, body in records]
    cleaned = {re.sub(r"[\s\d.-]", "", body).upper().rstrip("*") for body in bodies}
    if len(cleaned) > 1:
        raise InputError(f"it has {len(cleaned)} different sequences. Keep only the target's.")
    (letters,) = cleaned
    if "\0" in text:
        raise InputError("it is binary or UTF-16, not FASTA text. Save it as plain UTF-8.")
    if not letters:
        raise InputError("it has no sequence.")
    if odd := re.search(r"[^A-Z]", letters):
        raise InputError(f"the sequence has {odd[0]!r}, which is no amino acid. Give one chain.")
    if len(letters) > limits.MAX_CHAIN_RESIDUES:
        raise InputError(
            f"the sequence has {len(letters):,} residues, past the limit of "
            f"{limits.MAX_CHAIN_RESIDUES:,}. Cut it into domains."
        )
    return letters.translate(_RARE_LETTERS)


def sequence_of_models(
    models: Sequence[Chain], natives: Sequence[Chain], min_identity: float = MIN_IDENTITY
) -> TargetSequence:
    """Return the sequence that most models share, whatever their order.

    A native has a vote on which protein the target is. It gives the letters only if no model is
    of that protein, so that QA methods learn nothing from it.
    """
    examples: dict[tuple[bool, str, bytes], Chain] = {}
    copies: Counter[tuple[bool, str, bytes]] = Counter()
    for is_native, chains in ((False, models), (True, natives)):
        for chain in chains:
            key = is_native, chain.sequence, chain.numbers.tobytes()
            if key not in examples or _is_numbered_plainly(chain):
                examples[key] = chain
            copies[key] = 1 if is_native else copies[key] + 1

    proteins: list[list[tuple[bool, str, bytes]]] = []
    for key in sorted(examples, key=lambda key: (-len(key[1]), key)):
        for protein in proteins:
            if pair(examples[key], protein[0][1]).holds(min_identity):
                protein.append(key)
                break
        else:
            if len(proteins) < _MAX_PROTEINS:
                proteins.append([key])

    def votes(protein: list[tuple[bool, str, bytes]]) -> float:
        native = _NATIVE_VOTES * any(key[0] for key in protein)
        return native + sum(copies[key] for key in protein if not key[0])

    winner = max(proteins, key=votes)
    members = [key for key in winner if not key[0]] or winner
    seed = max(members, key=lambda key: copies[key] * len(key[1]))
    letters, first = _merged(examples[seed], [examples[key] for key in members])
    return TargetSequence(letters, first, "native" if seed[0] else "models")


def _is_numbered_plainly(chain: Chain) -> bool:
    """Whether the numbers rise, and jump only where the chain is broken."""
    steps = np.diff(chain.numbers)
    return bool(((steps == 1) | ((steps > 1) & chain_breaks(chain))).all())


def _merged(seed: Chain, others: Sequence[Chain]) -> tuple[str, int]:
    """Extend `seed` with the chains that are numbered like it. X fills what none has."""
    letters = dict(zip(seed.numbers.tolist(), seed.sequence, strict=True))
    if not _is_numbered_plainly(seed) or max(letters) - min(letters) >= limits.MAX_CHAIN_RESIDUES:
        return seed.sequence, 1
    for chain in others:
        more = dict(zip(chain.numbers.tolist(), chain.sequence, strict=True))
        common, both = letters.keys() & more.keys(), more | letters
        agrees = len(common) >= 10 and all(letters[n] == more[n] for n in common)
        if agrees and max(both) - min(both) < limits.MAX_CHAIN_RESIDUES:
            letters = both
    span = range(min(letters), max(letters) + 1)
    return "".join(letters.get(number, "X") for number in span), span.start
