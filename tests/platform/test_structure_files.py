import gemmi
import numpy as np
import pytest

from foldgauge.structure_files import structure_text
from foldgauge_schemas.errors import FoldgaugeError
from foldgauge_schemas.records import ChainSlot, Structure
from foldgauge_schemas.residues import (
    ATOM_NAMES,
    EXPECTED_ATOMS,
    LETTERS,
    NUCLEOTIDE_BACKBONE,
    RESIDUE_NAMES,
)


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
        assert file_format == "pdb" or (residue.subchain, residue.label_seq) == ("A", index + 1)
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


@pytest.mark.parametrize("file_format", ["pdb", "cif"])
def test_a_complex_keeps_its_chains_their_numbers_and_dna_apart_from_rna(file_format):
    sequence = "GAacgtacg"
    atoms = np.random.default_rng(0).uniform(-9, 9, (9, 23, 3)).astype(np.float32)
    atoms[2:6, NUCLEOTIDE_BACKBONE.index("O2'")] = np.nan
    chains = ChainSlot("P", 0, 0, 2, 7), ChainSlot("D1", 1, 2, 4), ChainSlot("R", 2, 6, 3)

    text = structure_text(Structure(sequence, atoms, chains), file_format=file_format)

    model = gemmi.read_structure_string(text.encode())[0]
    assert {chain.name: [f"{r.name}{r.seqid}" for r in chain] for chain in model} == {
        "P": ["GLY7", "ALA8"],
        "D1": ["DA1", "DC2", "DG3", "DT4"],
        "R": ["A1", "C2", "G3"],
    }
    np.testing.assert_allclose(model["R"][2]["C3'"][0].pos.tolist(), atoms[8, 1], atol=6e-4)
