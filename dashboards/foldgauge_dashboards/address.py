"""The URL, which holds every choice. Widgets show it and write to it, so any view can be shared."""

from collections.abc import Callable, Sequence
from typing import NoReturn

import streamlit as st

_CARRIED = (
    "dataset",
    "pool",
    "class",
    "yardstick",
    "methods",
    "shared",
    "method",
    "target",
    "model",
)
_DEPENDENTS = {
    "dataset": ("pool", "class", "yardstick", "methods", "method", "against", "target", "model"),
    "pool": ("model",),
    "target": ("model", "residue"),
}


def given(name: str, options: Sequence[str]) -> str | None:
    """Return the URL's value for `name` if it is one of `options`."""
    value = st.query_params.get(name)
    return value if value in options else None


def carried(**changes: str) -> dict[str, list[str]]:
    """Return the choices that follow the user to another page, with `changes`."""
    changed = (name for name, value in changes.items() if st.query_params.get(name) != value)
    stale = {dependent for name in changed for dependent in _DEPENDENTS.get(name, ())}
    kept = {
        n: st.query_params.get_all(n) for n in _CARRIED if n in st.query_params and n not in stale
    }
    return kept | {name: [value] for name, value in changes.items()}


def go(page: str, **changes: str) -> NoReturn:
    """Open the page with this title."""
    # Streamlit also files the new choices under this page, which is where Back then leads.
    here = {name: st.query_params.get_all(name) for name in ("view", "measure")}
    st.switch_page(st.session_state["pages"][page], query_params=here | carried(**changes))


def stay(**changes: str) -> NoReturn:
    """Draw this page again with other choices."""
    st.query_params.update(changes)
    st.rerun()


def _bound(name: str, value: object) -> tuple[str, Callable[[], None]]:
    """Give a widget its value, and return its key and the callback that writes to the URL."""
    key = f"choice-{name}"
    st.session_state[key] = value

    def write() -> None:
        chosen = st.session_state[key]
        dropped = (name, *_DEPENDENTS.get(name, ()))
        kept = {n: st.query_params.get_all(n) for n in st.query_params if n not in dropped}
        st.query_params.from_dict(
            kept | ({name: "1" if chosen is True else chosen} if chosen else {})
        )

    return key, write


def choose(
    label: str,
    name: str,
    options: Sequence[str],
    default: str | None = None,
    show: Callable[[str], str] = str,
) -> str:
    """Draw a list to choose one from; by default the first."""
    value = given(name, options) or (default if default in options else None) or options[0]
    key, write = _bound(name, value)
    st.selectbox(label, options, format_func=show, key=key, on_change=write)
    return value


def choose_some(
    label: str, name: str, options: Sequence[str], show: Callable[[str], str] = str
) -> tuple[str, ...] | None:
    """Draw a list to choose several from. None means that none was singled out."""
    values = [value for value in dict.fromkeys(st.query_params.get_all(name)) if value in options]
    key, write = _bound(name, values)
    st.multiselect(label, options, format_func=show, key=key, on_change=write, placeholder="All")
    return tuple(values) or None


def tick_some(
    label: str,
    name: str,
    options: Sequence[str],
    default: Sequence[str],
    show: Callable[[str], str],
) -> tuple[str, ...]:
    """Draw buttons that each turn one option on or off. `show` must return Markdown."""
    values = [value for value in options if value in st.query_params.get_all(name)] or list(default)
    key, write = _bound(name, values)
    st.pills(label, options, selection_mode="multi", format_func=show, key=key, on_change=write)
    return tuple(values)


def switch(label: str, name: str, explanation: str | None = None) -> bool:
    value = st.query_params.get(name) == "1"
    key, write = _bound(name, value)
    st.toggle(label, key=key, on_change=write, help=explanation)
    return value


def view(*titles: str) -> str:
    """Draw a row of sections, of which only the chosen one is worked out."""
    value = given("view", titles) or titles[0]
    key, write = _bound("view", value)
    st.segmented_control(
        "View", titles, required=True, key=key, on_change=write, label_visibility="collapsed"
    )
    return value


def write_text(label: str, name: str, default: str) -> str:
    value = st.query_params.get(name, default)
    key, write = _bound(name, value)
    st.text_area(label, key=key, on_change=write, height=150)
    return value
