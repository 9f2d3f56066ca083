import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from foldgauge.geometry.backbone import chain_from_torsions
from foldgauge.geometry.dssp import HELIX, MISSING, assign_secondary_structure
from foldgauge.geometry.sov import sov
from foldgauge_schemas.records import Structure
from foldgauge_schemas.residues import O
from training.agreement import with_mkdssp


def regular(phi, psi, length=14):
    return chain_from_torsions(np.radians([[phi, psi, 180]] * length))


def letters(atoms):
    return assign_secondary_structure(Structure("A" * len(atoms), atoms)).letters


def test_states_and_areas_match_mkdssp(data):
    figures = with_mkdssp()

    assert figures["residues"] == 35_371
    assert figures["same state"] == 1
    # 256 points a sphere against the program's 401, and it rounds to whole Å².
    assert figures["area r"] > 0.999
    assert figures["area error"] < 1.5


@pytest.mark.parametrize(
    ("phi", "psi", "state"), [(-57, -47, "H"), (-49, -26, "G"), (-57, -70, "I"), (-75, 145, "P")]
)
def test_regular_chains_get_their_state(phi, psi, state):
    assert letters(regular(phi, psi)) == "-" + state * 12 + "-"


def test_a_residue_without_its_oxygen_is_missing_and_breaks_the_helix():
    atoms = regular(-57, -47, 21)
    atoms[10, O] = np.nan

    states = assign_secondary_structure(Structure("A" * 21, atoms)).three_states

    assert letters(atoms) == "-HHHHHHHH- -HHHHHHHH-"
    assert (states[5], states[10]) == (HELIX, MISSING)


@pytest.mark.parametrize("length", range(1, 5))
def test_very_short_chains_are_loops(length):
    assert letters(regular(-120, 130, length)) == "-" * length


def test_states_ignore_rigid_motion(load_pool):
    native = load_pool("T0861-D1").native
    moved = native.atoms @ Rotation.from_rotvec([1, 2, 3]).as_matrix() + 50

    before = assign_secondary_structure(native)
    after = assign_secondary_structure(Structure(native.sequence, moved.astype(np.float32)))

    assert {"H", "E"} <= set(before.letters)
    assert after.letters == before.letters


def states(text):
    return np.array(["HEC".find(letter) for letter in text])


@pytest.mark.parametrize(
    ("compared", "expected"),
    [("CCCHHHHHCCCC", 0.632), ("CHCHCHCHCHCC", 0.125), ("CHHHCHHHCHHC", 0.406), ("E" * 12, 0)],
)
def test_sov_gives_the_published_examples(compared, expected):
    assert sov(states("CHHHHHHHHHHC"), states(compared)) == pytest.approx(expected, abs=1e-3)


def test_sov_counts_what_the_compared_lacks_but_not_what_the_reference_lacks():
    assert sov(states("HHHHEEEE"), states("HHHH????")) == 0.5
    assert sov(states("HHHH????"), states("HHHHEEEE")) == 1


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 2)), min_size=1, max_size=40))
def test_sov_lies_on_0_to_1_and_is_1_against_itself(pairs):
    reference, compared = np.array(pairs).T

    assert sov(reference, reference) == 1
    assert 0 <= sov(reference, compared) <= 1
