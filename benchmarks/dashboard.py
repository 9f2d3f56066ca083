"""The dashboards in Chromium, on a simulated round: 100 targets, 250 models each, all methods.

Each figure is wall time from a click until every table and chart is drawn, and each page and
filter is met for the first time, so nothing that it alone needs is cached.
"""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Row
from benchmarks.support.browser import choose, chromium, click, redrawn, sections, served
from benchmarks.support.round import write_round

_FILTERED = (
    "Methods",
    "Significance",
    "Correlations",
    "Target",
    "Model",
    "Predictors",
    "Consensus",
)


def measure_store(store: Path) -> Iterator[Row]:
    with served(store) as address, chromium() as browser:
        page = browser.new_page(viewport={"width": 1400, "height": 1000})

        def follow(title: str) -> float:
            return click(page, page.get_by_role("link", name=title, exact=True))

        start = time.perf_counter()
        with redrawn(page):
            page.goto(address)
        yield Row("First visit after the server starts", time.perf_counter() - start)
        for title in (*_FILTERED, "Runs", "SQL"):
            if title != "Methods":
                yield Row(f"{title}: page", follow(title))
            for section, seconds in sections(page):
                yield Row(f"{title}: {section}", seconds)

        for title in _FILTERED:
            # A new version of the store empties every cache.
            with redrawn(page):
                store.touch()
                page.goto(f"{address}/{title.lower()}".removesuffix("methods"))
            changes = (("Yardstick", "lDDT"), ("Target class", "template-based"))
            yield Row(
                f"{title}: slower of two filter changes", max(choose(page, *c) for c in changes)
            )


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        yield from measure_store(write_round(Path(folder)))
