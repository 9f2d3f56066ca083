"""Experiments: a method against its parameters, and its versions against each other."""

import html

import streamlit as st

from foldgauge.evaluation.significance import TESTABLE
from foldgauge.evaluation.study import Focus, Study
from foldgauge.evaluation.sweeps import sweeps
from foldgauge.evaluation.versions import code_changes, histories, with_versions
from foldgauge_dashboards import address, showing


def _method(study: Study, name: str, methods: list[str]) -> str | None:
    if not methods:
        return None
    with st.columns([1, 2])[0]:
        return address.choose("Method", name, methods, show=showing.labeller(study.source))


def _two_versions(study: Study, focus: Focus) -> None:
    _, versions = with_versions(study, focus)
    names, (left, right) = list(versions.methods or ()), st.columns(2)
    label = showing.labeller(versions.source)
    with left:
        after = address.choose("Version", "version", names, names[-1], label)
    with right:
        usual = names[names.index(after) - 1]
        before = address.choose("Against", "against-version", names, usual, label)
    if before == after:
        showing.notice("Both are the same version. Change one of them.")
        return
    pair = Focus(focus.measure, after, before)
    showing.analysis("differences", versions, pair, rows=0, opener=lambda names: None)
    showing.heading("What changed in the code")
    if changes := code_changes(study.source, before, after):
        st.html(f"<pre style='overflow-x: auto; font-size: 0.8rem'>{html.escape(changes)}</pre>")
    else:
        showing.caption("The kept source is the same. Data, weights or another method changed.")


def draw(study: Study) -> None:
    views = ["Sweep", "Versions"]
    view = address.view(*views if sweeps(study) or not histories(study) else views[::-1])
    measure = showing.choose_measure(study, TESTABLE)
    if view == "Sweep":
        families = list(dict.fromkeys(sweep.family for sweep in sweeps(study)))
        showing.analysis("sweep", study, Focus(measure, _method(study, "swept", families)), rows=12)
        return
    focus = Focus(measure, _method(study, "changed", list(histories(study))))
    if showing.analysis("versions", study, focus, rows=12):
        _two_versions(study, focus)
