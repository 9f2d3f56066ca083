import json
import runpy
import shutil
from pathlib import Path

import duckdb
import pytest

import foldgauge
from benchmarks.upgrade import changed_views
from foldgauge_schemas import scripts
from foldgauge_schemas.errors import InputError, StoreError, UsageError
from foldgauge_schemas.store import attach, read_store
from foldgauge_schemas.writing import write_store
from tests.schemas.conftest import FORMATS

FORMAT = "SELECT version FROM store_format"
APOLLO = "SELECT score FROM model_scores WHERE method = 'apollo' ORDER BY target, model"


def migrate(file):
    with write_store(file) as writer:
        writer.edit()


def contents(file, tables):
    with read_store(file) as connection:
        relations = {
            t: connection.sql(f"SELECT COLUMNS(lambda c: c <> 'rowid') FROM {t}") for t in tables
        }
        return {
            t: (r.columns, r.types, sorted(map(repr, r.fetchall()))) for t, r in relations.items()
        }


@pytest.fixture
def next_migration(tmp_path, monkeypatch):
    """Add SQL to the end of the migrations."""

    def add(sql):
        (tmp_path / "next").mkdir()
        (tmp_path / "next/step.sql").write_text(sql)
        monkeypatch.setattr(scripts, "MIGRATIONS", [*scripts.MIGRATIONS, tmp_path / "next"])
        for module in ("scripts", "migrate", "store", "writing"):
            name = f"foldgauge_schemas.{module}.FORMAT_VERSION"
            monkeypatch.setattr(name, len(scripts.MIGRATIONS))

    return add


def test_same_rows_in_every_view_before_and_after_migration(released, tmp_path):
    copy = Path(shutil.copy(released, tmp_path))
    assert changed_views(released, copy) == []
    migrate(copy)
    assert foldgauge.sql(FORMAT, store=copy).item() == scripts.FORMAT_VERSION
    assert changed_views(released, copy) == []
    foldgauge.remove("simulated", methods=["dope"], store=copy)
    assert "model_scores" in changed_views(released, copy)


def test_released_migrations_were_not_edited(released, tmp_path):
    migrate(released)
    migrate(tmp_path / "new")
    columns = """SELECT table_name, column_name, data_type FROM duckdb_columns()
        WHERE database_name = 'store' ORDER BY ALL"""
    assert foldgauge.sql(columns, store=released).equals(
        foldgauge.sql(columns, store=tmp_path / "new")
    )


def test_its_coordinates_still_give_its_scores(released):
    kept = Path(__file__).with_name("formats") / f"{released.stem}.json"
    expected = json.loads(kept.read_text())
    rows = {
        view: foldgauge.sql(f"FROM {view}", store=released).height
        for view in ("model_scores", "runs")
    }
    assert rows.items() <= expected["rows"].items()
    foldgauge.score(methods=["apollo"], store=released)
    foldgauge.remove("simulated", methods=["apollo"], store=released)
    foldgauge.score(methods=["apollo"], store=released)
    scores = foldgauge.sql(APOLLO, store=released)["score"].to_list()
    assert scores == pytest.approx(expected["apollo"], abs=1e-3)


def test_readers_write_nothing(released, tmp_path):
    before = released.read_bytes()
    assert foldgauge.runs(store=released).height
    assert foldgauge.select("SIM001", method="apollo", store=released).height
    assert foldgauge.export("pdb", methods=["gauge"], out=tmp_path / "out", store=released).height
    assert list(released.parent.iterdir()) == [released]
    (tmp_path / "empty").mkdir()
    with pytest.raises(UsageError):
        foldgauge.remove("simulatde", store=released)
    with pytest.raises(InputError, match="holds no models"):
        foldgauge.run(tmp_path / "empty", methods=["apollo"], store=released)
    assert released.read_bytes() == before


