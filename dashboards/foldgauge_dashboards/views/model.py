"""Model: the structure over its native, and each method's view of every residue."""

import streamlit as st

from foldgauge.evaluation.models import chosen_model, tracks
from foldgauge.evaluation.reader import NotAvailable
from foldgauge.evaluation.structures import native_units, overlay
from foldgauge.evaluation.study import Focus, Study
from foldgauge.evaluation.targets import methods_on, models_of
from foldgauge.output.report.catalog import RESIDUE
from foldgauge.output.report.viewer import viewer_page
from foldgauge_dashboards import address, showing
from foldgauge_dashboards.views.target import choose_target

_TRUTH = "true error"


def _structure(study: Study, focus: Focus) -> int | None:
    """Draw the viewer, and return the residue that is singled out."""
    try:
        predicted = tracks(study, focus)
        methods, residues = (
            predicted[c].unique().sort().cast(str).to_list() for c in ("method", "residue")
        )
    except NotAvailable:
        methods, residues = [], []
    units = native_units(study, study.target(focus))
    colours = [_TRUTH, *methods] if units or not methods else methods
    left, middle, right = st.columns(3)
    with left:
        colour = address.choose("Colour by", "colour", colours, show=study.label)
    with middle:
        residue = address.choose("Residue", "residue", ["none", *residues])
    with right:
        unit = address.choose("Native", "unit", units) if units else None
    number = None if residue == "none" else int(residue)
    legend = "True error" if colour == _TRUTH else f"Error predicted by {study.label(colour)}"
    try:
        model, native = overlay(study, focus, unit, None if colour == _TRUTH else colour)
    except NotAvailable as error:
        showing.notice(str(error))
    else:
        st.iframe(viewer_page(model, native, legend, number), height=460, alt="The model in 3D")
    return number


def draw(study: Study) -> None:
    left, right = st.columns(2)
    with left:
        focus = Focus(target=choose_target(study))
    with right:
        models = models_of(study, focus)
        scored = study.scores().methods and methods_on(study, focus)
        pick = chosen_model(study, focus) if scored else None
        focus = Focus(target=focus.target, model=address.choose("Model", "model", models, pick))
    if (residue := _structure(study, focus)) is not None:
        at_residue = Focus(target=focus.target, model=focus.model, residue=residue)
        showing.analysis("residue", study, at_residue, variant=RESIDUE)
    showing.analysis("tracks", study, focus, rows=0)
    showing.analysis("model", study, focus)
