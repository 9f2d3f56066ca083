"""The one reader of PDB, CASP TS and mmCIF. Content decides the format, not the file's name."""

import re

from foldgauge_ingest import limits
from foldgauge_ingest.structures.chains import FileChains, polymer_chains
from foldgauge_ingest.structures.mmcif_text import is_mmcif, mmcif_tables
from foldgauge_ingest.structures.pdb_text import pdb_tables
from foldgauge_schemas.errors import InputError

_BYTE_ORDER_MARK = b"\xef\xbb\xbf"
_ATOM_LINE = re.compile(rb"^(?:ATOM[ \d]|HETATM)", re.M)


def read_structure(data: bytes) -> list[FileChains]:
    """Return each MODEL of a file. Raise InputError with the cause if it is damaged."""
    text = data.removeprefix(_BYTE_ORDER_MARK)
    if b"\r" in text:
        text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if b"\0" in text and _ATOM_LINE.search(text):
        raise InputError("part of it is NUL bytes, as a crash leaves them. Copy it again.")
    try:
        models = list(map(polymer_chains, (mmcif_tables if is_mmcif(text) else pdb_tables)(text)))
    except (RuntimeError, ValueError, IndexError) as error:
        raise InputError(f"it is not valid PDB or mmCIF: {str(error).splitlines()[0]}") from None
    if not models:
        raise InputError(_why_no_atoms(data))
    longest = max((len(chain.sequence) for model in models for chain in model.chains), default=0)
    if not longest:
        raise InputError("it has no amino acid with a CA atom, and no nucleotide with a C3'.")
    if longest > limits.MAX_CHAIN_RESIDUES:
        raise InputError(
            f"a chain has {longest:,} residues, past the limit of "
            f"{limits.MAX_CHAIN_RESIDUES:,}. Cut it into domains."
        )
    return [model for model in models if model.chains]


def _why_no_atoms(data: bytes) -> str:
    head = data[:2048].removeprefix(_BYTE_ORDER_MARK).strip().lower()
    if not head:
        return "the file is empty. Copy or download it again."
    if head.startswith(b"version https://git-lfs"):
        return "it is a Git LFS pointer, not the structure. Run `git lfs pull`."
    if b"<html" in head or head.startswith(b"<!doctype"):
        return "it is an HTML page, not a structure. Download it again."
    if b"\0" in head:
        return "it is binary or UTF-16, not PDB or mmCIF text. Save it as plain UTF-8."
    return "it has no atoms. PDB, CASP TS and mmCIF files can be read."
