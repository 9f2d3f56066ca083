"""Methods: which is best, on any measure."""

import streamlit as st

from foldgauge.evaluation.inventory import COMPLEXES
from foldgauge.evaluation.measures import MODEL_MEASURES, PER_TARGET
from foldgauge.evaluation.picks import default_reference
from foldgauge.evaluation.significance import leaders
from foldgauge.evaluation.study import Focus, Study
from foldgauge.output.report.analysis import advised
from foldgauge_dashboards import address, showing

_BY_MEASURE = {"Single or consensus": "kinds", "Stages": "stages"}
_AS_THEY_ARE = {"CASP's measures": "casp", "Repacking": "repacking"}


def _leaderboard(study: Study) -> None:
    measure = showing.choose_measure(study, list(MODEL_MEASURES))
    # With no measure named, pools too small for a correlation are ranked by their loss.
    focus = Focus(None if measure == "pearson" else measure)
    if showing.analysis("leaderboard", study, focus) and study.yardsticks()[1:]:
        showing.analysis("yardsticks", study, Focus(measure), rows=12)
    note = "CPU time is as spent in this store. A re-derived method is not the original program."
    showing.table("Origin and cost", "methods", study.method_records(), study.source, note)


def _one_method(study: Study) -> None:
    leader = advised(study, lambda chosen: leaders(chosen, Focus()))[0]
    left, right = st.columns([1, 2], vertical_alignment="bottom")
    with left:
        label = showing.labeller(study.source)
        method = address.choose("Method", "method", study.scores().methods, leader, label)
    with right:
        for record in study.method_records().filter(method=method).iter_rows(named=True):
            showing.caption(f"{record['title']}.", record["citation"] or "")
    showing.analysis("per-target", study, Focus(showing.choose_measure(study, PER_TARGET), method))


def _picks(study: Study) -> None:
    reference, label = advised(study, default_reference), showing.labeller(study.source)
    with st.columns([1, 2])[0]:
        against = address.choose(
            "Test against", "against", study.scores().methods, reference, label
        )
    for name in ("top-models", "wins", "picked-ranks"):
        showing.analysis(name, study, Focus(against=against))
    showing.analysis("qmode3", study, Focus())


def _interfaces(study: Study) -> None:
    measure = showing.choose_measure(study, list(MODEL_MEASURES))
    showing.analysis("interfaces", study, Focus(None if measure == "pearson" else measure))
    showing.analysis("interface-residues", study, Focus())


def _casp_rankings(study: Study) -> None:
    for name in ("casp-score", "casp-qscore", "casp-local"):
        showing.analysis(name, study, Focus())


def draw(study: Study) -> None:
    sections = {"Leaderboard": _leaderboard, "One method": _one_method, "Picks": _picks}
    if study.judged_type == COMPLEXES:
        sections |= {"Interfaces": _interfaces, "CASP's rankings": _casp_rankings}
    view = address.view(*sections, *_BY_MEASURE, *_AS_THEY_ARE)
    if view in sections:
        sections[view](study)
    elif view in _BY_MEASURE:
        showing.analysis(_BY_MEASURE[view], study, Focus(showing.choose_measure(study, PER_TARGET)))
    else:
        showing.analysis(_AS_THEY_ARE[view], study, Focus())
