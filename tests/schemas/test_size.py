"""What makes the store small must lose nothing."""

import duckdb
import numpy as np
import polars as pl
import pytest
from scipy.spatial.transform import Rotation

import foldgauge
from foldgauge.geometry import fits
from foldgauge.geometry.pair_search import search_pairs
from foldgauge.methods.precision import ERRORS, LDDTS
from foldgauge.simulation import simulate_target, write_target
from foldgauge.store.coordinates import load_chains, save_chains
from foldgauge.store.packing import pack, unpack
from foldgauge.store.pairs import save_searches, searches_by_target
from foldgauge.store.saving import _lists
from foldgauge_ingest.structures.chains import FileChains
from foldgauge_schemas import writing
from foldgauge_schemas.columns import array_column
from foldgauge_schemas.records import Chain, Target
from foldgauge_schemas.writing import write_store


@pytest.fixture
def writer(tmp_path):
    with write_store(tmp_path / "store.duckdb") as writer:
        yield writer


@pytest.mark.parametrize("bits", [0, 7, 8, 16, 33, 61])
def test_packed_numbers_come_back(bits):
    numbers = np.random.default_rng(bits).integers(-(2**bits), 2**bits + 1, 500)
    assert np.array_equal(unpack(pack(numbers), 500), numbers)


def test_coordinates_come_back_to_the_bit(writer):
    rng, files = np.random.default_rng(0), {}
    for seed in range(60):
        letter, slots = [("A", 15), ("a", 23)][seed % 2]
        length, decimals = rng.integers(1, 30), [3, 3, 5][seed % 3]
        atoms = rng.normal(0, rng.choice([0.001, 30, 2000]), (length, slots, 3)).round(decimals)
        atoms[rng.random((length, slots)) < rng.random()] = np.nan
        numbers = rng.integers(-999, 99999, length, dtype=np.int32)
        b_factors = np.zeros(length, np.float32)
        chain = Chain("A", letter * length, numbers, " " * length, atoms.astype("f"), b_factors)
        files[str(seed)] = FileChains((chain,), None)
    save_chains(writer, files)
    stored = load_chains(writer.connection, list(files))
    for key, file in files.items():
        assert stored[key].chains[0].atoms.tobytes() == file.chains[0].atoms.tobytes()
        assert stored[key].chains[0].numbers.tobytes() == file.chains[0].numbers.tobytes()
    query = "SELECT count(packed_xyz) FROM coordinates WHERE structure::INT % 3 < 2"
    assert writer.connection.execute(query).fetchall() == [(40,)]


@pytest.mark.parametrize("length", [40, 200])  # The directions share a search only when short.
def test_searches_come_back_to_the_bit(writer, length):
    rng = np.random.default_rng(length)
    ca = rng.normal(0, 2, (6, length, 3)).cumsum(axis=1) + rng.normal(0, 3000, (6, 1, 3))
    ca[0, :20] = ca[1, 20:] = ca[2] = np.nan
    keys = np.sort(rng.integers(-(2**63), 2**63, 6))
    wanted = rng.permutation(keys[np.argwhere(rng.random((6, 6)) < 0.8)])
    made = search_pairs(keys, ca, wanted)
    targets = {("d", "t"): Target("t", "A" * length, np.ones(length, bool))}
    save_searches(writer, targets, {("d", "t"): [made]})
    (stored,) = searches_by_target(writer.connection, targets).values()
    assert np.array_equal(stored.pairs, made.pairs)
    assert np.array_equal(stored.values, made.values, equal_nan=True)


def test_a_rounded_fit_moves_no_residue_by_a_hundredth_even_far_from_the_origin():
    rng = np.random.default_rng(0)
    half_turns = Rotation.from_rotvec(np.pi * np.array([*np.eye(3), [0.6, 0.8, 0]])).as_matrix()
    for turn in (np.eye(3), *half_turns, *Rotation.random(200, rng).as_matrix()):
        centre, shift = rng.normal(0, 3000, (2, 3))
        points = centre + rng.uniform(-30, 30, (20, 3))
        fit, moved = fits.rounded_fit(np.c_[turn, shift], centre), points @ turn.T + shift
        for own, start, end in ((fit, points, moved), (fits.inverse(fit), moved, points)):
            found = start @ np.transpose(fits.rotation(own)) + np.array(own[3:]) * fits.SHIFT_STEP
            assert abs(found - end).max() < 0.01


def test_plain_duckdb_reads_every_code_as_the_number_that_it_stands_for(writer):
    values = np.append(np.linspace(0, 400, 200_001), np.nan)
    errors, lddts = ERRORS.rounded(values), LDDTS.rounded(values / 400)
    assert np.nanmax(abs(errors - values) / np.where(values <= 5, 0.005, 0.05)) < 1.001
    assert np.nanmax(abs(lddts - values / 400)) < 0.000501
    row = pl.DataFrame(dict.fromkeys(["dataset", "target", "pool", "model", "method"], "x"))
    coded = {"errors_coded": ERRORS.codes(errors), "lddts_coded": LDDTS.codes(lddts)}
    columns = {name: array_column([codes], np.uint16) for name, codes in coded.items()}
    writer.append("predicted_residues", row.with_columns(errors=[], **columns))
    writer.publish()
    with duckdb.connect(writer.path, read_only=True) as plain:
        found = plain.sql("SELECT error, lddt FROM residue_scores ORDER BY residue").pl()
    assert np.array_equal(found.to_numpy(), np.c_[errors, lddts][:-1])


@pytest.mark.parametrize("value", [0.123, 5.01, -1.0, 1e5, np.inf])
def test_other_numbers_have_no_code(value):
    assert ERRORS.codes(np.array([1, value])) is None


def test_a_plug_ins_lddts_above_one_are_read_as_given(writer):
    row = pl.DataFrame(dict.fromkeys(["dataset", "target", "pool", "model", "method"], "x"))
    given = [np.array(own, np.float32) for own in ([0.5, 1.01], [0.5, 50], [0.5, 87], [-0.5, 1])]
    rows = pl.concat([row] * len(given)).with_columns(errors=[], **_lists("lddts", given, LDDTS))
    writer.append("predicted_residues", rows)
    found = writer.connection.sql("SELECT lddts FROM residue_rows").pl()
    assert np.array_equal(found["lddts"].to_list(), given)


def test_compacting_keeps_every_row_and_all_of_the_users(tmp_path, monkeypatch):
    store = tmp_path / "store.duckdb"
    pool = write_target(simulate_target("S", length=30, models=4), tmp_path)
    foldgauge.run(pool, methods="apollo", store=store)
    with duckdb.connect(store) as own:
        own.execute("CREATE TABLE mine AS SELECT 1 AS one; COMMENT ON TABLE models IS 'mine'")

    def contents():
        with duckdb.connect(store, read_only=True) as plain:
            tables = plain.sql("SELECT table_name, comment FROM duckdb_tables()").fetchall()
            return {table: plain.sql(f"FROM {table[0]}").fetchall() for table in tables}

    monkeypatch.setattr(writing, "_LEAST_WASTE", 0)
    with write_store(store) as writer:
        for number in range(40):
            writer.append("guessed_datasets", pl.DataFrame({"dataset": [str(number)]}))
            writer.publish(merge=False)
        before, size = contents(), store.stat().st_size
    assert repr(contents()) == repr(before)
    assert store.stat().st_size < size * 0.7
