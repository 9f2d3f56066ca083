"""Consensus: what each method adds, and a consensus of your own."""

import shlex
from dataclasses import replace

import streamlit as st

from foldgauge.evaluation.consensus import default_members
from foldgauge.evaluation.study import Focus, Study
from foldgauge_dashboards import address, showing

_SECTIONS = {
    "Contributions": "contributions",
    "Leave one out": "ablation",
    "Best subsets": "subsets",
    "Model combination": "combination",
}


def draw(study: Study) -> None:
    view = address.view(*_SECTIONS, "Build your own")
    if view in _SECTIONS:
        showing.analysis(_SECTIONS[view], study, Focus())
    else:
        members = address.tick_some(
            "Members",
            "members",
            study.need_scores().methods,
            default_members(study),
            lambda method: showing.plain(study.label(method)),
        )
        if showing.analysis("consensus", replace(study, methods=members), Focus()):
            showing.caption(
                "Members chosen by looking at these targets make the loss optimistic. To keep it:"
            )
            st.code(
                f"foldgauge consensus NAME --methods {shlex.quote(','.join(members))}",
                "bash",
                wrap_lines=True,
            )
