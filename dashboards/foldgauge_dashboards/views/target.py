"""Target: one pool, with or without a native."""

from dataclasses import replace

import streamlit as st

from foldgauge.evaluation.inventory import COMPLEXES
from foldgauge.evaluation.models import chosen_model
from foldgauge.evaluation.study import Focus, Study
from foldgauge.evaluation.targets import lead_method, methods_on
from foldgauge.output.report.analysis import advised
from foldgauge_dashboards import address, showing


def choose_target(study: Study) -> str:
    return address.choose("Target", "target", study.targets(), study.target(Focus()))


def choose_ranking(study: Study, focus: Focus) -> Focus:
    """Return the focus with the method that ranks its target's models."""
    lead = advised(study, lambda chosen: lead_method(chosen, focus))
    methods, label = methods_on(study, focus), showing.labeller(study.source)
    return replace(focus, method=address.choose("Ranked by", "method", methods, lead, label))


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
        focus = choose_ranking(study, focus)
    showing.analysis("top-five", study, focus)
    if study.judged_type == COMPLEXES:
        pick = replace(focus, model=chosen_model(study, focus))
        showing.analysis("model-interfaces", study, pick, rows=12)
    showing.analysis("ranking", study, focus, rows=0)
    showing.analysis("scores", study, focus, rows=15)
    showing.analysis("distribution", study, focus, rows=0)
