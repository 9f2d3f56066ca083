"""Methods: which is best, on any measure."""

import streamlit as st

from foldgauge.evaluation.measures import MODEL_MEASURES, PER_TARGET
from foldgauge.evaluation.picks import default_reference
from foldgauge.evaluation.study import Focus, Study
from foldgauge_dashboards import address, showing


def draw(study: Study) -> None:
    view = address.view(
        "Leaderboard",
        "One method",
        "Single or consensus",
        "Stages",
        "Picks",
        "CASP's measures",
        "Repacking",
    )
    if view == "Leaderboard":
        measure = showing.choose_measure(list(MODEL_MEASURES))
        showing.analysis(
            "leaderboard", study, Focus(measure if "measure" in st.query_params else None)
        )
        note = "ms_per_model is CPU time in this store. A re-derived method is not the original."
        showing.table("Origin and cost", "methods", study.method_records(), note, rows=40)
    elif view == "One method":
        method = address.choose("Method", "method", study.need_scores().methods, show=study.label)
        for record in study.method_records().filter(method=method).iter_rows(named=True):
            showing.caption(f"{record['title']}.", record["citation"] or "")
        showing.analysis("per-target", study, Focus(showing.choose_measure(PER_TARGET), method))
    elif view in ("Single or consensus", "Stages"):
        name = "stages" if view == "Stages" else "kinds"
        showing.analysis(name, study, Focus(showing.choose_measure(PER_TARGET)))
    elif view == "Picks":
        methods = study.need_scores().methods
        against = address.choose(
            "Test against", "against", methods, default_reference(study), study.label
        )
        for name in ("top-models", "wins", "picked-ranks"):
            showing.analysis(name, study, Focus(against=against))
    else:
        showing.analysis("repacking" if view == "Repacking" else "casp", study, Focus())
