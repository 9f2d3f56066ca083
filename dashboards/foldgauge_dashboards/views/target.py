"""Target: one pool, with or without a native."""

import streamlit as st

from foldgauge.evaluation.study import Focus, Study
from foldgauge.evaluation.targets import lead_method, methods_on
from foldgauge_dashboards import address, showing


def choose_target(study: Study) -> str:
    default = study.target(Focus())
    return address.choose("Target", "target", study.targets(), default)


def draw(study: Study) -> None:
    view = address.view("Ranking", "Clusters", "All targets")
    if view == "All targets":
        showing.analysis("pools", study, Focus())
        return
    left, right = st.columns(2)
    with left:
        focus = Focus(target=choose_target(study))
    if view == "Clusters":
        if showing.analysis("dendrogram", study, focus, rows=0):
            showing.analysis("similarity", study, focus, rows=0)
        return
    with right:
        lead = lead_method(study, focus)
        method = address.choose("Ranked by", "method", methods_on(study, focus), lead, study.label)
    focus = Focus(method=method, target=focus.target)
    showing.analysis("ranking", study, focus, rows=0)
    showing.analysis("top-five", study, focus)
    showing.analysis("scores", study, focus, rows=15)
    showing.analysis("distribution", study, focus, rows=0)
