"""Consensus: what each method adds, and a consensus of your own."""

import shlex
from dataclasses import replace

import streamlit as st

from foldgauge.evaluation.consensus import default_members
from foldgauge.evaluation.study import Focus, Study
from foldgauge_dashboards import address, showing


def draw(study: Study) -> None:
    view = address.view("Contributions", "Best subsets", "Build your own", "Model combination")
    if view == "Contributions":
        if showing.analysis("ablation", study, Focus()):
            showing.analysis("contributions", study, Focus())
    elif view != "Build your own":
        showing.analysis("subsets" if view == "Best subsets" else "combination", study, Focus())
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
