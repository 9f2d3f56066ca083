"""Significance: which differences are more than luck, and the targets behind them."""

from collections.abc import Mapping
from typing import Any

import streamlit as st

from foldgauge.evaluation.reader import NotAvailable
from foldgauge.evaluation.significance import TESTABLE, leaders
from foldgauge.evaluation.study import Focus, Study
from foldgauge.output.report.analysis import advised
from foldgauge_dashboards import address, showing

_MATRICES = {"Holm's correction": "significance", "Not corrected": "significance-uncorrected"}


def _open_pair(names: Mapping[str, Any]) -> str:
    return address.link(view="One pair", **names)


def _one_pair(study: Study, measure: str) -> None:
    methods = advised(study, lambda chosen: leaders(chosen, Focus(measure), at_least=2))
    label, (left, right) = showing.labeller(study.source), st.columns(2)
    with left:
        method = address.choose("Method", "method", methods, show=label)
    with right:
        rival = next(name for name in methods if name != method)
        against = address.choose("Against", "against", methods, rival, label)
    if method == against:
        raise NotAvailable(f"Method and Against are both {label(method)}. Change one of them.")
    showing.analysis("differences", study, Focus(measure, method, against), rows=12)


def draw(study: Study) -> None:
    view = address.view(*_MATRICES, "One pair")
    measure = showing.choose_measure(study, TESTABLE)
    if view in _MATRICES:
        showing.analysis(_MATRICES[view], study, Focus(measure), rows=12, opener=_open_pair)
    else:
        _one_pair(study, measure)
