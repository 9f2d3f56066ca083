"""A target's sequence: from a FASTA file."""

import re
from dataclasses import dataclass

from foldgauge_ingest import limits
from foldgauge_schemas.errors import InputError

_RARE_LETTERS = str.maketrans("UOBZJ", "CKXXX")
_SURELY_DNA = 30


@dataclass(frozen=True)
class TargetSequence:
    """The letters, the number of the first, and their source: fasta, models or native.

    `gaps` are the letters before which the protein may have residues that no model has.
    """

    letters: str
    first_residue: int
    source: str
    gaps: tuple[int, ...] = ()


def fasta_records(text: str) -> list[tuple[str, str]]:
    """Return each record's header and unchecked body. A file with no header is one record."""
    lines = (line.strip().strip('"') for line in text.splitlines())
    before, *records = ("\n" + "\n".join(s for s in lines if not s.startswith(";"))).split("\n>")
    if not records:
        return [("", before)]
    parted = (record.partition("\n") for record in records)
    # In the PIR format, a description follows the header.
    return [
        (header[3:], body.partition("\n")[2]) if header[2:3] == ";" else (header.strip(), body)
        for header, _, body in parted
    ]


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
    for body in bodies:
        _refuse_title(body)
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
    if len(letters) >= _SURELY_DNA and set(letters) <= set("ACGTN") and len(set(letters)) > 2:
        raise InputError("it is DNA or RNA. Give the protein's sequence.")
    return letters.translate(_RARE_LETTERS)


def _refuse_title(body: str) -> None:
    """Refuse a first line that is written unlike the rest: most words spell amino acids."""
    first, _, rest = body.strip().partition("\n")
    in_blocks = all(len(word) == 10 or word.isdigit() for word in first.split())
    for sign in ("[a-z]", r"\d", r"\S \S"):
        if (
            rest.strip("*\n")
            and re.search(sign, first)
            and not re.search(sign, rest)
            and not in_blocks
        ):
            raise InputError(f"{first[:40]!r} looks like a title, not a sequence. Start it with >.")
