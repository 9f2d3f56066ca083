import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import foldgauge
from foldgauge_ingest.targets.model_sequence import sequence_of_models
from foldgauge_ingest.targets.pairing import choose_chain, pair
from foldgauge_ingest.targets.sequences import read_fasta
from foldgauge_schemas.errors import InputError
from foldgauge_schemas.records import Chain
from foldgauge_schemas.residues import AMINO_ACIDS, CA


def protein(seed, length=120):
    return "".join(np.random.default_rng(seed).choice(list(AMINO_ACIDS), length))


def chain(sequence, positions, numbers):
    atoms = np.zeros((len(positions), 15, 3), dtype=np.float32)
    atoms[:, CA, 0] = 3.8 * np.array(positions)
    letters = "".join(sequence[i] for i in positions)
    return Chain("A", letters, np.array(numbers), " " * len(letters), atoms, atoms[:, 0, 0])


@given(st.integers(0, 999), st.integers(0, 30), st.integers(0, 20), st.integers(-200, 900))
def test_shifted_numbers_pair_as_the_right_ones(seed, start, gap, shift):
    sequence, positions = protein(seed), [*range(start, 50), *range(50 + gap, 110)]
    paired = pair(chain(sequence, positions, np.add(positions, shift)), sequence)
    assert paired.positions.tolist() == positions
    assert paired.way == ("number" if shift == 1 else "alignment")


@given(st.integers(0, 999), st.integers(10, 100), st.integers(1, 9))
def test_numbers_that_run_through_a_gap_are_not_trusted(seed, at, gap):
    sequence, positions = protein(seed), [*range(at), *range(at + gap, 120)]
    paired = pair(chain(sequence, positions, range(1, len(positions) + 1)), sequence)
    assert paired.positions.tolist() == positions


@given(st.integers(0, 999), st.integers(10, 200))
def test_another_protein_is_refused(seed, length):
    other = chain(protein(seed + 1000, length), range(length), range(1, length + 1))
    with pytest.raises(InputError, match="identity"):
        choose_chain([other], protein(seed))


def test_sequence_comes_from_models_in_any_order():
    sequence = protein(1)
    parts = [chain(sequence, r, np.add(r, 1)) for r in (range(5, 80), range(40, 110), range(9, 70))]
    wrong = chain(protein(2, 300), range(300), range(300))
    for models in ([*parts, wrong], [wrong, *parts[::-1]]):
        found = sequence_of_models(models)
        assert (found.letters, found.first_residue) == (sequence[5:110], 6)


@given(
    st.text(AMINO_ACIDS, min_size=1, max_size=200),
    st.integers(1, 80),
    st.sampled_from(["\n", "\r\n", "\r", " \n\n"]),
    st.sampled_from(["", ">x y|z", ">P1;x\nsome words", "My protein\n>x", "; note\n>x"]),
    st.sampled_from([str.upper, str.lower, lambda s: f"10 {s}", lambda s: f'"{s}"']),
    st.sampled_from(["", "*"]),
)
def test_fasta_as_people_save_it(sequence, width, line_end, header, spell, stop):
    lines = [spell(sequence[i : i + width]) for i in range(0, len(sequence), width)]
    assert read_fasta(line_end.join([header, *lines, stop])) == [sequence]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (">a\n", "no sequence"),
        ("my protein\nACDEF", "title"),
        ("T1006\nACDEF", "title"),
        (">a\nAA::CC", "no sequence"),
        ("A" * 5001, "limit"),
    ],
)
def test_ambiguous_fasta_names_the_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        read_fasta(text)


def test_rmsds_of_the_lattice_decoys(decoys):
    folder = decoys / "4state_reduced/1ctf"
    lines = [line.split() for line in (folder / "rmsds.txt").read_text().splitlines()]
    listed = {words[4].removesuffix(".pdb"): float(words[-1]) for words in lines}
    scores = foldgauge.compare(folder / "models", folder / "native.pdb", measures=["rmsd"])
    assert scores.height == 629
    assert scores["rmsd"].to_list() == pytest.approx([listed[m] for m in scores["model"]], abs=0.01)


def test_renumbered_native_pairs_through_its_gap(decoys):
    folder = decoys / "renumbered_native/T0288"
    native = folder / "extra/2gzv_renumbered.pdb"
    residues = foldgauge.compare(folder / "models/3D-JIGSAW_TS1", native, residues=True)
    # Paired by number, every residue after the gap would be two places, some 6 Å, off.
    assert residues.filter(residues["residue"] > 30)["distance"].median() < 1.5


def test_modern_models_score_with_no_options(decoys, tmp_path):
    store = tmp_path / "store.duckdb"
    for name in ("af2_esmfold", "modern_mmcif", "renumbered_native"):
        foldgauge.run(decoys / name, methods=[], store=store)
    assert foldgauge.sql("FROM rejected_files", store=store).is_empty()
    truth = foldgauge.sql("FROM model_truth", store=store)
    assert truth.height == 55
    shifted = truth.filter(truth["target"].is_in(["1rn1", "1shf"]))  # Numbered unlike their models.
    assert shifted["rmsd"].max() < 1
    notes = foldgauge.sql("SELECT note FROM pairings WHERE name = 'boltz1_complex'", store=store)
    assert "chain A chosen of 2" in notes.item()
