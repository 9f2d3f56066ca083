import gemmi
import numpy as np
import pytest

from foldgauge.structure_files import structure_text
from foldgauge_schemas.errors import FoldgaugeError
from foldgauge_schemas.records import Structure
from foldgauge_schemas.residues import ATOM_NAMES, EXPECTED_ATOMS, LETTERS, RESIDUE_NAMES


def every_residue_type(scale=50):
    atoms = np.random.default_rng(0).uniform(-scale, scale, (21, 15, 3)).astype(np.float32)
    atoms[~EXPECTED_ATOMS] = np.nan
    atoms[3] = np.nan
    return Structure(LETTERS, atoms)


@pytest.mark.parametrize("file_format", ["pdb", "cif"])
def test_gemmi_reads_back_what_was_written(file_format):
    structure = every_residue_type(scale=990)
    errors = np.arange(21.0)
    errors[5] = np.nan

    text = structure_text(
        structure,
        b_factors=errors,
        first_residue=-2,
        file_format=file_format,
        remarks=["100% in Å\nATOM and not a record"],
    )

    chain = gemmi.read_structure_string(text.encode())[0]["A"]
    assert [residue.seqid.num + 2 for residue in chain] == [i for i in range(21) if i != 3]
    for residue in chain:
        index = residue.seqid.num + 2
        slots = EXPECTED_ATOMS[index].nonzero()[0]
        assert residue.name == RESIDUE_NAMES[index]
        assert [atom.name for atom in residue] == [ATOM_NAMES[index][slot] for slot in slots]
        assert [atom.element.name for atom in residue] == [atom.name[0] for atom in residue]
        positions = [atom.pos.tolist() for atom in residue]
        np.testing.assert_allclose(positions, structure.atoms[index, slots], atol=6e-4)
        assert residue[0].b_iso == pytest.approx(999.99 if index == 5 else index)


def test_what_overflows_pdb_columns_is_refused_and_fits_mmcif():
    far = every_residue_type(scale=5000)
    with pytest.raises(FoldgaugeError, match="mmCIF"):
        structure_text(far)
    assert len(gemmi.read_structure_string(structure_text(far, file_format="cif"))[0]["A"]) == 20
