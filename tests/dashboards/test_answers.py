"""Each page says what the answer is, and agrees with the commands."""

import itertools
import re
import shlex

import polars as pl
import pytest
from playwright.sync_api import expect

import foldgauge
from benchmarks.support.browser import choose, redrawn, sections
from tests.dashboards.driving import (
    CA_ONLY,
    chart,
    chosen,
    click_mark,
    column,
    copy_pool,
    download,
    headline,
    press,
    row_labels,
    url,
    viewer,
    visit,
)

PAGES = "Methods Significance Correlations Target Model Predictors Consensus Runs SQL".split()  # noqa: SIM905
ODD_NAME = "=<i id=odd>**x**<i>"
_CUT = """charts => charts.filter(chart => {
    const whole = chart.getBoundingClientRect();
    return whole.right > innerWidth || [...chart.querySelectorAll('text')].some(text => {
        const box = text.getBoundingClientRect();
        return text.textContent.endsWith('…')
            || box.left < whole.left - 1 || box.right > whole.right + 1;
    });
}).length"""


def test_every_section_opens_with_its_finding_and_fits_a_phone(page):
    page.set_viewport_size({"width": 375, "height": 800})
    visit(page, "/sql")
    without = []
    for title in PAGES:
        page.get_by_test_id("stExpandSidebarButton").click()
        press(page, "link", title)
        for section, _ in itertools.chain([("", 0)], sections(page)):
            assert page.get_by_test_id("stException").count() == 0, (title, section)
            assert page.locator("svg.marks").evaluate_all(_CUT) == 0, (title, section)
            if not page.locator(".headline").count():
                without.append(section)
                assert page.get_by_role("note").count() == 1
    assert without == ["Stages", "Repacking", "Model combination"]


def test_the_leaderboard_has_the_values_of_sql_and_downloads_for_a_paper(store, page):
    visit(page, "/?dataset=table")
    summary = foldgauge.sql("FROM method_summary WHERE dataset = 'table'", store=store)
    margin = summary["pearson"][0] - summary["pearson"][1]
    assert headline(page).startswith(
        f"DeepRank leads on Pearson r with 0.855 over 63 targets, {margin:.3f} ahead of APOLLO"
    )
    assert column(page, "Method") == [m.removeprefix("imported/") for m in summary["method"]]
    assert column(page, "Loss")[:13] == [f"{loss:.3f}" for loss in summary["loss"][:13]]
    assert page.locator("table.paper b").first.inner_text() == "0.855"
    figure = download(page, "PDF")
    assert figure.suggested_filename == "leaderboard_table_pearson_gdt_ts_63-targets.pdf"
    assert figure.path().read_bytes().startswith(b"%PDF")

    click_mark(page, "label: ProQ3")
    assert (url(page)["view"], chosen(page, "Method")) == ("One method", "ProQ3")


def test_the_five_the_model_and_its_colours_follow_ranked_by(folder, page):
    visit(page, "/target?target=T0922-D1")
    for method, label in (("apollo", "apollo"), ("pcons", "pcons (re-derived)")):
        choose(page, "Ranked by", label)
        ranked = foldgauge.rank(folder / "T0922-D1", method=method, workers=1)
        five = ranked.drop_nulls("top_five").sort("top_five")["model"].to_list()
        assert column(page, "Model") == five
        assert f"The model to trust for T0922-D1 is {five[0]}:" in headline(page)
        press(page, "link", "Model")
        assert (chosen(page, "Model"), chosen(page, "Colour by")) == (five[0], label)
        press(page, "link", "Target")


def test_each_residue_of_a_track_can_be_clicked_and_is_then_in_view(page):
    visit(page, f"/model?target=T0644&model={CA_ONLY}")
    expect(viewer(page)).to_have_attribute("data-atoms", "166")
    # A picture of nothing compresses to almost nothing.
    assert len(viewer(page).locator("canvas").screenshot()) > 15_000

    strips = chart(page).locator(".mark-rect.role-mark")
    hits = """panel => {
        panel.scrollIntoView({block: 'center'});
        const box = panel.getBoundingClientRect(), count = panel.children.length;
        return [...panel.children].map((_, i) => document.elementFromPoint(
            box.x + (i + 0.5) / count * box.width, box.y + box.height / 2).__data__.datum.residue);
    }"""
    residues = strips.last.evaluate(hits)
    assert residues == list(range(1, 167))

    box = strips.last.bounding_box()
    with redrawn(page):
        page.mouse.click(box["x"] + 100.5 / len(residues) * box["width"], box["y"] + 5)
    expect(viewer(page)).to_have_attribute("data-residue", str(residues[100]))
    expect(page.locator("iframe")).to_be_in_viewport(ratio=0.9)

    small = strips.last.bounding_box()
    choose(page, "Enlarge", "apollo")
    expect(strips).to_have_count(1)
    assert strips.bounding_box()["height"] > 3 * small["height"]
    expect(chart(page)).to_contain_text("square-root scale")


