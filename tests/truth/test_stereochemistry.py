import numpy as np
import polars as pl
import pytest

import foldgauge
from foldgauge.fitted import load_weights
from foldgauge.geometry.stereochemistry import WEIGHTS_FILE, sound_atoms
from foldgauge_schemas.records import ChainSlot, Structure
from foldgauge_schemas.residues import CA, CB, OXT, POLYMER_LETTERS, N, O


@pytest.fixture(scope="module")
def native(load_pool):
    return load_pool("T1006").whole_native.structure


def lost(sequence, atoms, chains=(), follows=None):
    """Return the residues that the checks remove, and those that lose only their side chain."""
    gone = np.isnan(sound_atoms(Structure(sequence, atoms.copy(), chains), follows)) & ~np.isnan(
        atoms
    )
    whole, side_chain = gone[:, CA, 0], gone[:, CB, 0] & ~gone[:, CA, 0]
    return np.flatnonzero(whole).tolist(), np.flatnonzero(side_chain).tolist()


def test_lddt_after_checks_is_close_to_casps(data, pools):
    official = pl.read_csv(data / "reference/official_casp12.csv")
    ours = pl.concat(
        foldgauge.compare(pools / target / "models", pools / target / "native.pdb")
        for target in official["target"].unique()
    )
    both = official.with_columns(pl.col("model").str.strip_suffix(".pdb")).join(ours, on="model")

    assert both.height == 255
    # CASP prints two decimals, and has other tables of bonds and angles.
    assert ((both["lddt_checked"] - both["lddt"]).abs() <= 0.02).mean() > 0.95


def test_a_bad_bond_costs_its_side_chain_or_its_residue(native):
    lysine, atoms = native.sequence.index("K", 5), native.atoms.copy()
    assert lost(native.sequence, atoms) == ([], [])
    atoms[lysine, 8] += 0.4 * (atoms[lysine, 8] - atoms[lysine, 7])
    assert lost(native.sequence, atoms) == ([], [lysine])
    atoms[lysine, O] += 0.4 * (atoms[lysine, O] - atoms[lysine, O - 1])
    assert lost(native.sequence, atoms) == ([lysine], [])


def test_a_terminal_oxygen_is_no_clash(native):
    atoms = native.atoms[:20].copy()
    atoms[-1, OXT] = native.atoms[20, N]
    assert lost(native.sequence[:20], atoms) == ([], [])


def test_a_break_is_a_fault_only_between_neighbours_in_one_chain(native):
    sequence, atoms = native.sequence, native.atoms.copy()
    atoms[30:] += 100
    chains = ChainSlot("A", 0, 0, 30), ChainSlot("B", 1, 30, len(sequence) - 30)

    assert lost(sequence, atoms) == ([29, 30], [])
    assert lost(sequence, atoms, chains) == ([], [])
    assert lost(sequence, atoms, follows=np.arange(len(sequence) - 1) != 29) == ([], [])


@pytest.mark.parametrize(("distance", "expected"), [(1.59, [0, 1]), (1.61, [])])
def test_two_nitrogens_clash_under_their_radii_less_the_tolerance(distance, expected):
    atoms = np.full((2, 15, 3), np.nan, dtype=np.float32)
    atoms[:, N, :], atoms[:, CA, :] = 0, 0
    atoms[:, N, 0], atoms[:, CA, 0] = [0, distance], [-1.46, distance + 1.46]

    assert lost("GG", atoms, follows=np.array([False]))[0] == expected


def test_the_shipped_bonds_are_those_of_chemistry():
    table = load_weights(WEIGHTS_FILE)
    bond = table["slots"][:, 2] < 0
    counts = {c: (bond & (table["kinds"] == POLYMER_LETTERS.index(c))).sum() for c in "GPWgu"}

    # One fewer than the atoms, and one more for each ring.
    assert counts == {"G": 3, "P": 7, "W": 15, "g": 25, "u": 21}
    assert (np.abs(table["means"][bond] - 1.52) < 0.32).all()
