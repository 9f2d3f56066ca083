"""Correlations: predicted against true, methods against each other, and where consensus fails."""

import streamlit as st

from foldgauge.evaluation.measures import RESIDUE_MEASURES
from foldgauge.evaluation.significance import leaders
from foldgauge.evaluation.study import Focus, Study
from foldgauge.output.report.analysis import advised
from foldgauge_dashboards import address, showing
from foldgauge_dashboards.views.target import choose_target


def draw(study: Study) -> None:
    view = address.view(
        "Pooled", "Per target", "Methods against each other", "Per residue", "Where consensus fails"
    )
    if view == "Pooled":
        methods = advised(study, lambda chosen: leaders(chosen, Focus()))
        with st.columns([1, 2])[0]:
            method = address.choose(
                "Method", "method", methods, show=showing.labeller(study.source)
            )
        showing.analysis("pooled", study, Focus(method=method), rows=0)
        showing.analysis("per-target", study, Focus(), rows=0)
    elif view == "Per target":
        with st.columns([1, 2])[0]:
            focus = Focus(target=choose_target(study))
        showing.analysis("predicted-true", study, focus, rows=0)
    elif view == "Methods against each other":
        showing.analysis("agreement", study, Focus(), rows=12)
    elif view == "Per residue":
        focus = Focus(showing.choose_measure(study, list(RESIDUE_MEASURES)))
        if showing.analysis("residues", study, focus):
            showing.analysis("error-by-distance", study, Focus(), rows=0)
    elif showing.analysis("largest-cluster", study, Focus(), rows=0):
        showing.analysis("cluster-dependence", study, Focus())