def test_readers_see_what_any_migration_would_make(released, next_migration):
    next_migration(
        """-- A comment; with a semicolon.
        ALTER TABLE coordinates ADD COLUMN kind VARCHAR DEFAULT 'protein';
        ALTER TABLE predicted_residues ADD COLUMN chances FLOAT[];  -- Or none.
        CREATE TABLE pool_names AS SELECT DISTINCT pool FROM pools;
        ALTER TABLE unit_classes DROP COLUMN pdb_code;
        ALTER TABLE pools ADD COLUMN weight INTEGER DEFAULT 1;
        UPDATE pools SET weight = weight + 1 WHERE target = 'SIM001';
        ALTER TABLE units RENAME COLUMN positions TO places;
        ALTER TABLE units RENAME COLUMN places TO positions;"""
    )
    names = scripts.own_tables() - {"store_format"}
    shown = contents(released, names)
    assert foldgauge.select("SIM001", method="apollo", store=released).height
    with read_store(released) as connection:
        query = "SELECT table_name FROM duckdb_tables() WHERE database_name = 'memory'"
        assert not {("coordinates",), ("predicted_residues",)} & set(
            connection.execute(query).fetchall()
        )
    migrate(released)
    assert contents(released, names) == shown


def test_migration_that_loses_rows_is_refused(released, next_migration):
    next_migration("CREATE OR REPLACE TABLE pools AS FROM pools LIMIT 1")
    before = released.read_bytes()
    with pytest.raises(StoreError, match="would lose data of pools"):
        migrate(released)
    assert released.read_bytes() == before


@pytest.mark.parametrize("released", FORMATS[:1], indirect=True)  # Format 2 takes two of the names.
def test_users_objects_survive_migration_and_removal(released, caplog):
    with duckdb.connect(released) as connection:
        connection.execute(
            """CREATE TABLE "lab notes" AS SELECT 'simulated' AS dataset, 'SIM001' AS target;
            COMMENT ON TABLE "lab notes" IS 'it''s mine';
            CREATE SCHEMA store; CREATE TABLE store.models AS FROM "lab notes";
            CREATE VIEW "my view" AS SELECT model FROM model_scores WHERE target = 'SIM002';
            CREATE TABLE Unit_Weights AS SELECT 'simulated' AS dataset, 7 AS unit_weights;
            CREATE INDEX mine ON Unit_Weights (dataset);
            CREATE VIEW repeated_values AS SELECT 8 AS n;
            CREATE VIEW "both" (total) AS
                SELECT unit_weights + n FROM main.unit_weights, repeated_values;
            COMMENT ON VIEW "both" IS 'a sum'; COMMENT ON COLUMN "both".total IS 'fifteen'"""
        )
    names = ['"lab notes"', "store.store.models", '"my view"', '"both"']
    names += ["unit_weights_yours", "repeated_values_yours"]
    before = contents(released, names)
    assert before['"both"'][2] == ["(15,)"]
    foldgauge.remove("simulated", target="SIM001", store=released)
    assert contents(released, names) == before
    assert "kept as Unit_Weights_yours" in caplog.text
    with attach(released) as connection:
        comments = connection.execute(
            """SELECT comment FROM duckdb_tables() WHERE table_name = 'lab notes'
            UNION ALL SELECT comment FROM duckdb_views() WHERE view_name = 'both'
            UNION ALL SELECT comment FROM duckdb_columns() WHERE table_name IN ('both', 'lab notes')
            UNION ALL SELECT index_name FROM duckdb_indexes()"""
        ).fetchall()
    assert {comment for (comment,) in comments} == {"it's mine", "a sum", "fifteen", "mine", None}


def test_stray_files_are_no_migrations(tmp_path):
    package = shutil.copytree(Path(scripts.__file__).parent, tmp_path / "foldgauge_schemas")
    for stray in (".DS_Store", "0001/._scores.sql", "0002 copy/x.sql"):
        (package / "migrations" / stray).parent.mkdir(exist_ok=True)
        (package / "migrations" / stray).write_bytes(b"\0\xff")
    copied = runpy.run_path(str(package / "scripts.py"))
    assert copied["FORMAT_VERSION"] == scripts.FORMAT_VERSION
    assert copied["own_tables"]() == scripts.own_tables()