def test_a_domain_as_native_gives_one_true_error_in_3d_and_in_the_table(store, page):
    query = "SELECT unit, distance FROM residue_truth WHERE model = '{}' AND residue = 60"
    visit(page, "/model?target=T0759&residue=60&colour=true+error")
    true = dict(foldgauge.sql(query.format(chosen(page, "Model")), store=store).rows())
    assert true["T0759"] != pytest.approx(true["T0759-D2"], abs=0.02)
    choose(page, "Native", "T0759-D2")
    assert column(page, "True error (Å)")[0] == f"{true['T0759-D2']:.3f}"
    in_3d = re.search(r"CA  \w+ A  60 .{33}(.{6})", page.locator("iframe").get_attribute("srcdoc"))
    assert float(in_3d[1]) == pytest.approx(true["T0759-D2"], abs=0.006)


def test_the_builder_shows_what_its_command_makes(store, page, cli):
    visit(page, "/consensus?dataset=table&view=Build+your+own")
    assert page.get_by_role("group", name="Members").locator(":checked").count() == 0
    for member in ("ProQ3", "APOLLO"):
        press(page, "checkbox", member)
    assert len(row_labels(page)) == 14
    before = page.url
    chart(page).locator('.role-mark [aria-label*="your consensus"]').last.click(force=True)
    assert page.url == before

    press(page, "checkbox", "Partial")
    choose(page, "Rule", "mean-z")
    assert "covers only 20 of 63 targets" in headline(page)
    shown = pl.read_csv(download(page, "CSV").path()).filter(method="your consensus")
    cli(*shlex.split(page.locator("p", has_text="To keep it").locator("code").inner_text())[1:])
    kept = foldgauge.sql("FROM method_summary WHERE method = 'consensus/NAME'", store=store)
    figures = ["targets", "own_pearson", "own_loss"]
    assert shown.select(figures).row(0) == pytest.approx(kept.select(figures).row(0))


def test_sql_downloads_the_query_on_screen_and_refuses_a_write(store, page):
    visit(page, "/sql")
    query = page.get_by_role("textbox", name="Query")
    query.fill("SELECT 42 AS edited")
    assert download(page, "CSV").path().read_text() == "edited\n42\n"
    for text, answer in (
        ("DROP TABLE models", "is read-only"),
        ("FROM range(99999)", "first 10,000"),
    ):
        query.fill(text)
        page.get_by_role("button", name="Run", exact=True).click()
        expect(page.get_by_text(answer)).to_be_visible()
    assert foldgauge.sql("SELECT count(*) FROM models", store=store).item() == 40


def test_advice_under_a_methods_filter_names_the_filter(page):
    visit(page, "/significance?methods=dope")
    steps = [("radio", "One pair"), ("link", "Consensus"), ("link", "Correlations")]
    for step in (None, *steps, ("radio", "Per residue"), ("link", "Model")):
        if step:
            press(page, *step)
        notes = " ".join(page.get_by_role("note").all_inner_texts())
        assert "foldgauge" not in notes
        assert ("the choice of methods" in notes) == (step != ("link", "Correlations"))


def test_pages_follow_an_empty_store_as_it_fills_and_keep_names_as_text(
    store, page, pools, tmp_path
):
    store.unlink()
    visit(page, "/")
    expect(page.get_by_role("note")).to_contain_text(f"foldgauge demo --store {store}")

    target = copy_pool(pools / "T0922-D1", tmp_path, models=6, native=False)
    foldgauge.run(target, methods=["apollo"], workers=1, store=store)
    expect(page.get_by_role("note")).to_contain_text("Add natives")
    for step in (
        ("link", "Target"),
        ("radio", "Clusters"),
        ("radio", "All targets"),
        ("link", "Model"),
    ):
        press(page, *step)
        assert headline(page)
        assert not re.search(r"\btru(e|ly|th)", page.get_by_test_id("stMain").inner_text(), re.I)
    expect(viewer(page)).to_contain_text("Error predicted by apollo")

    scores = {"target": "t", "model": [ODD_NAME, "b", "c"], "gdt_ts": [0.9, 0.5, 0.2]}
    odd = pl.DataFrame(scores | {ODD_NAME: [0.8, 0.1, 0.3], "b": [0.3, 0.2, 0.1]})
    odd.write_csv(tmp_path / "odd.csv")
    foldgauge.import_scores(tmp_path / "odd.csv", dataset=ODD_NAME, store=store)
    choose(page, "Dataset", ODD_NAME)
    for step in (("link", "Methods"), ("link", "Runs"), ("link", "Target"), ("radio", "Ranking")):
        press(page, *step)
        expect(page.get_by_test_id("stMain")).to_contain_text(ODD_NAME)
        assert page.locator("#odd").count() == 0
    assert f"'{ODD_NAME}" in pl.read_csv(download(page, "CSV").path())["model"]
