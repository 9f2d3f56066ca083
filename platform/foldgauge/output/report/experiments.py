"""The analyses of a method's own variants and versions, with their findings and charts."""

import polars as pl

from foldgauge.evaluation import sweeps, versions
from foldgauge.evaluation.study import Focus, Study
from foldgauge.output.report.analysis import Analysis
from foldgauge.output.report.drawing import (
    BLUE,
    GREY,
    OWN,
    PALETTE,
    Chart,
    intervals,
    mark,
    name,
    number,
    tips,
)
from foldgauge.output.report.findings.leads import title_of
from foldgauge.output.report.findings.runs import step
from foldgauge.output.report.presenting import main_measure
from foldgauge.output.report.wording import counted, figure, measure_title, shown


def _tuned(table: pl.DataFrame, study: Study, focus: Focus) -> str:
    measure, best = main_measure(table, focus), table.filter("is_best").row(0, named=True)
    opening = (
        f"Of {counted(table[measure].count(), 'variant')}, {shown(study, best['method'])} is best, "
        f"with a mean {title_of(measure)} of {figure(best[measure])} over "
        f"{counted(best['targets'], 'target')}. That is optimistic, as those targets chose it"
    )
    if best["cross_validated_low"] is None:
        return f"{opening}, and one protein is too few to cross-validate."
    value, low, high = (figure(best[f"cross_validated{end}"]) for end in ("", "_low", "_high"))
    return f"{opening}. Cross-validated, the figure is {value} (95% interval {low} to {high})."


def _against_parameter(table: pl.DataFrame, study: Study, focus: Focus) -> Chart:
    """Draw a line along the parameter with most values, for each setting of the others."""
    measure, parameters = main_measure(table, focus), sweeps.sweep_in_focus(study, focus).parameters
    along = max(parameters, key=lambda parameter: table[parameter].n_unique())
    others = [pl.format("{}={}", pl.lit(p), pl.col(p)) for p in parameters if p != along]
    data = table.drop_nulls(measure).with_columns(
        at=pl.col(along),
        line=pl.concat_str(others or [pl.lit("")], separator=", ", ignore_nulls=True),
        label=pl.col("method").map_elements(lambda method: shown(study, method), pl.String),
    )
    x = number("at", along) if table[along].dtype.is_numeric() else name("at", along)
    title = measure_title(study, measure)
    colour = name("line", scale={"range": PALETTE}) if others else {"value": BLUE}
    shared = {"x": x, "y": number(measure, title), "color": colour}
    ends = {"y": number(f"{measure}_low", title), "y2": {"field": f"{measure}_high"}}
    tooltip = tips(data, "label", measure, f"{measure}_low", f"{measure}_high", "cross_validated")
    of_best = {"transform": [{"filter": "datum.is_best"}]}
    honest = number("cross_validated", title)
    words = {"align": "left", "dx": 4, "dy": -7, "color": GREY, "text": "cross-validated", "x": 0}
    layers = [
        mark("rule", {"opacity": 0.35, "strokeWidth": 2}, **shared | ends),
        mark("line", **shared),
        mark("circle", {"size": 60, "opacity": 1}, tooltip=tooltip, **shared),
        mark("point", {"size": 220, "color": OWN}, x=x, y=shared["y"]) | of_best,
        mark("rule", {"color": GREY, "strokeDash": [5, 4]}, y=honest) | of_best,
        mark("text", words, y=honest) | of_best,
    ]
    return Chart(data, {"layer": layers, "height": 280})


def _last_step(table: pl.DataFrame, study: Study, focus: Focus) -> str:
    measure, (before, last) = main_measure(table, focus), table.tail(2).to_dicts()
    now, then = (_label(study, row["method"], row["version_number"]) for row in (last, before))
    if last["difference"] is None:
        return f"{now} and {then} share no target that has a {title_of(measure)}."
    return f"Against {then}, {now} {step(last, measure)}."


def _label(study: Study, method: str, number: int) -> str:
    return shown(study, method).replace(method, f"{method}@{number}")


def _by_version(table: pl.DataFrame, study: Study, focus: Focus) -> Chart:
    labels = [
        _label(study, method, number) + (f" ({tag})" if tag else "")
        for method, number, tag in table["method", "version_number", "tag"].rows()
    ]
    measure = main_measure(table, focus)
    rows = table.with_columns(label=pl.Series(labels), colour=pl.lit(BLUE))
    return intervals(rows, measure, measure_title(study, measure))


EXPERIMENTS = {
    "sweep": Analysis(
        "Sweep",
        "The variants of one version of a method, on the targets that they share, with 95% "
        "intervals. The cross-validated figure judges each protein by the variant that is best on "
        "the others, and is what to expect of tuning on new targets.",
        sweeps.tuning,
        _tuned,
        _against_parameter,
        takes="measure method",
        lead=sweeps.name_in_focus,
        uses=sweeps.shared_targets,
    ),
    "versions": Analysis(
        "Versions",
        "Each version of a method, judged anew from its kept scores. The difference and Wilcoxon's "
        "test are against the version before, on the targets that the two share.",
        versions.progress,
        _last_step,
        _by_version,
        takes="measure method",
        uses=versions.judged_targets,
    ),
}
