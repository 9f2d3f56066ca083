"""Predictors: the groups that built the models."""

from foldgauge.evaluation.study import Focus, Study
from foldgauge.evaluation.targets import lead_method
from foldgauge_dashboards import address, showing


def draw(study: Study) -> None:
    view = address.view("Summed Z", "Whose models were picked", "Summed Z of methods")
    if view == "Whose models were picked":
        methods, lead = study.need_scores().methods, lead_method(study, Focus())
        method = address.choose("Picked by", "method", methods, lead, study.label)
        showing.analysis("picked-predictors", study, Focus(method=method))
    else:
        showing.analysis("predictors" if view == "Summed Z" else "method-z", study, Focus())
