"""Correlations: predicted against true, methods against each other, and where consensus fails."""

from foldgauge.evaluation.measures import RESIDUE_MEASURES
from foldgauge.evaluation.significance import leaders
from foldgauge.evaluation.study import Focus, Study
from foldgauge_dashboards import address, showing
from foldgauge_dashboards.views.target import choose_target


def draw(study: Study) -> None:
    view = address.view(
        "Pooled", "Per target", "Methods against each other", "Per residue", "Where consensus fails"
    )
    if view == "Pooled":
        method = address.choose("Method", "method", leaders(study, Focus()), show=study.label)
        showing.analysis("pooled", study, Focus(method=method), rows=0)
        showing.analysis("per-target", study, Focus(), rows=0)
    elif view == "Per target":
        showing.analysis("predicted-true", study, Focus(target=choose_target(study)), rows=0)
    elif view == "Methods against each other":
        showing.analysis("agreement", study, Focus(), rows=12)
    elif view == "Per residue":
        if showing.analysis(
            "residues", study, Focus(showing.choose_measure(list(RESIDUE_MEASURES)))
        ):
            showing.analysis("error-by-distance", study, Focus(), rows=0)
    elif showing.analysis("largest-cluster", study, Focus(), rows=0):
        showing.analysis("cluster-dependence", study, Focus())
