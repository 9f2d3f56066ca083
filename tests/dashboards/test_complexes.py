"""Real complexes on the pages: haemoglobin, whose copies must be mapped, and a protein on DNA."""

import json
import re
import shutil

import gemmi
import numpy as np
import pytest
from playwright.sync_api import expect

import foldgauge
from benchmarks.support.browser import choose, redrawn
from foldgauge_schemas.records import Estimate
from tests.dashboards.driving import chart, column, headline, press, url, viewer, visit


def outlying(model):
    ca = model.structure.ca
    errors = np.linalg.norm(ca - np.nanmean(ca, axis=0), axis=1) / 5
    return Estimate(1 / np.nanmean(errors), errors=errors)


@pytest.fixture(scope="module")
def of_complexes(complexes, tmp_path_factory):
    folder = tmp_path_factory.mktemp("complexes")
    for target in ("1Y8H", "8E3R"):
        shutil.copytree(complexes / target, folder / "pools" / target)
    methods, plugins = ["consensus-qs", "plddt"], [f"{__file__}:outlying"]
    foldgauge.run(folder / "pools", methods=methods, plugins=plugins, store=folder / "s.duckdb")
    return folder / "s.duckdb"


@pytest.fixture
def sql(of_complexes, store):
    shutil.copy(of_complexes, store.with_suffix(".new")).replace(store)
    return lambda query: foldgauge.sql(query, store=store)


def drawn_atoms(page):
    """Return the CA atoms of the model and of the native that the viewer was given."""
    scene = re.search(r"viewer\.show\((.*)\);", page.locator("iframe").get_attribute("srcdoc"))
    texts = (json.loads(scene[1])[part] for part in ("model", "native"))
    models = (gemmi.read_structure_string(text.encode())[0] for text in texts)
    return [
        {
            (a.chain.name, a.residue.seqid.num): a.atom.clone()
            for a in m.all()
            if a.atom.name == "CA"
        }
        for m in models
    ]


def test_target_gives_both_scores_and_the_interfaces_of_its_pick(sql, page):
    visit(page, "/target?target=1Y8H&method=plddt&yardstick=dockq_wave")
    model, score, interface_score, tm_score, dockq = sql(
        "SELECT model, score, interface_score, tm_score, dockq_wave FROM model_scores "
        "JOIN model_truth USING (target, model) WHERE (target, method) = ('1Y8H', 'plddt') "
        "ORDER BY score DESC"
    ).row(0)
    assert f"is {model}:" in headline(page)
    shown = [
        column(page, h)[0] for h in ("Score", "Interface score", "True TM-score", "True DockQ-wave")
    ]
    assert shown == [f"{value:.3f}" for value in (score, interface_score, tm_score, dockq)]

    parts = sql(
        "SELECT least(chain_a, chain_b) || ':' || greatest(chain_a, chain_b), score, true_dockq "
        f"FROM interface_scores WHERE (model, method) = ('{model}', 'plddt')"
    )
    rows = set(zip(*(column(page, name, 1) for name in ("Chains", "plddt", "DockQ")), strict=True))
    assert parts.height >= 4
    assert {(pair, f"{own:.3f}", f"{true:.3f}") for pair, own, true in parts.rows()} <= rows

    press(page, "radio", "Clusters")
    expect(chart(page)).to_contain_text("1 - QS-global")


def test_model_lies_on_its_native_and_a_track_opens_a_residue_of_its_chain(sql, page):
    swapped = (
        "SELECT model FROM chain_pairs WHERE target = '1Y8H' ORDER BY chain = model_chain, model"
    )
    model = sql(swapped)["model"][0]
    visit(page, f"/model?target=1Y8H&model={model}&colour=true+error")
    own, native = drawn_atoms(page)
    true = sql(f"SELECT chain, residue, distance FROM residue_truth WHERE model = '{model}'")
    assert true["chain"].n_unique() == 4
    fixed = np.array([atom.pos.tolist() for atom in native.values()])
    for chain, residue, distance in true.rows():
        atom = own[chain, residue]
        assert atom.b_iso == pytest.approx(distance, abs=0.006)
        assert np.abs(np.linalg.norm(fixed - atom.pos.tolist(), axis=1) - distance).min() < 0.02

    choose(page, "Chain", "D")
    panel = chart(page).locator(".mark-rect.role-mark")
    panel.scroll_into_view_if_needed()
    box = panel.bounding_box()
    with redrawn(page):
        page.mouse.click(box["x"] + box["width"] / 3, box["y"] + 5)
    residue = int(url(page)["residue"])
    expect(viewer(page)).to_have_attribute("data-residue", str(residue))
    distance = true.filter(chain="D", residue=residue)["distance"].item()
    assert column(page, "True error (Å)") == [f"{distance:.3f}"]

    choose(page, "Target", "8E3R")
    choose(page, "Colour by", "chain")
    expect(viewer(page).locator("#chain-key b")).to_have_count(3)
    press(page, "link", "Target")
    assert "interface score" in headline(page)


def test_the_report_names_the_interfaces_and_chains_of_the_pick(of_complexes):
    interfaces, chains = (
        foldgauge.report(name, target="8E3R", store=of_complexes)
        for name in ("model-interfaces", "model-chains")
    )
    assert interfaces["dockq"].count() == interfaces.height >= 2
    assert chains["tm_score"].count() == 3
