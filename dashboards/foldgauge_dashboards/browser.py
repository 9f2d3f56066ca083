"""The server's side of `browser.js`, which keeps the URL and reports the window's width."""

import functools
import time
from collections.abc import Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field
from importlib.resources import files
from typing import Any
from urllib.parse import urlencode

import streamlit as st
from streamlit.delta_generator import DeltaGenerator


@dataclass
class Visit:
    """One drawing of a page.

    Attributes
    ----------
    tabs, headline : container
        The places at the top for the row of sections, and for the first finding until it is said.
    defaults : dict
        The choices that were not in the URL, and are to be written into it.
    """

    width: int
    tabs: DeltaGenerator
    headline: DeltaGenerator | None
    defaults: dict[str, str] = field(default_factory=dict)


visit: ContextVar[Visit] = ContextVar("visit")


def asset(name: str) -> str:
    return (files(__package__) / "templates" / name).read_text(encoding="utf-8")


@functools.cache
def _script() -> Any:
    return st.components.v2.component("place", js=asset("browser.js"), isolate_styles=False)


def start(rules: Mapping[str, object]) -> int | None:
    """Give the browser the rules for choices, and return the page's width once it is known."""
    data = {"rules": rules, "width": st.session_state.get("width")}
    if width := _script()(key="window", data=data, on_width_change=lambda: None).get("width"):
        st.session_state["width"] = int(width)
    known: int | None = st.session_state.get("width")
    return known


def finish() -> None:
    """Say that the page is complete, which URL it shows, and which defaults it took."""
    asked = urlencode({name: st.query_params.get_all(name) for name in st.query_params}, True)
    drawn = {"asked": asked, "defaults": visit.get().defaults, "stamp": str(time.monotonic_ns())}
    _script()(key="drawn", data={"drawn": drawn})


def redraw(version: object) -> None:
    """Have the browser ask for the page again. Only it knows where the user is by now."""
    _script()(key="store", data={"newStore": str(version)})
