"""A target's sequence, and the FASTA files that give it."""

import re
import string
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count, product

from foldgauge_ingest import limits
from foldgauge_schemas.errors import InputError
from foldgauge_schemas.records import ChainSlot

_RARE_LETTERS = str.maketrans("UOBZJ", "CKXXX")
_SURELY_DNA = 30
_LIGAND_HEADER = re.compile(
    r"ligand\|.*|glycan\|.*|[^|]*\|(smiles|ccd)(\|.*)?", re.I
)  # Chai, Boltz


@dataclass(frozen=True)
class TargetSequence:
    """The letters, the number of the first, and their source: fasta, models or native.

    `gaps` are the letters before which the protein may have residues that no model has. A
    complex has `chains`, each a copy of one of its `entities`, and is those end to end.
    """

    letters: str
    first_residue: int
    source: str
    gaps: tuple[int, ...] = ()
    chains: tuple[ChainSlot, ...] = ()
    entities: tuple["TargetSequence", ...] = ()

    @property
    def stoichiometry(self) -> str:
        """Such as A2B1, with a letter an entity."""
        copies = Counter(slot.entity for slot in self.chains if not slot.is_spare) or {0: 1}
        return "".join(
            f"{name}{n}" for name, n in zip(chain_names(), copies.values(), strict=False)
        )


def chain_names() -> Iterator[str]:
    """Yield A to Z, then AA, AB and so on."""
    for size in count(1):
        yield from map("".join, product(string.ascii_uppercase, repeat=size))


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


def read_fasta(text: str, target: str = "") -> list[str]:
    """Return the chains in a FASTA file, in upper case: those named `target`, or else all.

    A chain is a record, or a part of one between ColabFold's colons.
    """
    records = [record for record in fasta_records(text) if not _LIGAND_HEADER.fullmatch(record[0])]
    named = [body for header, body in records if record_id(header).lower() == target.lower()]
    bodies = named or [body for _, body in records]
    for body in bodies:
        _refuse_title(body)
    if "\0" in text:
        raise InputError("it is binary or UTF-16, not FASTA text. Save it as plain UTF-8.")
    chains = [
        re.sub(r"[\s\d.-]", "", chain).upper().rstrip("*")
        for body in bodies
        for chain in body.split(":")
    ]
    if not chains or not all(chains):
        raise InputError(
            "it has a record with no sequence." if any(chains) else "it has no sequence."
        )
    for letters in chains:
        if odd := re.search(r"[^A-Z]", letters):
            raise InputError(f"the sequence has {odd[0]!r}, which is no amino acid or nucleotide.")
        if len(letters) > limits.MAX_CHAIN_RESIDUES:
            raise InputError(
                f"the sequence has {len(letters):,} residues, past the limit of "
                f"{limits.MAX_CHAIN_RESIDUES:,}. Cut it into domains."
            )
    if len(chains) == 1 and _is_surely_nucleic(chains[0]):
        raise InputError("it is DNA or RNA. Give the protein's sequence.")
    return chains


def as_protein(letters: str) -> str:
    """Return a FASTA's letters with the rare amino acids as their parents, or X."""
    return letters.translate(_RARE_LETTERS)


def _is_surely_nucleic(letters: str) -> bool:
    return len(letters) >= _SURELY_DNA and set(letters) <= set("ACGTN") and len(set(letters)) > 2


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
