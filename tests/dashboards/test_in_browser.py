"""The dashboards as a user meets them: the real command, in Chromium."""

import itertools
import os
import re
import shutil
from urllib.parse import parse_qs, urlsplit

import polars as pl
import pytest
from playwright.sync_api import expect

import foldgauge
from benchmarks.support.browser import choose, chromium, redrawn, sections, served
from foldgauge.simulation import write_dataset

PAGES = "Methods Significance Correlations Target Model Predictors Consensus Runs SQL".split()  # noqa: SIM905
METHODS = ["apollo", "pcons", "dope"]
ODD_NAME = "=<i id=odd>**x**<i>"
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    if shutil.which("chromium") is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("chromium is not on PATH")
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def scored(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scored")
    write_dataset(folder / "simulated", targets=4, models=15, lengths=(50, 60))
    foldgauge.run(folder / "simulated", methods=METHODS[:2], store=folder / "s.duckdb")
    foldgauge.score(methods=METHODS, store=folder / "s.duckdb")
    return folder / "s.duckdb"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    store = tmp_path_factory.mktemp("served") / "s.duckdb"
    with served(store) as address:
        yield address, store


@pytest.fixture
def store(server, scored):
    shutil.copy(scored, server[1].with_suffix(".new")).replace(server[1])
    return server[1]


@pytest.fixture
def page(browser, server):
    """A page that must raise no error and ask no other site for anything."""
    page = browser.new_page(base_url=server[0], viewport={"width": 1400, "height": 1400})
    problems = []
    outside = re.compile(r"^https?://(?!127\.0\.0\.1[:/])")
    page.route(outside, lambda route: (problems.append(route.request.url), route.abort()))
    page.on("pageerror", problems.append)
    yield page
    page.close()
    assert not problems


def visit(page, path):
    with redrawn(page):
        page.goto(path)


def errors(page):
    return page.locator("[data-testid=stException], [data-testid=stAlert]").all_inner_texts()


def follow(page, title):
    with redrawn(page):
        page.get_by_role("link", name=title, exact=True).click()
    assert page.get_by_role("heading", level=1).inner_text() == title
    assert errors(page) == []


def url(page):
    return {name: values[0] for name, values in parse_qs(urlsplit(page.url).query).items()}


def download(page, kind, index=0):
    with page.expect_download() as pending:
        page.get_by_role("button", name=kind).nth(index).click()
    return pending.value.path()


def shown(page, column, index=0):
    """Return a column of a table, as a screen reader gets it."""
    table = page.get_by_test_id("stDataFrame").nth(index)
    table.locator("tbody td").first.wait_for(state="attached")
    place = table.locator("th").all_text_contents().index(column)
    return [row.locator("td").nth(place).text_content() for row in table.locator("tbody tr").all()]


def click_mark(page, name, index=0):
    """Click the mark of a chart whose description holds `name`."""
    chart = page.get_by_test_id("stVegaLiteChart").nth(index)
    with redrawn(page):
        chart.locator(
            f'.mark-symbol [aria-label*="{name}"], .mark-rule [aria-label*="{name}"]'
        ).last.click(force=True)


def test_every_section_of_every_page_opens(store, page):
    visit(page, "/sql")
    notes = []
    for title in PAGES:
        follow(page, title)
        expect(page.get_by_text("Simulated data")).to_be_visible()
        for section, _ in itertools.chain([("", 0)], sections(page)):
            assert errors(page) == [], (title, section)
            notes += [(title, section)] * page.get_by_role("note").count()
    assert notes == [
        ("Methods", "Stages"),
        ("Methods", "Repacking"),
        ("Target", ""),
        ("Consensus", "Model combination"),
    ]


def test_from_leaderboard_to_residue_with_the_values_of_sql(store, page):
    def sql(query):
        return foldgauge.sql(query, store=store)

    visit(page, "/")
    summary = sql("FROM method_summary")
    assert shown(page, "method") == summary["method"].to_list()
    assert [float(x) for x in shown(page, "pearson")] == pytest.approx(summary["pearson"], abs=6e-4)
    assert pl.read_csv(download(page, "CSV"))["loss"].to_list() == pytest.approx(summary["loss"])
    assert "dope (re-derived)" in download(page, "SVG").read_text()

    click_mark(page, "pcons")
    per_target = sql("FROM target_summary WHERE method = 'pcons' ORDER BY target")
    assert pl.read_csv(download(page, "CSV"))["kendall"].to_list() == pytest.approx(
        per_target["kendall"]
    )

    table, second_target = page.get_by_test_id("stDataFrame"), {"x": 25, "y": 77}
    table.hover(position=second_target)
    page.wait_for_timeout(300)  # The grid takes clicks only once the pointer has rested on it.
    with redrawn(page):
        table.click(position=second_target, delay=50)
    assert (urlsplit(page.url).path, url(page)["target"]) == ("/target", "SIM002")
    model = sql(
        "SELECT max_by(model, score) FROM model_scores WHERE (target, method) = ('SIM002', 'pcons')"
    ).item()
    assert shown(page, "model")[0] == model

    click_mark(page, f"model: {model}")
    click_mark(page, "Residue: 20;")
    assert url(page).items() >= {"target": "SIM002", "model": model, "residue": "20"}.items()
    residue = sql(
        "SELECT error, distance FROM residue_scores NATURAL JOIN residue_truth "
        f"WHERE target = 'SIM002' AND model = '{model}' AND residue = 20 ORDER BY method"
    )
    for ours, theirs in (("error", "error"), ("true_distance", "distance")):
        assert [float(x) for x in shown(page, ours)] == pytest.approx(residue[theirs], abs=6e-4)
    viewer = page.frame_locator("iframe").locator("body")
    expect(viewer).to_have_attribute("data-residue", "20")
    assert int(viewer.get_attribute("data-atoms")) > 300


def test_filters_live_in_the_url_and_follow_to_other_pages(store, page):
    visit(page, "/?methods=apollo&methods=dope&target=nonsense")
    choose(page, "Yardstick", "lddt")
    follow(page, "Runs")
    follow(page, "Methods")
    visit(page, page.url)

    expected = foldgauge.report(yardstick="lddt", methods=["apollo", "dope"], store=store)
    assert shown(page, "method") == expected["method"].to_list()
    assert [float(x) for x in shown(page, "loss")] == pytest.approx(expected["loss"], abs=6e-4)


def test_the_builder_gives_the_loss_of_the_ticked_methods(store, page):
    visit(page, "/consensus?view=Build+your+own")
    with redrawn(page):
        page.get_by_role("button", name="pcons").click()
    expected = foldgauge.report("consensus", methods=["apollo", "dope"], store=store)
    assert pl.read_csv(download(page, "CSV"))["method", "loss"].equals(expected["method", "loss"])


def test_sql_is_read_only_and_limited(store, page):
    visit(page, "/sql")
    for query, answer in (
        ("DROP TABLE models", "The query failed"),
        ("FROM range(99999)", "first 10,000 rows"),
    ):
        page.get_by_role("textbox", name="Query").fill(query)
        page.get_by_role("button", name="Run", exact=True).click()
        expect(page.get_by_text(answer)).to_be_visible()
    assert foldgauge.sql("SELECT count(*) FROM models", store=store).item() == 60


def test_pages_name_the_next_command_and_follow_the_store_as_it_fills(server, page, tmp_path):
    store = server[1]
    store.unlink(missing_ok=True)
    visit(page, "/")
    expect(page.get_by_role("note")).to_contain_text("foldgauge demo")

    folder = write_dataset(tmp_path / "simulated", targets=1, models=8, lengths=(40, 40))
    (folder / "SIM001" / "native.pdb").unlink()
    foldgauge.run(folder, methods=["apollo"], store=store)
    expect(page.get_by_role("note")).to_contain_text("Add natives")
    follow(page, "Target")
    assert len(shown(page, "model")) == 8
    follow(page, "Model")
    expect(page.frame_locator("iframe").locator("body")).to_have_attribute(
        "data-atoms", re.compile(r"\d+")
    )

    scores = {"target": "t", "model": [ODD_NAME, "b", "c"], "gdt_ts": [0.9, 0.5, 0.2]}
    pl.DataFrame(scores | {ODD_NAME: [0.8, 0.1, 0.3], "b": [0.3, 0.2, 0.1]}).write_csv(
        tmp_path / "odd.csv"
    )
    foldgauge.import_scores(tmp_path / "odd.csv", dataset=ODD_NAME, store=store)
    expect(page.get_by_role("note").first).to_contain_text("no coordinates")
    for title in ("Methods", "Consensus", "Target"):
        follow(page, title)
        expect(page.get_by_test_id("stMain")).to_contain_text(f"{ODD_NAME}, pool all")
        assert page.locator("#odd").count() == 0
    assert f"'{ODD_NAME}" in pl.read_csv(download(page, "CSV"))["model"]
