"""The pages that commands write, in the same browser."""

import re

import numpy as np
from playwright.sync_api import expect

import foldgauge
from foldgauge.output.report.viewer import viewer_page
from foldgauge.structure_files import structure_text
from foldgauge_schemas.records import ChainSlot, Structure
from tests.dashboards.driving import CA_ONLY

_BEYOND_THE_PAGE = """parts => parts.filter(part => part.checkVisibility()
    && part.getBoundingClientRect().right > document.body.clientWidth + 1).length"""


def test_the_report_prints_as_a_few_pages_with_nothing_cut_off(store, page, tmp_path):
    foldgauge.report(out=tmp_path, dataset="table", store=store)
    foldgauge.report("scores", out=tmp_path, dataset="table", store=store)
    page.set_viewport_size({"width": 672, "height": 1000})  # A4, less the margins.
    page.emulate_media(media="print")
    for name in ("scores", "index"):
        page.goto((tmp_path / f"{name}.html").as_uri())
        assert page.locator("table, img, p").evaluate_all(_BEYOND_THE_PAGE) == 0
    assert 3 <= len(re.findall(rb"/Type /Page\b", page.pdf(format="A4"))) <= 6
    headings = [text.split()[0] for text in page.locator("h2").all_inner_texts()]
    assert headings == ["Summary", "Results", "Method", "Appendix"]
    links = page.locator("a").evaluate_all("links => links.map(a => a.getAttribute('href'))")
    assert {tmp_path / link for link in links} == set((tmp_path / "paper").iterdir())


def test_a_rankings_page_draws_a_ca_only_model_and_explains_its_terms(folder, page, tmp_path):
    model = folder / "T0644" / "models" / CA_ONLY
    other = model.with_name("3D-JIGSAW_V5-0_TS1")
    table = foldgauge.rank([model, other], method="apollo", out=tmp_path, workers=1)
    page.goto((tmp_path / "ranking.html").as_uri())
    page.get_by_role("button", name=CA_ONLY).click()
    expect(page.locator("body")).to_have_attribute("data-atoms", "166")
    assert table.height == 2
    assert {"GDT-TS", "Cluster", "Coverage"} <= set(page.locator("dt").all_inner_texts())


def test_the_index_leads_to_a_complexs_interfaces_and_pae(complexes, page, tmp_path):
    jobs = [complexes / "predictor_folders" / job for job in ("boltz_binder", "af3_local_7adt")]
    foldgauge.rank(jobs, method="ipsae", out=tmp_path, workers=1)
    errors = []
    page.on("pageerror", errors.append)
    page.goto((tmp_path / "index.html").as_uri())
    page.get_by_role("link", name="af3_local_7adt").click()

    page.get_by_role("cell", name="A:U").click()
    assert page.locator("#marked option:checked").inner_text() == "interface A:U"
    page.locator("#pae-map image").hover(position={"x": 2, "y": 2})
    expect(page.locator("#pae-value")).to_have_text(re.compile(r"A \w+ from A \w+: \d+\.\d Å"))
    assert page.locator("#chain-key b").all_inner_texts() == ["■ A", "■ U"]
    assert not errors


def test_the_viewer_takes_several_chains_as_mmcif(load_pool, page, tmp_path):
    chain = load_pool("T0759-D1").structures[0]
    length = len(chain.sequence)
    slots = ChainSlot("A", 0, 0, length), ChainSlot("long", 0, length, length)
    dimer = Structure(2 * chain.sequence, np.vstack([chain.atoms, chain.atoms + 30]), slots)
    text = structure_text(dimer, file_format="cif")
    (tmp_path / "dimer.html").write_text(viewer_page(text, None, "Error", 20, "long"))
    page.goto((tmp_path / "dimer.html").as_uri())
    expect(page.locator("body")).to_have_attribute("data-residue", "20")
    page.get_by_label("Colour by chain").check()
    assert page.locator("#chain-key b").all_inner_texts() == ["■ A", "■ long"]
