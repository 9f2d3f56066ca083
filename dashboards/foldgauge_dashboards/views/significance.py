"""Significance: which differences are more than luck, and the targets behind them."""

from collections.abc import Mapping
from typing import Any

import streamlit as st

from foldgauge.evaluation.significance import TESTABLE, leaders
from foldgauge.evaluation.study import Focus, Study
from foldgauge.output.report.catalog import PAIR, UNCORRECTED
from foldgauge_dashboards import address, showing


def _open_pair(clicked: Mapping[str, Any]) -> None:
    address.stay(view="One pair", method=clicked["method"], against=clicked["against"])


def draw(study: Study) -> None:
    view = address.view("Holm's correction", "Not corrected", "One pair")
    measure = showing.choose_measure(TESTABLE)
    if view != "One pair":
        variant = UNCORRECTED if view == "Not corrected" else None
        showing.analysis(
            "significance", study, Focus(measure), rows=12, variant=variant, opener=_open_pair
        )
        return
    methods = leaders(study, Focus(measure), at_least=2)
    left, right = st.columns(2)
    with left:
        method = address.choose("Method", "method", methods, show=study.label)
    with right:
        others = [name for name in methods if name != method]
        against = address.choose("Against", "against", others, show=study.label)
    focus = Focus(measure, method, against)
    showing.analysis("significance", study, focus, variant=PAIR)
    showing.analysis("differences", study, focus, rows=12)
