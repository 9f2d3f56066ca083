import socket

import pytest
from polars.testing import assert_frame_equal

import foldgauge
from foldgauge.api import demo
from foldgauge_schemas.errors import UsageError


def test_the_demo_needs_no_network_says_so_and_can_run_twice(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(demo, "_TARGETS", 3)
    monkeypatch.setattr(demo, "_MODELS", 20)
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("it used the network"))
    caplog.set_level("INFO")
    store = tmp_path / "store.duckdb"

    first, second = (foldgauge.demo(store=store, workers=1) for _ in range(2))

    assert_frame_equal(first, second)
    assert first.filter(method="apollo").select("dataset", "targets").row(0) == ("simulated", 3)
    assert foldgauge.sql("FROM not_run", store=store).is_empty()
    dockq = foldgauge.sql("SELECT dockq FROM interface_truth", store=store)["dockq"]
    assert dockq.min() < 0.23 < 0.6 < dockq.max()
    assert first.filter(method="consensus-qs")["targets"].item() == 2
    assert "are simulated" in caplog.text
    assert "leaves out" in caplog.text


def test_select_gives_from_a_store_what_rank_gives_from_the_files(folder, tmp_path):
    store = tmp_path / "store.duckdb"
    foldgauge.run(folder, methods=["dope"], store=store)
    foldgauge.rank(folder, method="dope", out=tmp_path / "ranked")

    five = foldgauge.select("sim001", method="dope", out=tmp_path / "selected", store=store)

    assert five["position"].to_list() == [1, 2, 3, 4, 5]
    combined = sorted((tmp_path / "ranked").glob("combined*.pdb"))
    assert len(combined) == 5
    for file in combined:
        assert file.read_text() == (tmp_path / "selected" / file.name).read_text()
    assert_frame_equal(foldgauge.select("SIM001", store=store), five)
    with pytest.raises(UsageError, match=r"'multicom'. Choose from: dope"):
        foldgauge.select("sim001", method="multicom", store=store)
