"""What every page has: the store, the navigation and the filters."""

import functools
import gc
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress

import streamlit as st

from foldgauge.evaluation.reader import NotAvailable, StoreReader
from foldgauge.evaluation.study import TARGET_CLASSES, Study
from foldgauge.output.report.credits import SIMULATED, provenance, scope
from foldgauge_dashboards import address, showing
from foldgauge_dashboards.views import (
    consensus,
    correlations,
    methods,
    model,
    predictors,
    runs,
    significance,
    sql,
    target,
)
from foldgauge_schemas.errors import FoldgaugeError
from foldgauge_schemas.store import read_store, store_path

STUDY_PAGES: dict[str, Callable[[Study], None]] = {
    "Methods": methods.draw,
    "Significance": significance.draw,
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
_STYLE = """<style>
[data-testid=stMainBlockContainer] { padding: 2.5rem 2.5rem 4rem; }
[data-testid=stSidebarHeader] { height: 2rem; margin: 0; }
[data-testid=stVerticalBlock] { gap: .7rem; }
[data-testid=stVegaLiteChart] { overflow-x: auto; max-width: 100%; }
[data-testid=stButtonGroup] code { color: inherit; background: none; font: inherit; }
</style>"""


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
    return StoreReader(stack.enter_context(read_store())), stack


def read_ahead() -> None:
    """Work out the first page before anyone asks. If that fails, the page will say why."""
    with suppress(FoldgaugeError):
        source, _connection = _opened(_version())
        for dataset, pools in list(source.pools().items())[:1]:
            yardstick = next(iter(source.yardsticks(dataset)), "")
            Study(source, dataset, pools[0], yardstick).verdicts()


@st.fragment(run_every=_POLL_SECONDS)
def _follow_store(shown: tuple[int, int] | None) -> None:
    if _version() != shown:
        st.rerun()


def _filters(source: StoreReader) -> Study:
    pools = source.pools()
    if not pools:
        raise NotAvailable(_EMPTY)
    dataset = address.choose("Dataset", "dataset", list(pools))
    pool = address.choose("Pool", "pool", pools[dataset])
    kind = address.choose(
        "Target class", "class", list(TARGET_CLASSES), show=TARGET_CLASSES.__getitem__
    )
    known = source.yardsticks(dataset)
    yardstick = address.choose("Yardstick", "yardstick", known) if known else ""
    label = Study(source, dataset, pool).label
    chosen = address.choose_some("Methods", "methods", source.scores(dataset, pool).methods, label)
    why = "Compare every method on what they all share, however few targets that leaves."
    return Study(
        source, dataset, pool, yardstick, kind, chosen, address.switch("Shared", "shared", why)
    )


def _page(title: str) -> None:
    version = _version()
    _follow_store(version)
    st.title(title, anchor=False)
    try:
        if version is None:
            raise NotAvailable(f"There is no store at {store_path()}. {_EMPTY}")
        source, _connection = _opened(version)
        if title in STORE_PAGES:
            credits = {dataset: provenance(source, dataset) for dataset in source.pools()}
            labels = (
                f"{name}: {text}" if text == SIMULATED else text for name, text in credits.items()
            )
            showing.caption(*dict.fromkeys(labels))
            STORE_PAGES[title](source)
            return
        with st.sidebar:
            study = _filters(source)
            showing.caption("Click a method, target or model, in a table or a chart, to open it.")
        showing.caption(f"{scope(study)}.", provenance(source, study.dataset))
        STUDY_PAGES[title](study)
    except FoldgaugeError as error:
        showing.notice(str(error))


def draw() -> None:
    """Draw the page that the URL names."""
    st.set_page_config(layout="wide", initial_sidebar_state=260)
    st.html(_STYLE)
    pages = st.session_state["pages"] = {
        title: st.Page(
            functools.partial(_page, title),
            title=title,
            url_path=title.lower(),
            default=title == "Methods",
        )
        for title in (*STUDY_PAGES, *STORE_PAGES)
    }
    # Streamlit's own menu would drop the filters from the URL.
    page = st.navigation(list(pages.values()), position="hidden")
    with st.sidebar.container(gap=None):
        st.markdown("**foldgauge**")
        for other in pages.values():
            st.page_link(other, query_params=address.carried())
    page.run()
    # Lets a test or benchmark see that the page is complete.
    st.html(f"<span data-drawn='{time.monotonic_ns()}'></span>")
