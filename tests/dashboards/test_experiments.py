"""The page Experiments."""

import foldgauge
from benchmarks.support.browser import choose
from tests.dashboards.driving import chart, column, headline, press, visit

CODE = """
import numpy as np

def mine(model, radius=12):
    ca = model.structure.ca  # <b>not bold</b>
    return float(np.mean(np.linalg.norm(ca - np.nanmean(ca, axis=0), axis=1) < radius))
"""


def test_a_sweep_is_plotted_and_versions_are_compared(store, page, tmp_path):
    visit(page, "/experiments?dataset=real")
    assert "--param" in page.get_by_role("note").inner_text()

    file, options = tmp_path / "mine.py", {"methods": [], "store": store}
    for code in (CODE, CODE.replace("nanmean", "nanmedian")):
        file.write_text(code)
        foldgauge.score(plugins=f"{file}:mine", **options)
    foldgauge.score(plugins=f"{file}:mine", params="radius=8,16", **options)
    visit(page, "/experiments?dataset=real")
    best = (
        foldgauge.report("sweep", dataset="real", store=store).filter("is_best").row(0, named=True)
    )
    assert best["method"] in headline(page)
    assert f"Cross-validated, the figure is {best['cross_validated']:.3f}" in headline(page)
    assert column(page, "Radius") == ["8", "12", "16"]
    assert chart(page).locator(".mark-symbol [aria-roledescription=circle]").count() == 3

    press(page, "radio", "Versions")
    step = foldgauge.runs(3, 4, store=store).filter(method="mine")["difference"].item()
    assert headline(page).startswith(
        f"Against mine@1, mine@2 changed its mean Pearson r by {step:+.3f}"
    )
    changes = page.locator("pre").inner_text()
    assert "<b>not bold</b>" in changes
    assert "+    return float(np.mean(np.linalg.norm(ca - np.nanmedian" in changes
    choose(page, "Version", "mine@1")
    choose(page, "Against", "mine@2")
    assert (
        "-    return float(np.mean(np.linalg.norm(ca - np.nanmedian"
        in page.locator("pre").inner_text()
    )
