"""Model: the structure over its native, and each method's view of every residue."""

from dataclasses import replace

import polars as pl
import streamlit as st

from foldgauge.evaluation.inventory import COMPLEXES
from foldgauge.evaluation.models import all_tracks, chosen_model
from foldgauge.evaluation.reader import NotAvailable
from foldgauge.evaluation.structures import native_units, overlay
from foldgauge.evaluation.study import Focus, Study
from foldgauge.evaluation.targets import methods_on, models_of
from foldgauge.output.report.viewer import viewer_page
from foldgauge_dashboards import address, showing
from foldgauge_dashboards.views.target import choose_ranking, choose_target

_TRUTH, _CHAIN, _PLAIN = "true error", "chain", "nothing"


def _choose_model(study: Study) -> Focus:
    left, middle, right = st.columns([2, 3, 5])
    with left:
        focus = Focus(target=choose_target(study))
    pick = None
    if study.scores().methods and methods_on(study, focus):
        with middle:
            focus = choose_ranking(study, focus)
        pick = chosen_model(study, focus)
    with right:
        return replace(focus, model=address.choose("Model", "model", models_of(study, focus), pick))


def _choose_residue(study: Study, focus: Focus, predicted: pl.DataFrame) -> Focus:
    """Draw the list of residues and, for a complex, that of the chains whose tracks are shown."""
    boxes = st.columns(2 if study.judged_type == COMPLEXES and predicted.height else 1)
    if len(boxes) > 1:
        with boxes[0]:
            chains = predicted["chain"].unique().sort().to_list()
            focus = replace(focus, chain=address.choose("Chain", "chain", chains))
        predicted = predicted.filter(chain=focus.chain)
    with boxes[-1]:
        residues = ["", *predicted["residue"].unique().sort().cast(str)]
        residue = address.choose("Residue", "residue", residues, show=lambda r: r or "None")
    return replace(focus, residue=int(residue) if residue else None)


def _choose_scene(study: Study, focus: Focus) -> tuple[Focus, str]:
    """Return the focus with its native, chain and residue, and what to colour by."""
    try:
        predicted = all_tracks(study, focus)
    except NotAvailable:
        predicted = pl.DataFrame(schema=dict.fromkeys(("method", "chain", "residue"), str))
    methods, units = predicted["method"].unique().sort().to_list(), native_units(study, focus)
    colours = [_TRUTH] * bool(units) + methods + [_CHAIN] * (study.judged_type == COMPLEXES)
    label, (left, middle, right) = showing.labeller(study.source), st.columns(3)
    with left:
        options = colours or [_PLAIN]
        colour = address.choose("Colour by", "colour", options, focus.method, label, follows=True)
    with middle:
        focus = _choose_residue(study, focus, predicted)
    with right:
        unit = address.choose("Native", "unit", units, follows=True) if units else None
    if focus.method and focus.method not in methods:
        showing.caption(f"{label(focus.method)} gives no per-residue errors to colour by.")
    return replace(focus, unit=unit), colour


def _structure(study: Study, focus: Focus, colour: str) -> None:
    legends = dict.fromkeys((_TRUTH, _CHAIN, _PLAIN), "True error" if focus.unit else "Error")
    legend = legends.get(colour) or f"Error predicted by {showing.labeller(study.source)(colour)}"
    try:
        model, native = overlay(study, focus, None if colour in legends else colour)
    except NotAvailable as error:
        showing.notice(str(error))
    else:
        page = viewer_page(
            model, native, legend, focus.residue, focus.chain, by_chain=colour == _CHAIN
        )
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
        if study.judged_type == COMPLEXES:
            showing.analysis("model-interfaces", study, focus, rows=12)
            showing.analysis("model-chains", study, focus, rows=12)
        showing.analysis("tracks", study, focus, rows=0)
