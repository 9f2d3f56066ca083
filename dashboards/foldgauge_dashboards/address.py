"""The URL, which holds every choice, and the controls that show it.

A page is drawn from the URL alone, and only the browser changes the URL (`browser.js`). Streamlit's
own widgets keep a second copy of each choice, which a redraw can send back late, so none is used.
"""

from collections.abc import Callable, Mapping, Sequence
from urllib.parse import urlencode

import streamlit as st

from foldgauge.evaluation.reader import NotAvailable
from foldgauge.evaluation.study import Study
from foldgauge.output.report.commands import option_names
from foldgauge.output.report.pages import render
from foldgauge.output.report.wording import series
from foldgauge_dashboards.browser import visit

FIRST_PAGE = "Methods"
_OF_A_MODEL = ("model", "unit", "chain", "residue")
RULES = {
    # These follow the user from page to page. Each page remembers its other choices.
    "carried": [*option_names(Study), "target", *_OF_A_MODEL],
    "sameChoices": {"/model": "/target"},
    # A change of dataset drops every other choice; a change of one of `dependents`, those listed.
    "ofAnyDataset": ["view", "measure", "rule", "shared", "own", "query", "schema", "from", "to"],
    "dependents": {
        "pool": ["model"],
        "target-type": ["yardstick", "methods", "method", "against", "target", *_OF_A_MODEL],
        "by-domain": ["target", "unit", "residue"],
        "target": _OF_A_MODEL,
        "method": ["model", "colour"],
        "chain": ["residue"],
        "view": ["enlarge"],
    },
}


def link(page: str | None = None, /, **changes: object) -> str:
    """Return a link to the page with this title, by default this one, with some choices changed."""
    path = "" if page is None else "/" if page == FIRST_PAGE else f"/{page.lower()}"
    return f"{path}?{urlencode({n: value for n, value in changes.items() if value is not None})}"


def links(label: str, kind: str, targets: Mapping[str, str], current: str = "") -> None:
    """Draw a row or column of links, given by their texts."""
    st.html(
        render(__package__, "links.html", label=label, kind=kind, links=targets, current=current)
    )


def is_set(name: str) -> bool:
    """Whether the URL holds a choice. Its control must then be drawn, so that it can be undone."""
    return bool(st.query_params.get(name))


def _control(kind: str, label: str, name: str, default: str = "", **more: object) -> None:
    values = {"kind": kind, "label": label, "name": name, "default": default}
    st.html(render(__package__, "control.html", **values, **more))


def _check(label: str, values: Sequence[str], options: Sequence[str]) -> None:
    """Show nothing rather than something that was not asked for."""
    if absent := [f"“{value}”" for value in values if value not in options]:
        raise NotAvailable(
            f"{label} is set to {series(absent)}, which this store does not have, or the other "
            f"choices leave out. Choose another under {label}."
        )


def _one(label: str, name: str, options: Sequence[str], default: str, follows: bool) -> str:
    if value := st.query_params.get(name):
        _check(label, [value], options)
    elif default and not follows:
        visit.get().defaults[name] = default
    return value or default


def choose(
    label: str,
    name: str,
    options: Sequence[str],
    default: str | None = None,
    show: Callable[[str], str] = str,
    *,
    follows: bool = False,
    keeps: Mapping[str, Mapping[str, str]] | None = None,
) -> str:
    """Draw a list to choose one from; by default the first. The option "" is no choice.

    The default is written into the URL, and so stays, unless it `follows` the store or another
    choice. `keeps` gives, for an option, the dependent choices that still hold under it.
    """
    default = default if default is not None and default in options else next(iter(options), "")
    texts = {option: show(option) for option in options}
    kept = {option: urlencode(choices) for option, choices in (keeps or {}).items()}
    _control("list", label, name, default, options=texts, keeps=kept)
    return _one(label, name, options, default, follows)


def view(*titles: str) -> str:
    """Draw a row of sections, of which only the chosen one is worked out."""
    with visit.get().tabs:
        _control("tabs", "View", "view", titles[0], options={title: title for title in titles})
    return _one("View", "view", titles, titles[0], follows=True)


def _several(
    kind: str,
    label: str,
    name: str,
    options: Sequence[str],
    show: Callable[[str], str],
    unset: str = "",
) -> tuple[str, ...]:
    values = [value for value in dict.fromkeys(st.query_params.get_all(name)) if value]
    # One that is absent is drawn too, so that it can be unticked.
    _control(
        kind,
        label,
        name,
        options={option: show(option) for option in (*options, *values)},
        unset=unset,
    )
    _check(label, values, options)
    return tuple(values)


def choose_some(
    label: str,
    name: str,
    options: Sequence[str],
    show: Callable[[str], str] = str,
    unset: str = "All",
) -> tuple[str, ...] | None:
    """Draw a list to choose several from. With none ticked it reads `unset`, and gives None."""
    return _several("several", label, name, options, show, unset) or None


def tick_some(
    label: str, name: str, options: Sequence[str], show: Callable[[str], str] = str
) -> tuple[str, ...]:
    """Draw buttons that each turn one option on or off. All start off."""
    return _several("buttons", label, name, options, show)


def switch(label: str, name: str, explanation: str | None = None) -> bool:
    _control("switch", label, name, options={"1": label}, explanation=explanation)
    return st.query_params.get(name) == "1"


def write_text(label: str, name: str, default: str = "", rows: int = 1, button: str = "") -> str:
    """Draw a box whose text counts once it is left, or `button` is pressed."""
    _control("text", label, name, default, rows=rows, button=button)
    return st.query_params.get(name) or default
