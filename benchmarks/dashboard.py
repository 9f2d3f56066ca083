"""The dashboards in Chromium, on a simulated round: 100 targets, 250 models each, all methods.

Each figure is wall time from a click until every table and chart is drawn, and each page and
filter is met for the first time, so nothing that it alone needs is cached.
"""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from playwright.sync_api import Page

from benchmarks.harness import Row
from benchmarks.support.browser import choose, chromium, click, redrawn, sections, served
from benchmarks.support.round import write_round
from foldgauge_dashboards.address import FIRST_PAGE
from foldgauge_dashboards.layout import STORE_PAGES, STUDY_PAGES


def visits(page: Page, address: str) -> Iterator[tuple[str, float]]:
    """Open every section of every page, and yield its name and the seconds that it took."""
    start = time.perf_counter()
    with redrawn(page):
        page.goto(address)
    yield "The first visit", time.perf_counter() - start
    for title in (*STUDY_PAGES, *STORE_PAGES):
        if title != FIRST_PAGE:
            yield title, click(page, page.get_by_role("link", name=title, exact=True))
        for section, seconds in sections(page):
            yield f"{title}: {section}", seconds


def measure_store(store: Path) -> Iterator[Row]:
    with served(store) as address, chromium() as browser:
        page = browser.new_page(viewport={"width": 1400, "height": 1000})
        yield from (Row(title, seconds) for title, seconds in visits(page, address))
        for title in STUDY_PAGES:
            # A new version of the store empties every cache.
            with redrawn(page):
                store.touch()
                page.goto(f"{address}/{title.lower()}".removesuffix(FIRST_PAGE.lower()))
            changes = (("Yardstick", "lDDT"), ("Target class", "template-based"))
            yield Row(
                f"{title}: slower of two filter changes", max(choose(page, *c) for c in changes)
            )


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        yield from measure_store(write_round(Path(folder)))
