"""What every page has: the store, the navigation and the filters."""

import functools
import gc
from collections.abc import Callable
from contextlib import ExitStack, suppress

import streamlit as st

from foldgauge.evaluation.reader import NotAvailable, StoreReader, open_reader
from foldgauge.evaluation.study import TARGET_CLASSES, Study
from foldgauge.output.report.credits import SIMULATED, provenance
from foldgauge.output.report.wording import truth_name
from foldgauge_dashboards import address, browser, showing
from foldgauge_dashboards.choosing import choose_data
from foldgauge_dashboards.views import (
    consensus,
    correlations,
    experiments,
    methods,
    model,
    predictors,
    runs,
    significance,
    sql,
    target,
)
from foldgauge_schemas.errors import FoldgaugeError
from foldgauge_schemas.store import store_path

STUDY_PAGES: dict[str, Callable[[Study], None]] = {
    "Methods": methods.draw,
    "Significance": significance.draw,
    "Experiments": experiments.draw,
    "Correlations": correlations.draw,
    "Target": target.draw,
    "Model": model.draw,
    "Predictors": predictors.draw,
    "Consensus": consensus.draw,
}
STORE_PAGES: dict[str, Callable[[StoreReader], None]] = {"Runs": runs.draw, "SQL": sql.draw}
_POLL_SECONDS = 2
_EMPTY = (
    "There are no models or scores here yet. Try `foldgauge demo`, score your own models with "
    "`foldgauge run PATH`, or load scores with `foldgauge import-scores FILE`. This page follows "
    "the store as it fills."
)


def _version() -> tuple[int, int] | None:
    """Return what changes whenever the store is published; None while there is no store."""
    if not store_path().exists():
        return None
    status = store_path().stat()
    return status.st_ino, status.st_mtime_ns


@functools.lru_cache(maxsize=1)
def _opened(version: tuple[int, int] | None) -> tuple[StoreReader, ExitStack]:
    """Open the store once for all viewers. The connection closes when it is collected."""
    # A source and its results refer to each other, and hold a replaced file open until collected.
    gc.collect()
    stack = ExitStack()
    return stack.enter_context(open_reader(store_path(), for_long=True)), stack


def read_ahead() -> None:
    """Work out the first page before anyone asks. If that fails, the page will say why."""
    with suppress(FoldgaugeError):
        source, _connection = _opened(_version())
        if source.pools():
            dataset = source.oldest_dataset()
            yardstick = next(iter(source.yardsticks(dataset)), "")
            Study(source, dataset, source.pools()[dataset][0], yardstick).verdicts()


@st.fragment(run_every=_POLL_SECONDS)
def _follow_store(shown: tuple[int, int] | None) -> None:
    if (version := _version()) != shown:
        browser.redraw(version)


def _choose_dataset(source: StoreReader) -> str:
    """Draw the list of datasets. The yardstick and the class stay where another has them too."""
    keeps: dict[str, dict[str, str]] = {dataset: {} for dataset in source.pools()}
    for dataset, kept in keeps.items():
        inventory, yardstick = source.inventory(dataset), st.query_params.get("yardstick", "")
        if yardstick in inventory.yardsticks(inventory.types[0]):
            kept["yardstick"] = yardstick
        if "class" in st.query_params and source.classes(dataset).height:
            kept["class"] = st.query_params["class"]
    return address.choose("Dataset", "dataset", list(keeps), source.oldest_dataset(), keeps=keeps)


def _filters(source: StoreReader) -> Study:
    if not source.pools():
        raise NotAvailable(_EMPTY)
    dataset = _choose_dataset(source)
    pool = address.choose("Pool", "pool", source.pools()[dataset])
    kind = address.choose(
        "Target class", "class", list(TARGET_CLASSES), show=TARGET_CLASSES.__getitem__, follows=True
    )
    inventory, target_type, by_domain = source.inventory(dataset), None, False
    if inventory.types[1:] or address.is_set("target-type"):
        target_type = address.choose("Type of target", "target-type", inventory.types)
    known = inventory.yardsticks(target_type)
    yardstick = address.choose("Yardstick", "yardstick", known, show=truth_name) if known else ""
    names = source.scores(dataset, pool).methods
    chosen = address.choose_some("Methods", "methods", names, showing.labeller(source))
    why = "Compare every method on what they all share, however few targets that leaves."
    shared = address.switch("Only what all share", "shared", why)
    why = "Judge and rank each method on all that it scored, as published tables do."
    own = address.switch("Each on its own models", "own", why)
    if inventory.domains or address.is_set("by-domain"):
        why = "Take each domain that has true scores as a target, as CASP does."
        by_domain = address.switch("By domain", "by-domain", why)
    choice = choose_data(source, [dataset], by_domain=by_domain)
    return Study(
        source, dataset, pool, yardstick, kind, chosen, shared, own, by_domain, target_type, choice
    )


def _content(title: str, version: tuple[int, int] | None) -> None:
    if version is None:
        raise NotAvailable(f"There is no store at {store_path()}. {_EMPTY}")
    source, _connection = _opened(version)
    if title in STORE_PAGES:
        STORE_PAGES[title](source)
        credits = {dataset: provenance(source, dataset) for dataset in source.pools()}
        labels = (f"{name}: {t}" if t == SIMULATED else t for name, t in credits.items())
        showing.caption(*dict.fromkeys(labels))
        return
    with st.sidebar:
        study = _filters(source)
        showing.caption("Click a method, target or model, in a table or a chart, to open it.")
    if (credit := provenance(source, study.dataset)) == SIMULATED:
        with browser.visit.get().tabs:
            showing.caption(credit)
    STUDY_PAGES[title](study)
    showing.caption("" if credit == SIMULATED else credit)


def _page(title: str, width: int | None) -> None:
    with st.sidebar:
        pages = {name: address.link(name) for name in (*STUDY_PAGES, *STORE_PAGES)}
        st.markdown("**foldgauge**")
        address.links("Pages", "pages", pages, title)
    st.title(title, anchor=False)
    if width is None:
        return
    version = _version()
    browser.visit.set(browser.Visit(width, st.container(), st.container()))
    with st.container():
        try:
            _content(title, version)
        except FoldgaugeError as error:
            showing.notice(str(error))
    _follow_store(version)
    browser.finish()


def draw() -> None:
    """Draw the page that the URL names."""
    st.set_page_config(layout="wide", initial_sidebar_state=260)
    st.html(f"<style>{browser.asset('style.css')}</style>")
    width = browser.start(address.RULES)
    pages = [
        st.Page(
            functools.partial(_page, title, width),
            title=title,
            url_path=title.lower(),
            default=title == address.FIRST_PAGE,
        )
        for title in (*STUDY_PAGES, *STORE_PAGES)
    ]
    st.navigation(pages, position="hidden").run()
