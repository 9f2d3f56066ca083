"""A structure as the text of a PDB or mmCIF file, written by gemmi. A single chain is chain A."""

import functools
import textwrap
from collections.abc import Iterable
from typing import Literal

import gemmi
import numpy as np

from foldgauge_schemas.errors import FoldgaugeError
from foldgauge_schemas.records import ChainSlot, Structure
from foldgauge_schemas.residues import (
    NUCLEOTIDE_BACKBONE,
    POLYMER_ATOM_NAMES,
    RESIDUE_NAMES,
    polymer_types,
)

FileFormat = Literal["pdb", "cif"]

_HAS_NAME = np.array(POLYMER_ATOM_NAMES) != ""
_RIBOSE_OXYGEN = NUCLEOTIDE_BACKBONE.index("O2'")
NO_ESTIMATE = 999.99
"""The most that the B-factor column holds."""


def structure_text(
    structure: Structure,
    *,
    b_factors: np.ndarray | None = None,
    first_residue: int = 1,
    file_format: FileFormat = "pdb",
    remarks: Iterable[str] = (),
) -> str:
    """Return the atoms that `structure` has, with `remarks` above them.

    Parameters
    ----------
    b_factors : ndarray, shape (L,), optional
        Given to every atom of a residue; default 0. The column holds at most 999.99, and NaN is
        written as that, so that a residue with no estimate never looks accurate.
    first_residue : int
        The number of a single chain's first residue, present or not. A complex's chains each
        have their own.
    """
    atoms = as_gemmi(structure, b_factors=b_factors, first_residue=first_residue)
    return gemmi_text(atoms, file_format, remarks)


def slots_of(structure: Structure, first_residue: int = 1) -> tuple[ChainSlot, ...]:
    """Return the chains of a complex, or a single chain as chain A."""
    return structure.chains or (ChainSlot("A", 0, 0, len(structure.sequence), first_residue),)


def residue_names(structure: Structure, slot: ChainSlot) -> list[str]:
    """Return the name of each residue of a chain, present or not."""
    return _residue_names(
        structure.sequence[slot.rows], ~np.isnan(structure.atoms[slot.rows, :, 0])
    )


def _residue_names(letters: str, filled: np.ndarray) -> list[str]:
    if not letters.islower():
        return [RESIDUE_NAMES[kind] for kind in polymer_types(letters).tolist()]
    is_rna = "u" in letters or filled[:, _RIBOSE_OXYGEN].any()
    return [("" if is_rna else "D") + letter.upper() for letter in letters]


def as_gemmi(
    structure: Structure, *, b_factors: np.ndarray | None = None, first_residue: int = 1
) -> gemmi.Structure:
    """Return the atoms that `structure` has. The options are those of `structure_text`."""
    named = _HAS_NAME[polymer_types(structure.sequence), : structure.atoms.shape[1]]
    filled = ~np.isnan(structure.atoms[..., 0]) & named
    chains = slots_of(structure, first_residue)
    flat = gemmi.FlatStructure(_unplaced_atoms(structure.sequence, chains, filled.tobytes()))
    flat.pos[:] = structure.atoms[filled].astype(np.float64).round(3)
    if b_factors is not None:
        flat.b_iso[:] = np.fmin(b_factors, NO_ESTIMATE).clip(-99.99).round(2)[filled.nonzero()[0]]
    atoms = flat.generate_structure()
    # The flat table has no place for mmCIF's own numbering, nor for a chain's name of any length.
    for chain in atoms[0]:
        slot = chains[int(chain.name)]
        chain.name, before_first = slot.name, slot.first_residue - 1
        for residue in chain:
            residue.subchain, residue.label_seq = (
                chain.name,
                (residue.seqid.num or 0) - before_first,
            )
    return atoms


def gemmi_text(atoms: gemmi.Structure, file_format: FileFormat, remarks: Iterable[str] = ()) -> str:
    """Return a file's text, refusing what the columns of a PDB file cannot hold."""
    if file_format == "cif":
        atoms.setup_entities()
        groups = gemmi.MmcifOutputGroups(True, cell=False, symmetry=False)
        return with_remarks(atoms.make_mmcif_document(groups).as_string(), remarks)
    if not fits_pdb(atoms):
        raise FoldgaugeError(
            "A coordinate, a residue's number or name, a chain's name or the number of atoms does "
            "not fit the columns of a PDB file. Write mmCIF instead."
        )
    options = gemmi.PdbWriteOptions(minimal=True, cryst1_record=False, end_record=True)
    head = "".join(f"REMARK 999 {line}\n" for line in _lines(remarks))
    return head + atoms.make_pdb_string(options)


def with_remarks(mmcif: str, remarks: Iterable[str]) -> str:
    """Return mmCIF text with `remarks` as comments under its first line."""
    heading, _, rest = mmcif.partition("\n")
    return "\n".join([heading, *(f"# {line}" for line in _lines(remarks)), rest])


def _lines(remarks: Iterable[str]) -> list[str]:
    printable = (remark.encode("ascii", "replace").decode() for remark in remarks)
    return [line for remark in printable for line in textwrap.wrap(remark, 69)]


def fits_pdb(atoms: gemmi.Structure) -> bool:
    """Whether the columns of a PDB file can hold all names and numbers."""
    model = atoms[0]
    if any(len(c.name) > 2 for c in model) or any(
        len(n) > 3 for n in model.get_all_residue_names()
    ):
        return False
    flat = gemmi.FlatStructure(atoms)
    numbers: np.ndarray = np.append(flat.pos, flat.resnums)
    return len(flat.pos) <= 99_999 and bool(((numbers > -1000) & (numbers < 10_000)).all())


@functools.lru_cache(maxsize=8)
def _unplaced_atoms(sequence: str, chains: tuple[ChainSlot, ...], mask: bytes) -> gemmi.Structure:
    """Return the named atoms, all at the origin, in chains named by their place in `chains`.

    The models of a target mostly share them.
    """
    filled = np.frombuffer(mask, dtype=bool).reshape(len(sequence), -1)
    types, model = polymer_types(sequence).tolist(), gemmi.Model(1)
    for number, slot in enumerate(chains):
        chain = gemmi.Chain(str(number))
        names = _residue_names(sequence[slot.rows], filled[slot.rows])
        for index in np.flatnonzero(filled[slot.rows].any(axis=1)).tolist():
            residue, kind = gemmi.Residue(), types[slot.start + index]
            residue.name = names[index]
            residue.seqid = gemmi.SeqId(slot.first_residue + index, " ")
            residue.het_flag, residue.entity_type = "A", gemmi.EntityType.Polymer
            for place in np.flatnonzero(filled[slot.start + index]).tolist():
                residue.add_atom(_atom(POLYMER_ATOM_NAMES[kind][place]))
            chain.add_residue(residue)
        if len(chain):
            model.add_chain(chain)
    structure = gemmi.Structure()
    structure.name = "model"
    structure.add_model(model)
    return structure


@functools.cache
def _atom(name: str) -> gemmi.Atom:
    atom = gemmi.Atom()
    atom.name, atom.element, atom.occ, atom.b_iso = name, gemmi.Element(name[0]), 1, 0
    return atom
