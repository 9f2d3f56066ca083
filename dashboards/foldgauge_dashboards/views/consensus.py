"""Consensus: what each method adds, and a consensus of your own."""

from dataclasses import replace

import streamlit as st

from foldgauge.evaluation.study import Focus, Study
from foldgauge.output.report.commands import command
from foldgauge.selection.consensus import RULES
from foldgauge_dashboards import address, showing

_SECTIONS = {
    "Contributions": "contributions",
    "Leave one out": "ablation",
    "Best subsets": "subsets",
    "Model combination": "combination",
}


def _builder(study: Study) -> None:
    field = replace(study, methods=None).need_scores().methods
    members = address.tick_some("Members", "members", field, showing.labeller(study.source))
    with st.columns([1, 2])[0]:
        rule = address.choose("Rule", "rule", list(RULES))
    if len(members) < 2:
        showing.finding("Choose two or more members, to see where their consensus would stand.")
        return
    study, keeping = replace(study, methods=members), st.container()
    if showing.analysis("consensus-in-field", study, Focus(rule=rule)):
        options = {"methods": members, "rule": rule, "store": study.source.path}
        with keeping:
            showing.command(command("consensus NAME", options), "To keep it:")
        showing.analysis("consensus", study, Focus())


def draw(study: Study) -> None:
    view = address.view(*_SECTIONS, "Build your own")
    if view in _SECTIONS:
        showing.analysis(_SECTIONS[view], study, Focus())
    else:
        _builder(study)
