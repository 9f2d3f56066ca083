"""A structure as the text of a PDB or mmCIF file, as chain A."""

import functools
import textwrap
from collections.abc import Iterable
from typing import Literal

import numpy as np

from foldgauge_schemas.errors import FoldgaugeError
from foldgauge_schemas.records import Structure
from foldgauge_schemas.residues import ATOM_NAMES, RESIDUE_NAMES, residue_types

FileFormat = Literal["pdb", "cif"]

_HAS_NAME = np.array(ATOM_NAMES) != ""
_MAX_B_FACTOR = 999.99
_CIF_COLUMNS = (
    "group_PDB id type_symbol label_atom_id label_alt_id label_comp_id label_asym_id "
    "label_entity_id label_seq_id pdbx_PDB_ins_code Cartn_x Cartn_y Cartn_z occupancy "
    "B_iso_or_equiv auth_seq_id auth_asym_id pdbx_PDB_model_num"
)
_CIF_HEADER = "_entity.id 1\n_entity.type polymer\nloop_\n" + "".join(
    f"_atom_site.{column}\n" for column in _CIF_COLUMNS.split()
)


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
        The number of the first residue of the sequence, present or not.
    """
    filled = ~np.isnan(structure.atoms[..., 0]) & _HAS_NAME[residue_types(structure.sequence)]
    residues = filled.nonzero()[0]
    values = np.zeros((len(residues), 4))
    values[:, :3] = structure.atoms[filled]
    if b_factors is not None:
        values[:, 3] = np.fmin(b_factors, _MAX_B_FACTOR).clip(-99.99)[residues]
    if file_format == "pdb":
        _check_pdb_columns(values[:, :3], residues + first_residue)
    template = _template(structure.sequence, filled.tobytes(), first_residue, file_format)
    atoms = template % tuple(values.ravel().tolist())

    printable = (remark.encode("ascii", "replace").decode() for remark in remarks)
    lines = [line for remark in printable for line in textwrap.wrap(remark, 69)]
    if file_format == "pdb":
        return "".join(f"REMARK 999 {line}\n" for line in lines) + atoms + "TER\nEND\n"
    return "data_model\n" + "".join(f"# {line}\n" for line in lines) + _CIF_HEADER + atoms


def _check_pdb_columns(coordinates: np.ndarray, numbers: np.ndarray) -> None:
    rounded = coordinates.round(3)
    if len(numbers) > 99_999 or any(
        ((v <= -1000) | (v >= 10_000)).any() for v in (rounded, numbers)
    ):
        raise FoldgaugeError(
            "A coordinate, a residue number or the number of atoms does not fit the columns of "
            "a PDB file. Write mmCIF instead."
        )


@functools.lru_cache(maxsize=8)
def _template(sequence: str, filled: bytes, first_residue: int, file_format: FileFormat) -> str:
    """Return the atom records with blanks for x, y, z and B. Models of a target share them."""
    types = residue_types(sequence).tolist()
    atoms = np.argwhere(np.frombuffer(filled, dtype=bool).reshape(len(sequence), -1)).tolist()
    lines = []
    for serial, (index, slot) in enumerate(atoms, 1):
        atom, residue = ATOM_NAMES[types[index]][slot], RESIDUE_NAMES[types[index]]
        number = index + first_residue
        if file_format == "pdb":
            lines.append(
                f"ATOM  {serial:5}  {atom:<3} {residue} A{number:4}    "
                f"%8.3f%8.3f%8.3f  1.00%6.2f           {atom[0]}\n"
            )
        else:
            lines.append(
                f"ATOM {serial} {atom[0]} {atom} . {residue} A 1 {index + 1} ? "
                f"%.3f %.3f %.3f 1 %.2f {number} A 1\n"
            )
    return "".join(lines)
