import os
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest

import foldgauge
from foldgauge_schemas.errors import StoreError, is_out_of_memory
from foldgauge_schemas.store import read_store
from foldgauge_schemas.writing import write_store

KILLED_USER = """import duckdb, os, sys
connection = duckdb.connect(sys.argv[1])
connection.execute("CREATE TABLE notes AS SELECT 42 AS answer")
os._exit(1)"""


def write(file):
    with write_store(file) as writer:
        writer.edit().execute("INSERT INTO guessed_datasets VALUES ('d')")


@pytest.fixture
def path(tmp_path):
    write(tmp_path / "s.duckdb")
    return tmp_path / "s.duckdb"


@pytest.fixture
def with_log(path):
    subprocess.run([sys.executable, "-c", KILLED_USER, path])
    assert Path(f"{path}.wal").exists()
    return path


def test_log_of_a_killed_user_is_replayed(with_log):
    with read_store(with_log):  # As an open dashboard would.
        write(with_log)
    assert foldgauge.sql("FROM notes", store=with_log).item() == 42
    assert {file.name for file in with_log.parent.iterdir()} <= {"s.duckdb", "s.duckdb.lock"}


def test_log_survives_a_kill_in_the_middle_of_a_publish(with_log):
    Path(f"{with_log}.draft").write_text("never renamed")
    Path(f"{with_log}.wal").rename(f"{with_log}.draft.old.wal")
    write(with_log)
    assert foldgauge.sql("FROM notes", store=with_log).item() == 42


def test_user_who_is_still_writing_loses_nothing(path):
    with duckdb.connect(path) as connection:
        connection.execute("CREATE TABLE notes AS SELECT 42")
        with pytest.raises(StoreError, match="Close that one first"):
            write(path)
    write(path)
    assert foldgauge.sql("FROM notes", store=path).item() == 42


def test_write_keeps_the_group_and_permissions(path):
    groups = {4321} if os.getuid() == 0 else set(os.getgroups()) - {path.stat().st_gid}
    if not groups:
        pytest.skip("this user has only one group")
    os.chown(path, -1, min(groups))
    path.chmod(0o660)
    write(path)
    assert (path.stat().st_gid, path.stat().st_mode & 0o777) == (min(groups), 0o660)


@pytest.mark.parametrize(("make", "cause"), [(Path.mkdir, "is a folder"), (Path.touch, "is empty")])
def test_folder_or_empty_file_is_no_store(make, cause, tmp_path):
    make(tmp_path / "s")
    for command in (write, lambda file: foldgauge.runs(store=file)):
        with pytest.raises(StoreError, match=cause):
            command(tmp_path / "s")
    assert list(tmp_path.iterdir()) == [tmp_path / "s"]


@pytest.mark.parametrize("writes", [False, True])
def test_too_little_memory_is_one_line(path, writes):
    with (
        pytest.raises(StoreError, match=r"\AThere is too little memory.*\Z") as caught,
        (write_store if writes else read_store)(path) as opened,
    ):
        connection = opened.edit() if writes else opened
        connection.execute(
            "SET memory_limit = '20MB'; SELECT list(range) FROM range(100000000)"
        ).fetchall()
    assert is_out_of_memory(caught.value)
