"""The sidebar's choices of data, and the sections for complexes."""

import shlex
import tarfile

import polars as pl
from playwright.sync_api import expect

import foldgauge
from benchmarks.support.browser import choose, redrawn
from tests.dashboards.driving import chosen, column, headline, press, url, visit


def tick(page, group, name):
    box = page.get_by_role("group", name=group, exact=True)
    box.locator("summary").click()
    with redrawn(page):
        box.get_by_role("checkbox", name=name, exact=True).check()


def switch(page, name):
    with redrawn(page):
        page.get_by_text(name, exact=True).click()


def write_condition(page, condition):
    box = page.get_by_role("textbox", name="Only where (SQL)")
    box.fill(condition)
    with redrawn(page):
        box.blur()


def test_choices_of_data_stay_in_the_url_and_the_command_gives_their_table(store, page, cli):
    foldgauge.split("early", targets="T08*", store=store)
    condition = "best_gdt_ts > 0.5 AND model NOT LIKE '<b>%'"
    visit(page, "/?dataset=table")
    choose(page, "Split", "early")
    tick(page, "Without these targets", "T0860")
    write_condition(page, condition)
    switch(page, "Each on its own models")
    wanted = {"split": "early", "exclude": "T0860", "where": condition, "own": "1"}
    shown, finding = column(page, "Pearson r"), headline(page)
    words = shlex.split(page.locator("code", has_text="report leaderboard").inner_text())[1:-2]
    printed = pl.read_csv(cli(*words, "--format", "csv").stdout.encode())

    assert url(page).items() >= wanted.items()
    assert shown == [f"{r:.3f}" for r in printed["pearson"]]
    assert printed["rank"].count() == 14
    assert 5 < printed["targets"].max() < 35
    visit(page, page.url)
    assert headline(page) == finding
    press(page, "link", "Significance")
    assert url(page).items() >= wanted.items()
    write_condition(page, "no_such_column > 1")
    expect(page.get_by_role("note").first).to_contain_text("cannot be used")


def test_a_domain_can_be_followed_down_to_its_model(page):
    visit(page, "/target?dataset=real")
    switch(page, "By domain")
    choose(page, "Target", "T0759-D2")
    press(page, "link", column(page, "Model")[0])

    assert (chosen(page, "Target"), chosen(page, "Native")) == ("T0759-D2", "T0759-D2")
    expect(page.get_by_role("note")).to_have_count(0)


def test_complexes_have_their_own_leaderboard_and_casps_rankings(store, page, data, tmp_path):
    with tarfile.open(data / "scores/casp16_complexes.tar.gz") as tar:
        tar.extractall(tmp_path, [m for m in tar if "/H120" in m.name], filter="data")
    foldgauge.import_scores(tmp_path / "casp16_complexes", dataset="table", store=store)
    visit(page, "/?dataset=table")
    assert (chosen(page, "Yardstick"), "63 targets" in headline(page)) == ("GDT-TS", True)
    choose(page, "Type of target", "complexes")
    assert (chosen(page, "Yardstick"), "3 targets" in headline(page)) == (
        "TM-score (MM-align)",
        True,
    )

    for view, name, heading, figure in (
        ("Interfaces", "interfaces", "Pearson r", "pearson"),
        ("CASP's rankings", "casp-score", "Summed Z", "z_sum"),
    ):
        press(page, "radio", view)
        expected = foldgauge.report(name, target_type="complexes", store=store)[figure].drop_nulls()
        assert column(page, heading)[: len(expected)] == [f"{value:.3f}" for value in expected]
