"""Model: the structure over its native, and each method's view of every residue."""

from dataclasses import replace

import streamlit as st

from foldgauge.evaluation.models import chosen_model, tracks
from foldgauge.evaluation.reader import NotAvailable
from foldgauge.evaluation.structures import native_units, overlay
from foldgauge.evaluation.study import Focus, Study
from foldgauge.evaluation.targets import methods_on, models_of
from foldgauge.output.report.viewer import viewer_page
from foldgauge_dashboards import address, showing
from foldgauge_dashboards.views.target import choose_ranking, choose_target

_TRUTH, _PLAIN = "true error", "nothing"


def _choose_model(study: Study) -> Focus:
    left, middle, right = st.columns(3)
    with left:
        focus = Focus(target=choose_target(study))
    pick = None
    if study.scores().methods and methods_on(study, focus):
        with middle:
            focus = choose_ranking(study, focus)
        pick = chosen_model(study, focus)
    with right:
        return replace(focus, model=address.choose("Model", "model", models_of(study, focus), pick))


def _choose_scene(study: Study, focus: Focus) -> tuple[Focus, str]:
    """Return the focus with its native and residue, and what to colour by."""
    try:
        predicted = tracks(study, focus)
        methods, residues = (
            predicted[c].unique().sort().cast(str).to_list() for c in ("method", "residue")
        )
    except NotAvailable:
        methods, residues = [], []
    units, label = native_units(study, study.target(focus)), showing.labeller(study.source)
    colours = [_TRUTH] * bool(units) + methods or [_PLAIN]
    left, middle, right = st.columns(3)
    with left:
        colour = address.choose("Colour by", "colour", colours, focus.method, label, follows=True)
    with middle:
        residue = address.choose("Residue", "residue", ["", *residues], show=lambda r: r or "None")
    with right:
        unit = address.choose("Native", "unit", units) if units else None
    if focus.method and focus.method not in methods:
        showing.caption(f"{label(focus.method)} gives no per-residue errors to colour by.")
    return replace(focus, unit=unit, residue=int(residue) if residue else None), colour


def _structure(study: Study, focus: Focus, colour: str) -> None:
    legends = {_TRUTH: "True error", _PLAIN: "Error"}
    legend = legends.get(colour) or f"Error predicted by {showing.labeller(study.source)(colour)}"
    try:
        model, native = overlay(study, focus, None if colour in legends else colour)
    except NotAvailable as error:
        showing.notice(str(error))
    else:
        page = viewer_page(model, native, legend, focus.residue)
        st.iframe(page, height=460, alt="The model in 3D")


def draw(study: Study) -> None:
    focus, colour = _choose_scene(study, _choose_model(study))
    structure, residues = st.container(key="structure"), st.container()
    # Drawn first, so that its finding opens the page.
    showing.analysis("model", study, focus, rows=12)
    with structure:
        _structure(study, focus, colour)
        if focus.residue is not None:
            showing.analysis("residue", study, focus, rows=4)
    with residues:
        showing.analysis("tracks", study, focus, rows=0)
