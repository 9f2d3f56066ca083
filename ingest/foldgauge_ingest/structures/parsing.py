"""The one reader of PDB, CASP TS and mmCIF. Content decides the format, not the file's name."""

import math
import re
from collections.abc import Iterator

import gemmi
import numpy as np

from foldgauge_ingest import limits
from foldgauge_ingest.structures.chains import AtomTable, FileChains, polymer_chains
from foldgauge_schemas.errors import InputError
from foldgauge_schemas.residues import RESIDUE_NAMES

_BYTE_ORDER_MARK = b"\xef\xbb\xbf"
_MODEL_END = re.compile(rb"\n(?:END|MODEL)")
_ATOM_LINE = re.compile(rb"\n((?:ATOM[ \d]|HETATM)[^\n]{0,61})")
_SEGMENT_ALONE = re.compile(rb"(\n(?:ATOM  |HETATM).{14})  (.{50})(\S) {3}")
_UNUSUAL_COORDINATES = re.compile(
    rb"\n(?=ATOM[ \d]|HETATM)(?!.{30}(?: {3}| {2}[-\d]| [-\d]\d|[-\d]\d\d)\d\.\d{3}"
    rb"(?: {3}| {2}[-\d]| [-\d]\d|[-\d]\d\d)\d\.\d{3}"
    rb"(?: {3}| {2}[-\d]| [-\d]\d|[-\d]\d\d)\d\.\d{3})([^\n]*)"
)
_FOURTH_LETTER = re.compile(rb"(\nATOM.{13})([A-Z]{3}[A-Z\d])")
# gemmi reads no atoms, and says nothing, from a table that lacks one of these.
_CIF_DEFAULTS = {"label_alt_id": ".", "label_asym_id": ".", "type_symbol": "X", "id": "0"}


def read_structure(data: bytes) -> list[FileChains]:
    """Return each MODEL of a file. Raise InputError with the cause if it is damaged."""
    text = b"\n" + data.removeprefix(_BYTE_ORDER_MARK)
    if b"\r" in text:
        text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if b"\0" in text and _ATOM_LINE.search(text):
        raise InputError("part of it is NUL bytes, as a crash leaves them. Copy it again.")
    try:
        tables = _cif_tables(text) if b"_atom_site." in text else _pdb_tables(text)
        models = [polymer_chains(table) for table in tables]
    except (RuntimeError, ValueError, IndexError) as error:
        raise InputError(f"it is not valid PDB or mmCIF: {str(error).splitlines()[0]}") from None
    if not models:
        raise InputError(_why_no_atoms(data))
    if not any(model.chains for model in models):
        raise InputError("it has no amino acid with a CA atom, and no nucleotide with a C3'.")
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


def _pdb_tables(text: bytes) -> Iterator[AtomTable]:
    # gemmi reads stars and blanks as 0, which real models also have.
    for match in _UNUSUAL_COORDINATES.finditer(text):
        if not _has_coordinates(match[1]):
            number = text.count(b"\n", 0, match.start()) + 1
            shown = match[1][30:54].decode("ascii", "replace")
            raise InputError(
                f"line {number}: the coordinates {shown!r} are not three finite numbers "
                "in columns 31-54. Write the model again."
            )
    before, last = text.rsplit(b"\n", 2)[-2:]
    if (
        last
        and before[:4] == last[:4] in (b"ATOM", b"HETA")
        and len(last) < len(before.rstrip()) - 2
    ):
        raise InputError("it is truncated: its last line is cut short. Copy it again.")
    # gemmi would take the fourth letter of a force field's residue name for a chain ID.
    if (long := len(_FOURTH_LETTER.findall(text))) and 2 * long < text.count(b"\nATOM"):
        text = _FOURTH_LETTER.sub(_three_letters, text)
    text = _SEGMENT_ALONE.sub(rb"\1 \3\2", text)
    # gemmi stops at END, which closes each model of a CASP submission.
    for count, part in enumerate(_MODEL_END.split(text)):
        if count > 2 * limits.MAX_POOL_MODELS:
            raise InputError(f"it is past the limit of {limits.MAX_POOL_MODELS:,} models.")
        if lines := _ATOM_LINE.findall(part):
            table = _atom_table(gemmi.read_pdb_string(b"\n".join([*lines, b""])))
            if table.repeats_residues():
                # gemmi merges the copies. Serial numbers of our own give the order back.
                lines = [b"%b%5d%b" % (s[:6], i % 100_000, s[11:]) for i, s in enumerate(lines)]
                table = _atom_table(
                    gemmi.read_pdb_string(b"\n".join([*lines, b""]))
                ).in_serial_order()
            yield table


def _three_letters(match: re.Match[bytes]) -> bytes:
    name = match[2]
    return match[1] + (name[:3] if name[:3].decode("latin-1") in RESIDUE_NAMES else name[1:]) + b" "


def _has_coordinates(line: bytes) -> bool:
    try:
        return len(line) >= 54 and all(math.isfinite(float(line[i : i + 8])) for i in (30, 38, 46))
    except ValueError:
        return False


def _cif_tables(text: bytes) -> Iterator[AtomTable]:
    for block in gemmi.cif.read_string(text[1:]):
        if loop := block.find_loop("_atom_site.Cartn_x").get_loop():
            for column, value in _CIF_DEFAULTS.items():
                if not block.find_values(f"_atom_site.{column}"):
                    loop.add_columns([f"_atom_site.{column}"], value)
            table = _atom_table(gemmi.make_structure_from_block(block))
            starts = np.flatnonzero(np.diff(table.models)) + 1
            for rows in np.split(np.arange(len(table.models)), starts):
                if len(rows):
                    model = table.take(rows)
                    yield model.in_serial_order() if model.repeats_residues() else model


def _atom_table(structure: gemmi.Structure) -> AtomTable:
    chains = [chain for model in structure for chain in model]
    names = np.repeat([c.name.encode() for c in chains], [c.count_atom_sites() for c in chains])
    for chain in chains:
        if len(chain.name) > 4:  # Predictors let users name chains; the flat table has no room.
            chain.name = ""
            for residue in chain:
                residue.subchain = ""
    flat = gemmi.FlatStructure(structure)
    flat.strings_as_numbers = False
    table = AtomTable(
        models=flat.model_num,
        serials=flat.serials,
        chains=names,
        numbers=flat.resnums,
        insertion_codes=flat.icodes,
        residue_names=np.asarray(flat.residue_names),
        hetero=flat.het_flags == ord("H"),
        names=np.asarray(flat.atom_names),
        altlocs=flat.altlocs,
        occupancies=flat.occ,
        b_factors=flat.b_iso,
        xyz=flat.pos,
    )
    if not (np.abs(table.xyz) < limits.MAX_COORDINATE).all():
        raise InputError(
            f"some coordinates are not finite numbers under {limits.MAX_COORDINATE:,.0f} Å. "
            "Write the model again."
        )
    return table
