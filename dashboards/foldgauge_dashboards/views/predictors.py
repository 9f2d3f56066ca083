"""Predictors: the groups that built the models."""

import streamlit as st

from foldgauge.evaluation.picks import chosen_five
from foldgauge.evaluation.study import Focus, Study
from foldgauge_dashboards import address, showing


def draw(study: Study) -> None:
    view = address.view("Summed Z", "Whose models were picked", "Summed Z of methods")
    if view == "Summed Z":
        if showing.analysis("predictors", study, Focus(), rows=15) and chosen_five(study):
            showing.analysis("selectors", study, Focus())
    elif view == "Whose models were picked":
        methods, label = ["", *study.need_scores().methods], showing.labeller(study.source)
        with st.columns([1, 2])[0]:
            method = address.choose(
                "Picked by", "method", methods, show=lambda name: label(name) or "All methods"
            )
        rows = 15 if method else 0
        showing.analysis("picked-predictors", study, Focus(method=method or None), rows=rows)
    else:
        showing.analysis("method-z", study, Focus())
