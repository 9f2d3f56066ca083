import numpy as np
import pytest
from biotite.structure import dihedral
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from foldgauge.geometry.backbone import backbone_from_trace, chain_from_torsions, ideal_cb
from foldgauge.geometry.frames import backbone_torsions, dihedrals, lengths
from foldgauge.geometry.side_chains import complete, missing_atoms, place_side_chains, repack
from foldgauge_schemas.records import Structure
from foldgauge_schemas.residues import AMINO_ACIDS, CA, CB, LETTERS, SLOTS, C, N, O
from training.agreement import with_crystals


@pytest.fixture(scope="module")
def crystals(load_pool):
    return [load_pool(name).native for name in ("T0861-D1", "T0871-D1", "T0889-D1", "T0944-D1")]


def test_dihedrals_match_biotite():
    points = np.random.default_rng(0).normal(size=(4, 50, 3))

    assert dihedrals(*points) == pytest.approx(dihedral(*points), abs=1e-4)


@given(arrays(float, (12, 3), elements=st.floats(-3, 3)))
def test_a_chain_has_the_torsions_that_it_was_built_with(torsions):
    measured = backbone_torsions(chain_from_torsions(torsions)).ravel()

    assert np.isnan(measured[[0, -2, -1]]).all()
    assert measured[1:-2] == pytest.approx(torsions.ravel()[1:-2], abs=1e-3)


def test_no_torsion_spans_a_break():
    atoms = chain_from_torsions(np.ones((6, 3)))
    atoms[3:] += 10

    assert np.argwhere(np.isnan(backbone_torsions(atoms)[1:-1])).tolist() == [
        [1, 1],
        [1, 2],
        [2, 0],
    ]


def test_ideal_cb_is_where_crystals_have_it(crystals):
    atoms = crystals[0].atoms

    assert np.nanmedian(lengths(ideal_cb(atoms) - atoms[:, CB])) < 0.1


def test_packing_finds_most_crystal_rotamers_and_beats_not_packing(crystals):
    packed, placed = (with_crystals(build, crystals) for build in (repack, place_side_chains))

    assert packed["chi1 within 40°"] > max(0.8, placed["chi1 within 40°"] + 0.1)
    assert packed["N, C and O RMSD"] == 0


def test_a_ca_trace_is_enough(crystals):
    figures = with_crystals(lambda crystal: repack(backbone_from_trace(crystal)), crystals)

    assert figures["N, C and O RMSD"] < 0.5
    assert figures["chi1 within 40°"] > 0.72


@pytest.mark.parametrize("letter", AMINO_ACIDS.replace("G", ""))
def test_built_side_chains_have_the_bonds_of_real_ones(crystals, letter):
    rows = np.array(list("".join(c.sequence for c in crystals))) == letter

    def distances(structures):
        atoms = np.concatenate([s.atoms for s in structures])[rows][:, [N, CA, C, *range(CB, 14)]]
        return np.ma.median(
            np.ma.masked_invalid(lengths(atoms[:, None] - atoms[:, :, None])), axis=0
        )

    real, built = distances(crystals), distances(map(place_side_chains, crystals))

    # Under 2.6 Å are the bonds and the angles.
    assert abs(built - real)[real < 2.6].max() < 0.1


def test_repacking_ignores_the_side_chains_that_were_there(crystals):
    bare = crystals[0].atoms.copy()
    bare[:, CB:-1] = np.nan

    np.testing.assert_array_equal(
        repack(Structure(crystals[0].sequence, bare)).atoms, repack(crystals[0]).atoms
    )


@pytest.mark.parametrize("placeholder", [np.nan, 9999.0])
def test_completing_builds_only_what_is_missing(crystals, placeholder):
    whole = repack(crystals[0])
    row = whole.sequence.index("F", 30)
    atoms = whole.atoms.copy()
    atoms[row, CB + 2] = atoms[row + 5, O] = placeholder

    mended = complete(Structure(whole.sequence, atoms))

    assert complete(whole) is whole
    assert not missing_atoms(mended).any()
    moved = lengths(mended.atoms - whole.atoms)
    assert np.nanmax(moved) < 0.5
    assert np.nanmax(np.delete(moved, [row, row + 5], axis=0)) == 0


@given(
    st.text(LETTERS, min_size=1, max_size=30),
    st.sampled_from([0, 0.01, 3.8, 300]),
    st.booleans(),
    st.integers(0, 99),
)
def test_any_trace_is_completed_around_its_own_ca_atoms(sequence, step, straight, seed):
    rng = np.random.default_rng(seed)
    steps = (
        np.tile([1.0, 0, 0], (len(sequence), 1))
        if straight
        else rng.normal(0, 0.6, (len(sequence), 3))
    )
    atoms = np.full((len(sequence), SLOTS, 3), np.nan, dtype=np.float32)
    atoms[:, CA] = np.cumsum(step * steps, axis=0)
    atoms[rng.random(len(sequence)) < 0.2] = np.nan
    trace = Structure(sequence, atoms)

    built = complete(trace)

    np.testing.assert_array_equal(built.ca, trace.ca)
    assert not missing_atoms(built).any()
    assert np.isnan(built.atoms[~trace.present]).all()
