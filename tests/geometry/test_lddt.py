import numpy as np
import polars as pl
import pytest

from foldgauge.geometry.lddt import LddtReference
from foldgauge_schemas.records import Structure


def scored(pool, file_name):
    model = pool.structures[[item.parts[-1] for item in pool.items].index(file_name)]
    return LddtReference(pool.native).score(model)


def test_lddt_matches_openstructure(data, load_pool):
    expected = pl.read_csv(data / "reference/lddt.csv")
    actual = [scored(load_pool(t), m)[0] for t, m in expected.select("target", "model").rows()]
    assert len(actual) == 192
    # The program prints four decimals.
    assert actual == pytest.approx(expected["lddt"].to_list(), abs=2e-4)


def test_residue_lddt_matches_openstructure(data, load_pool):
    table = pl.read_csv(data / "reference/lddt_residues.csv")
    for (target, model), rows in table.group_by("target", "model"):
        residues = scored(load_pool(target), model)[1]
        assert np.flatnonzero(np.isfinite(residues)).tolist() == (rows["residue"] - 1).to_list()
        assert residues[rows["residue"] - 1] == pytest.approx(rows["lddt"].to_list(), abs=1e-3)


def test_swapped_symmetric_names_cost_nothing(load_pool):
    native = load_pool("T1006").native
    atoms = native.atoms.copy()
    aspartates = [i for i, letter in enumerate(native.sequence) if letter == "D"]
    atoms[aspartates, 6], atoms[aspartates, 7] = atoms[aspartates, 7], atoms[aspartates, 6]
    assert aspartates
    assert LddtReference(native).score(Structure(native.sequence, atoms))[0] == 1


def test_no_contacts_gives_no_score(load_pool):
    native = load_pool("T1006").native
    lone = Structure(native.sequence[10], native.atoms[10:11])
    assert np.isnan(LddtReference(lone).score(lone)[0])
