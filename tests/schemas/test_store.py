from functools import partial

import duckdb
import polars as pl
import pytest

import foldgauge
from foldgauge.output.tables import to_csv
from foldgauge_schemas.errors import StoreError
from foldgauge_schemas.query import run_query
from foldgauge_schemas.store import read_store
from foldgauge_schemas.writing import write_store

CONTRACT = {
    "model_truth": "dataset target unit model predictor gdt_ts gdt_ha tm_score maxsub rmsd lddt",
    "residue_truth": "dataset target unit model residue distance lddt",
    "model_scores": "dataset target pool model method score raw_score",
    "residue_scores": "dataset target pool model method residue error",
    "method_summary": "dataset pool method targets pearson pooled_pearson spearman kendall loss",
    "methods": "method title kind origin citation",
    "rejected_files": "dataset path cause",
    "runs": "started_at command versions parameters computed duration outcome",
}


def add_file(writer, name):
    writer.append("unusable_files", pl.DataFrame({"dataset": "d", "path": [name], "cause": "c"}))


@pytest.fixture
def path(tmp_path):
    file = tmp_path / "it's a store.duckdb"
    with write_store(file) as writer:
        add_file(writer, "first")
    return file


def files_in(path):
    return run_query("SELECT path FROM rejected_files ORDER BY 1", path)["path"].to_list()


def test_views_have_their_columns_and_all_have_comments(path):
    for view, columns in CONTRACT.items():
        assert set(columns.split()) <= set(run_query(f"FROM {view}", path).columns)
    bare = """SELECT table_name, column_name FROM duckdb_columns() SEMI JOIN duckdb_views()
        ON view_oid = table_oid WHERE database_name = 'store' AND duckdb_columns.comment IS NULL"""
    assert run_query(bare, path).rows() == []


def test_readers_see_only_what_was_published(path):
    with read_store(path) as early, write_store(path) as writer:
        add_file(writer, "second")
        assert files_in(path) == ["first"]
        writer.publish()
        assert files_in(path) == ["first", "second"]
        assert len(early.execute("FROM rejected_files").fetchall()) == 1


def test_failed_writer_leaves_the_store_and_no_draft(path):
    with pytest.raises(ZeroDivisionError), write_store(path) as writer:
        add_file(writer, "second")
        raise ZeroDivisionError
    assert files_in(path) == ["first"]
    assert not list(path.parent.glob("*draft*"))


@pytest.mark.parametrize(
    "query",
    [
        "DELETE FROM unusable_files",
        "SELECT 1; DROP TABLE models",
        "COPY (SELECT 1) TO '{folder}/out.csv'",
        "FROM read_text('{folder}/private.txt')",
        "SET enable_external_access = true",
    ],
)
def test_users_sql_reads_the_store_and_nothing_else(path, query):
    (path.parent / "private.txt").write_text("private")
    with pytest.raises(StoreError):
        foldgauge.sql(query.format(folder=path.parent), store=path)
    assert files_in(path) == ["first"]
    assert not (path.parent / "out.csv").exists()


def test_every_column_type_can_be_printed(path):
    for (name,) in run_query(
        "SELECT column_name FROM (DESCRIBE FROM test_all_types())", path
    ).rows():
        frame = run_query(f'SELECT "{name}" FROM test_all_types() OFFSET 2', path)
        assert to_csv(frame).startswith(name)
    assert to_csv(run_query("SELECT INTERVAL 2 DAY AS a, 1 AS a", path)) == "a,a_1\n2 days,1\n"


def test_query_limits(path):
    assert run_query("FROM range(100)", path, max_rows=7).height == 7
    with pytest.raises(StoreError, match="stopped"):
        run_query("SELECT sum(hash(range)) FROM range(1e13::BIGINT)", path, max_seconds=0.2)


def test_names_stay_text_in_csv():
    assert to_csv(pl.DataFrame({"=a": ["=1+1", "ok"], "n": [-1, 2]})) == "'=a,n\n'=1+1,-1\nok,2\n"


def test_newer_store_is_refused_and_untouched(path):
    with write_store(path) as writer:
        writer.edit().execute("UPDATE store_format SET version = version + 1")
    before = path.read_bytes()
    for command in (foldgauge.score, foldgauge.runs, partial(foldgauge.ingest, path.parent)):
        with pytest.raises(StoreError, match="newer foldgauge"):
            command(store=path)
    assert not list(path.parent.glob("*draft*"))
    assert path.read_bytes() == before


def test_someone_elses_file_is_refused_and_untouched(tmp_path):
    text, database = tmp_path / "notes.txt", tmp_path / "theirs.duckdb"
    text.write_text("my notes")
    with duckdb.connect(database) as connection:
        connection.execute("CREATE TABLE theirs AS SELECT 1")
    for file in (text, database):
        before = file.read_bytes()
        with pytest.raises(StoreError), write_store(file) as writer:
            add_file(writer, "x")
        assert file.read_bytes() == before
