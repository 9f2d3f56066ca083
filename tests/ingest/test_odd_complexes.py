"""Which chains make up a target, for pools whose files and FASTA do not plainly agree."""

import random

import gemmi
import numpy as np
import pytest

from training.targets import read_targets

draw = random.Random(1)
A, B, C, FOREIGN = ("".join(draw.choices("ACDEFGHIKLMNPQRSTVWY", k=n)) for n in (110, 90, 60, 50))
LIKE_A = "".join("W" if i % 12 == 6 else letter for i, letter in enumerate(A))


def pdb(*chains, ids="ABCDEFGH"):
    """Helices of CA atoms side by side, numbered on, with a TER after each."""
    lines, number = [], 0
    for k, letters in enumerate(chains):
        for i, letter in enumerate(letters):
            number, name = number + 1, gemmi.expand_one_letter(letter, gemmi.ResidueKind.AA)
            x, y, z = 2.3 * np.cos(1.745 * i) + 10 * k, 2.3 * np.sin(1.745 * i), 1.5 * i
            lines.append(
                f"ATOM  {number:5}  CA  {name} {ids[k]}{number:4}    {x:8.3f}{y:8.3f}{z:8.3f}"
            )
        lines.append("TER")
    return "\n".join(lines)


def blank(*chains):
    return pdb(*chains, ids=" " * len(chains))


CASES = {
    "chains that are alike": ([pdb(A, LIKE_A, B), pdb(LIKE_A, B, A)], [], "A1B1C1", 310),
    "a peptide of the protein": ([pdb(A, A[20:32])], [], "A1B1", 122),
    "no chain IDs": ([blank(A, B)], [], "A1B1", 200),
    "no chain IDs, and copies": ([blank(A, A, B)], [], "A2B1", 310),
    "no chain IDs in one model": ([blank(A, B), pdb(A, B)], [], "A1B1", 200),
    "a partner after TER in one model": ([blank(B, A), pdb(A), pdb(A)], [], "A1", 110),
    "domains apart in most models": ([*[blank(A[:50], A[50:])] * 4, pdb(A)], [], "A1", 110),
    "two IDs for one protein": ([pdb(A[50:], A[:50]), pdb(A), pdb(A)], [A], "A1", 110),
    "a FASTA without its colon": ([pdb(A, B)], [A + B], "A1B1", 200),
    "a linker": ([pdb(A + "G" * 25 + B + "G" * 25 + A)], [A, A, B], "A2B1", 310),
    "a FASTA of many, and a partner": ([pdb(A), pdb(A), pdb(A, FOREIGN)], [B, A, C], "A1", 110),
    "a FASTA of too few": ([pdb(A, B, C)], [A, B], "A1B1C1", 260),
}


@pytest.fixture
def load(tmp_path):
    def write_and_read(models, records, native=None):
        (tmp_path / "models").mkdir()
        for number, text in enumerate(models):
            (tmp_path / f"models/m{number}.pdb").write_text(text)
        if records:
            (tmp_path / "sequence.fasta").write_text("".join(f">x\n{r}\n" for r in records))
        if native:
            (tmp_path / "native.pdb").write_text(native)
        return read_targets(tmp_path)[0]

    return write_and_read


@pytest.mark.parametrize(
    ("models", "records", "stoichiometry", "length"), CASES.values(), ids=CASES
)
def test_every_model_covers_the_target(load, models, records, stoichiometry, length):
    loaded = load(models, records)

    assert loaded.placed.sequence.stoichiometry == stoichiometry
    assert [model.present.sum() for model in loaded.structures] == [length] * len(models)
    assert len(loaded.target.sequence) == length


def test_a_native_that_is_a_fusion_of_the_chains(load):
    native = load([pdb(A, B)], [], native=pdb(B + A)).whole_native

    assert [(slot.entity, slot.length) for slot in native.structure.chains] == [(1, 90), (0, 110)]


@pytest.mark.parametrize(
    "native",
    [
        pdb(A[:50], A[50:]),
        pdb(FOREIGN, ids=" ") + "\n" + pdb(FOREIGN * 10, A, ids="  ").split("TER\n")[1],
    ],
    ids=["cleaved", "after a partner, and numbered from 501"],
)
def test_a_native_of_one_protein_is_all_of_it_and_no_more(load, native):
    assert load([pdb(A)], [], native=native).whole_native.structure.present.sum() == len(A)
