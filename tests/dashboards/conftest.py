"""One scored store of real pools, one server and one browser, for all the dashboards' tests."""

import os
import shutil

import polars as pl
import pytest
from playwright.sync_api import expect

import foldgauge
from benchmarks.support.browser import chromium, served
from tests.dashboards.driving import CA_ONLY, METHODS, copy_pool

expect.set_options(timeout=90_000)


@pytest.fixture(scope="session")
def folder(pools, tmp_path_factory):
    """Three targets: T0644 has a model of CA atoms only, and T0759 a domain's native too."""
    folder = tmp_path_factory.mktemp("dashboards") / "real"
    for target in ("T0644", "T0759", "T0922-D1"):
        copy_pool(pools / target, folder, models=20 if target == "T0922-D1" else 10)

    def atoms(file):
        return [line for line in file.read_text().splitlines(True) if line.startswith("ATOM")]

    trace = (line for line in atoms(pools / "T0644/models/Zhang-Server_TS1") if " CA " in line)
    (folder / "T0644/models" / CA_ONLY).write_text("".join(trace))
    domain = (line for line in atoms(pools / "T0759/native.pdb") if int(line[22:26]) >= 46)
    (folder / "T0759/native-D2.pdb").write_text("".join(domain))
    return folder


@pytest.fixture(scope="session")
def scored(folder, data):
    """The datasets `real` and `table`, in which the method Partial covers 20 of 63 targets."""
    store, table = folder.with_name("s.duckdb"), folder.with_name("table.csv")
    foldgauge.run(folder, methods=METHODS, workers=1, store=store)
    scores = pl.read_csv(data / "scores" / "casp12_methods.csv")
    partial = pl.when(pl.col("target").rank("dense") <= 20).then("DeepQA")
    scores.with_columns(Partial=partial).write_csv(table)
    foldgauge.import_scores(table, store=store)
    return store


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    store = tmp_path_factory.mktemp("served") / "s.duckdb"
    with served(store) as address:
        yield address, store


@pytest.fixture(scope="session")
def tabs(server):
    if shutil.which("chromium") is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("chromium is not on PATH")
    with chromium() as browser:
        yield browser.new_context(base_url=server[0], viewport={"width": 1400, "height": 1000})


@pytest.fixture
def store(server, scored):
    """The served store. It is put back only after a test has changed it, so caches last."""
    store = server[1]
    if not store.exists() or store.stat().st_mtime_ns != scored.stat().st_mtime_ns:
        shutil.copy2(scored, store.with_suffix(".new")).replace(store)
    return store


@pytest.fixture
def page(tabs, server, store):
    """A page that must raise no error and ask no other site for anything."""
    page, problems = tabs.new_page(), []
    own = (server[0], "blob:", "data:", "file:")
    page.set_default_timeout(90_000)
    page.on("request", lambda asked: asked.url.startswith(own) or problems.append(asked.url))
    page.on("pageerror", problems.append)
    yield page
    problems += page.get_by_test_id("stException").all_inner_texts()
    page.evaluate("location.protocol === 'http:' && localStorage.clear()")
    page.close()
    assert not problems
