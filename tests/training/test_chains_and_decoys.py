import numpy as np
import polars as pl
import pytest
from biotite.sequence import ProteinSequence
from biotite.sequence.align import SubstitutionMatrix, align_optimal
from scipy.integrate import quad

from foldgauge.geometry.frames import backbone_torsions, lengths
from foldgauge.geometry.neighbours import pairs_within
from foldgauge.geometry.side_chains import missing_atoms
from foldgauge.methods.features.training_record import trained_on
from foldgauge_schemas.residues import C, N, residue_types
from training import homology
from training.agreement import decoy_quality
from training.atomic_potentials import ball_density
from training.data import split_by_family, unfiltered_chains, usable_chains
from training.decoys import KINDS, make_decoy


@pytest.fixture(scope="module")
def chains(data):
    return [chain for chain in split_by_family()[1] if len(chain.structure.sequence) < 200][:12]


def test_no_family_is_on_both_sides_and_no_casp_relative_on_either(data):
    training, validation = split_by_family()
    overlap = set(pl.read_csv(data / "training" / "casp_overlap.tsv", separator="\t")["id"])

    assert len(training) > 5 * len(validation) > 500
    assert not {chain.family for chain in training} & {chain.family for chain in validation}
    assert "1fcj_A" in overlap & {chain.name for chain in unfiltered_chains()}
    assert not overlap & {chain.name for chain in usable_chains()}


def test_the_homology_search_scores_as_biotite_does(chains):
    first = chains[0].structure.sequence
    matrix = SubstitutionMatrix.std_protein_matrix()
    for second in (chains[1].structure.sequence, first[:20] + "GGG" + first[20:30] + first[35:]):
        pair = ProteinSequence(first), ProteinSequence(second)
        (expected,) = align_optimal(*pair, matrix, (-12, -1), local=True, max_number=1)

        profile = np.ascontiguousarray(homology.blosum62()[:, residue_types(second)])
        assert homology._local_score(residue_types(first), profile) == expected.score


def test_the_shipped_record_knows_training_proteins_and_their_variants(data):
    sequences = [chain.structure.sequence for chain in usable_chains()[::40]]
    sequence = max(sequences, key=len)
    tag = "MGSSHHHHHHSSGLVPRGSH"
    mutant = "".join("A" if k % 20 == 0 else letter for k, letter in enumerate(sequence))

    assert all(map(trained_on, sequences))
    assert all(map(trained_on, [tag + sequence, sequence[100:170], mutant]))
    assert not any(map(trained_on, ["", "ACD", tag, *(tag + s[::-1] for s in sequences)]))


def test_the_ball_density_sums_to_one_within_the_cutoff():
    assert quad(lambda r: ball_density(r, 14.0), 0, 15)[0] == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize("kind", KINDS)
def test_decoys_are_whole_sound_chains(chains, kind):
    for seed, chain in enumerate(chains[:5]):
        decoy = make_decoy(chain, np.random.default_rng(seed), kind).structure

        assert decoy.sequence == chain.structure.sequence
        assert not missing_atoms(decoy).any()
        assert np.nanmedian(abs(lengths(decoy.atoms[1:, N] - decoy.atoms[:-1, C]) - 1.33)) < 0.05
        assert np.nanmedian(np.degrees(abs(backbone_torsions(decoy.atoms)[:, 2]))) > 170
        assert len(pairs_within(decoy.ca, 2.7).first) <= 1


def test_decoys_span_the_range_of_quality(chains):
    assert np.median(decoy_quality(chains, "loops")) > 0.8
    assert 0.4 < np.median(decoy_quality(chains, "register")) < 0.8
    assert np.median(decoy_quality(chains, "wrong-fold")) < 0.3


def test_a_seed_fixes_a_decoy(chains):
    first, again, other = (
        make_decoy(chains[0], np.random.default_rng(s)).structure for s in (1, 1, 2)
    )

    np.testing.assert_array_equal(first.atoms, again.atoms)
    assert not np.allclose(first.ca, other.ca, equal_nan=True)
