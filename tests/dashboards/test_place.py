"""The URL gives the view on screen, Back the view before, and nothing changes by itself."""

import os

import polars as pl
from playwright.sync_api import expect

import foldgauge
from benchmarks.support.browser import choose, redrawn
from tests.dashboards.driving import (
    back,
    chosen,
    click_mark,
    column,
    copy_pool,
    headline,
    press,
    row_labels,
    url,
    visit,
)

# Clicks a tab at the very moment that the page sends its next poll of the store, or just before.
_CLICK_AT_POLL = """([tab, first]) => new Promise(done => {
    const send = WebSocket.prototype.send;
    WebSocket.prototype.send = function (poll) {
        WebSocket.prototype.send = send;
        if (!first) send.call(this, poll);
        tab.click();
        if (first) send.call(this, poll);
        done();
    };
})"""


def test_a_click_that_meets_the_poll_of_the_store_is_kept(store, page):
    visit(page, "/significance?dataset=table")
    start = url(page)
    for view, before_poll, changes in (
        ("Not corrected", False, False),
        ("Holm's correction", False, True),
        ("Not corrected", True, True),
    ):
        if changes:
            os.utime(store)
        tab = page.get_by_role("radio", name=view)
        with redrawn(page):
            page.evaluate(_CLICK_AT_POLL, [tab.element_handle(), before_poll])
        expect(page.locator(".headline")).to_contain_text(
            "without correction" if view == "Not corrected" else "after Holm"
        )
        expect(tab).to_be_checked()
        assert url(page) == start | {"view": view}


def test_back_returns_to_the_view_before(page):
    visit(page, "/significance?dataset=table")
    click_mark(page, "column: ProQ3; label: DeepRank")
    pair, address = headline(page), page.url
    assert pair.startswith("DeepRank is 0.155 ahead of ProQ3")
    click_mark(page, "target: T0862")
    assert (chosen(page, "Target"), chosen(page, "Ranked by")) == ("T0862", "DeepRank")
    choose(page, "Ranked by", "SBROD")
    press(page, "link", column(page, "Model")[1])
    back(page)
    assert chosen(page, "Ranked by") == "SBROD"
    back(page)
    back(page)
    assert (page.url, headline(page), chosen(page, "Against")) == (address, pair, "ProQ3")
    back(page)
    expect(page.get_by_role("radio", name="Holm's correction")).to_be_checked()


def test_filters_follow_and_each_page_keeps_its_own_choices(page):
    visit(page, "/consensus?view=Build+your+own&members=apollo&members=dope")
    built = headline(page)
    press(page, "link", "pcons (re-derived)")
    back(page)
    assert headline(page) == built
    press(page, "link", "SQL")
    page.get_by_role("textbox", name="Query").fill("FROM runs")
    press(page, "button", "Run")
    press(page, "link", "Methods")
    choose(page, "Yardstick", "lDDT")
    press(page, "link", "SQL")
    expect(page.get_by_role("textbox", name="Query")).to_have_value("FROM runs")
    press(page, "link", "Consensus")
    assert url(page).items() >= {"members": "apollo,dope", "yardstick": "lddt"}.items()
    before = headline(page)
    visit(page, page.url)
    assert headline(page) == before != built


def test_a_new_dataset_moves_neither_an_open_page_nor_a_link(store, page, tmp_path):
    visit(page, "/")
    before = headline(page), page.url
    scores = {"target": "t", "model": ["a", "b"], "gdt_ts": [0.9, 0.5], "m": [0.1, 0.2]}
    pl.DataFrame(scores).write_csv(tmp_path / "aaa.csv")
    with redrawn(page):
        foldgauge.import_scores(tmp_path / "aaa.csv", dataset="aaa", store=store)
    expect(page.locator("option[value=aaa]")).to_be_attached()
    assert (headline(page), page.url) == before
    visit(page, "/")
    assert (headline(page), page.url) == before


def test_what_a_link_names_and_the_store_lacks_is_said_and_not_replaced(page):
    for link, label in (
        ("/?dataset=gone", "Dataset"),
        ("/?methods=gone", "Methods"),
        ("/?view=One+method&method=gone", "Method"),
        ("/target?target=gone", "Target"),
    ):
        visit(page, link)
        assert page.get_by_role("note").inner_text().startswith(f"{label} is set to “gone”")
        assert page.locator(".headline, table.paper").count() == 0
    choose(page, "Target", "T0759")
    assert "T0759" in headline(page)


def test_runs_follows_the_latest_run_and_says_what_it_did(store, page, pools, tmp_path):
    visit(page, "/runs")
    for target, native, words in (
        ("T0860-D1", True, "1 target (T0860-D1) was added, with a native"),
        ("T0892-D1", False, "1 target (T0892-D1) was added without a native"),
    ):
        folder = copy_pool(pools / target, tmp_path, models=5, native=native)
        foldgauge.run(folder, dataset="real", methods=["apollo"], workers=1, store=store)
        expect(page.locator(".headline")).to_contain_text(words)
    visit(page, page.url)
    assert "T0860-D1" not in headline(page)


def test_a_chart_takes_the_order_of_its_new_rows(page):
    visit(page, "/predictors")
    choose(page, "Dataset", "table")
    first = column(page, "Predictor")[0]
    expect(page.locator(".role-axis-label text", has_text=first).first).to_be_attached()
    assert row_labels(page) == column(page, "Predictor")[:30]
