"""Using the pages as a person does, and reading what they show."""

import shutil
from urllib.parse import parse_qs, urlsplit

from benchmarks.support.browser import redrawn

METHODS = ["apollo", "davis", "dope", "modfoldclust", "modfoldclust2", "modfoldclustq", "pcons"]
CA_ONLY = "Trace_TS1"


def copy_pool(pool, folder, *, models, native=True):
    (target := folder / pool.name).joinpath("models").mkdir(parents=True)
    for file in sorted((pool / "models").iterdir())[:models]:
        shutil.copy(file, target / "models")
    for file in pool.glob("*.*" if native else "*.fasta"):
        shutil.copy(file, target)
    return target


def visit(page, path):
    with redrawn(page):
        page.goto(path)


def back(page):
    with redrawn(page):
        page.go_back()


def press(page, role, name):
    with redrawn(page):
        page.get_by_role(role, name=name, exact=True).first.click()


def url(page):
    return {name: ",".join(values) for name, values in parse_qs(urlsplit(page.url).query).items()}


def headline(page):
    return page.locator(".headline").inner_text()


def chosen(page, label):
    control = page.get_by_role("combobox", name=label, exact=True)
    return control.evaluate("list => list.selectedOptions[0]?.text")


def download(page, kind, index=0):
    with page.expect_download() as pending:
        page.get_by_role("button", name=kind).nth(index).click()
    return pending.value


def column(page, heading, index=0):
    """Return the texts of a table's column, without their intervals."""
    table = page.locator("table.paper").nth(index)
    place = table.locator("th").all_text_contents().index(heading) + 1
    return [t.split(" [")[0] for t in table.locator(f"td:nth-child({place})").all_text_contents()]


def chart(page, index=0):
    return page.get_by_test_id("stVegaLiteChart").nth(index)


def row_labels(page):
    """Return the names beside the first chart's rows, from the top down."""
    labels = chart(page).locator(".role-axis-label text[text-anchor=end]")
    placed = labels.evaluate_all(
        "all => all.map(t => [t.getBoundingClientRect().y, t.textContent])"
    )
    return [text for _, text in sorted(placed)]


def click_mark(page, description):
    """Click, with the mouse, the middle of the first chart's mark that has this description."""
    mark = chart(page).locator(f'.role-mark [aria-label*="{description}"]').last
    mark.scroll_into_view_if_needed()
    box = mark.bounding_box()
    with redrawn(page):
        page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)


def viewer(page):
    return page.frame_locator("iframe").locator("body")
