"""The dashboards in a real browser, for their tests and their benchmark."""

import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Browser, Locator, Page, sync_playwright

_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--enable-unsafe-swiftshader",
]
_DRAWN = """([before]) => {
    const stamp = document.querySelector('[data-drawn]');
    const charts = [...document.querySelectorAll('[data-testid=stVegaLiteChart]')];
    const tables = [...document.querySelectorAll('[data-testid=stDataFrame]')];
    return stamp && stamp.dataset.drawn !== before
        && document.querySelector('[data-testid=stApp]').dataset.testScriptState === 'notRunning'
        && !document.querySelector('[data-testid=stSkeleton], [data-stale=true]')
        && charts.every(chart => chart.querySelector('.marks'))
        && tables.every(table => table.querySelector('canvas'))
        && (window.drawnAt = performance.now());
}"""


@contextmanager
def served(store: Path) -> Iterator[str]:
    """Run `foldgauge dashboard` on a free port, and yield its address."""
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    command = [sys.executable, "-m", "foldgauge", "dashboard", f"--store={store}", f"--port={port}"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as server:
        try:
            while server.poll() is None:
                with socket.socket() as client:
                    if client.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.terminate()


@contextmanager
def chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=_FLAGS)


@contextmanager
def redrawn(page: Page) -> Iterator[None]:
    """Wait, on leaving, until the page has been drawn anew with all its tables and charts."""
    before = page.evaluate("document.querySelector('[data-drawn]')?.dataset.drawn")
    yield
    page.wait_for_function(_DRAWN, arg=[before], timeout=60_000, polling=20)


def click(page: Page, element: Locator) -> float:
    """Click, and return the seconds until the page is drawn anew, by the browser's own clock."""
    page.evaluate(
        "addEventListener('pointerdown', () => window.clickedAt = performance.now(), true)"
    )
    with redrawn(page):
        element.click()
    return page.evaluate("(window.drawnAt - window.clickedAt) / 1000")


def choose(page: Page, label: str, option: str) -> float:
    """Pick an option of a list by its text, and return the seconds until the page has followed."""
    page.evaluate("addEventListener('change', () => window.clickedAt = performance.now(), true)")
    with redrawn(page):
        page.get_by_role("combobox", name=label, exact=True).select_option(label=option)
    return page.evaluate("(window.drawnAt - window.clickedAt) / 1000")


def sections(page: Page) -> Iterator[tuple[str, float]]:
    """Open each further section of the page, and yield its title and the seconds that it took."""
    for button in page.get_by_role("radiogroup", name="View").get_by_role("radio").all()[1:]:
        yield button.get_attribute("value") or "", click(page, button)
