"""Charts that compare methods or predictors. Each draws the table of one analysis."""

import polars as pl

from foldgauge.evaluation.local_measures import DISTANCE_BINS
from foldgauge.evaluation.measures import MEASURES
from foldgauge.evaluation.predictors import PLACES
from foldgauge.evaluation.study import Focus, Study
from foldgauge.output.report.drawing import (
    BLUE,
    COUNTS,
    GREY,
    METHOD_COLOUR,
    ROWS,
    Chart,
    Draw,
    clickable,
    intervals,
    labelled,
    mark,
    name,
    number,
    paired,
    panels,
    tips,
)
from foldgauge.output.report.presenting import main_measure
from foldgauge.output.report.wording import measure_title, shown, true_title, truth_name

_TOP_PREDICTORS = 30


def means(table: pl.DataFrame, study: Study, focus: Focus) -> Chart:
    measure = main_measure(table, focus)
    return intervals(labelled(study, table), measure, measure_title(study, measure), "method")


def figure(field: str, title: str, by: str = "method") -> Draw:
    """Return a function that draws one column of a table of methods."""

    def draw(table: pl.DataFrame, study: Study, focus: Focus) -> Chart:
        rows = labelled(study, table.drop_nulls(by), by).with_columns(method=by)
        return intervals(rows, field, title.format(true=true_title(study)), "method", zero=True)

    return draw


def kinds(table: pl.DataFrame, study: Study, focus: Focus) -> Chart:
    measure = main_measure(table, focus)
    rows = table.with_columns(label=pl.format("{} ({})", "kind", "methods"), colour=pl.lit(BLUE))
    return intervals(rows, measure, measure_title(study, measure))


def stages(table: pl.DataFrame, study: Study, focus: Focus) -> Chart:
    rows = labelled(study, table.sort("stage2", descending=True, nulls_last=True))
    title = measure_title(study, table["measure"][0])
    return paired(rows, {"stage1": "stage 1", "stage2": "stage 2"}, title, "method")


def repacking(table: pl.DataFrame, study: Study, focus: Focus) -> Chart:
    rows = labelled(study, table).with_columns(
        label=pl.format("{}: {}", "label", "measure"),
    )
    title = f"Mean Pearson r, or loss ({true_title(study)})"
    return paired(rows, {"as_given": "as given", "repacked": "repacked"}, title, "method")


def summed_z(table: pl.DataFrame, study: Study, focus: Focus) -> Chart:
    fields = {"z_first": "first model", "z_best_of_five": "best of five"}
    title = f"Sum of Z-scores ({truth_name(study.yardstick)})"
    if "method" in table.columns:
        return paired(labelled(study, table.drop_nulls("rank")), fields, title, "method")
    rows = table.head(_TOP_PREDICTORS).with_columns(label="predictor", colour=pl.lit(BLUE))
    return paired(rows, fields, title)


def picked_predictors(table: pl.DataFrame, study: Study, focus: Focus) -> Chart:
    places = list(PLACES)
    totals = table.group_by("predictor").agg(pl.col(*places, "top_five").sum())
    top = totals.sort(-pl.col("top_five"), "predictor").head(_TOP_PREDICTORS)
    data = top.unpivot(places, index="predictor", variable_name="place", value_name="times")
    data = data.with_columns(order=pl.col("place").replace_strict(places, range(5)))
    methods = table["method"].unique()
    by = shown(study, methods[0]) if len(methods) == 1 else f"any of {len(methods)} methods"
    bars = mark(
        "bar",
        y=name("predictor"),
        x=number("times", f"Times picked by {by}", zero=True, axis=COUNTS),
        color=name("place", "Place", scale={"scheme": "viridis", "domain": places}),
        order={"field": "order", "type": "quantitative"},
        tooltip=tips(data, "predictor", "place", "times"),
    )
    return Chart(data, bars | ROWS, names="predictor")


def per_target(table: pl.DataFrame, study: Study, focus: Focus) -> Chart:
    measure = main_measure(table, focus)
    rows = labelled(study, table.drop_nulls(measure)).select(
        "target", "method", "label", "colour", measure
    )
    best_first = -MEASURES[measure].sign * pl.col(measure)
    one = rows["method"].n_unique() == 1
    rows = rows.sort(best_first if one else best_first.mean().over("method"), "method", "target")
    dots = mark(
        "circle",
        {"size": 80 if one else 40, "opacity": 1 if one else 0.6},
        y=name("target" if one else "label"),
        x=number(measure, measure_title(study, measure)),
        color=METHOD_COLOUR,
        tooltip=tips(rows, "target", "label", measure),
    )
    return Chart(rows, clickable(dots) | ROWS, ("target", "method"), "target" if one else "label")


def pooled(table: pl.DataFrame, study: Study, focus: Focus) -> Chart:
    cells = mark(
        "rect",
        x=number("score_from", f"Score of {shown(study, table['method'][0])}"),
        x2={"field": "score_to"},
        y=number("true_from", f"True {true_title(study)}"),
        y2={"field": "true_to"},
        color=number(
            "models", "Models", scale={"type": "log", "scheme": "viridis"}, legend={"format": "d"}
        ),
        tooltip=tips(table, "models"),
    )
    return Chart(table, cells | {"height": "square"})


def largest_cluster(table: pl.DataFrame, study: Study, focus: Focus) -> Chart:
    data = labelled(study, table).select("target", "method", "label", "colour", "ratio", "pearson")
    dots = mark(
        "circle",
        {"size": 30},
        x=number("ratio", "Relative quality of the largest cluster"),
        y=number("pearson", "Pearson r"),
        color=METHOD_COLOUR,
        tooltip=tips(data, "target", "ratio", "pearson"),
    )
    return panels(data, clickable(dots), "target", "method")


def error_by_distance(table: pl.DataFrame, study: Study, focus: Focus) -> Chart:
    closed = table.filter(pl.col("distance_from") < DISTANCE_BINS - 1)
    data = labelled(study, closed).with_columns(distance=pl.col("distance_from") + 0.5)
    x, y = number("distance", "True error (Å)"), "Predicted error (Å)"
    band = {"y": number("predicted_low", y), "y2": {"field": "predicted_high"}}
    line = {
        "y": number("predicted", y),
        "tooltip": tips(data, "distance", "predicted", "absolute_error"),
    }
    layers = [
        mark(
            "line",
            {"color": GREY, "strokeDash": [3, 3], "strokeWidth": 1},
            x=x,
            y=number("distance", y),
        ),
        mark("area", {"opacity": 0.25}, x=x, color=METHOD_COLOUR, **band),
        mark("line", x=x, color=METHOD_COLOUR, **line),
    ]
    return panels(data, {"layer": layers})


def subsets(table: pl.DataFrame, study: Study, focus: Focus) -> Chart:
    fields = {"in_sample_loss": "in sample (optimistic)", "cross_validated_loss": "cross-validated"}
    sized = table.filter(pl.col("size") != "any")
    data = sized.unpivot(list(fields), index=["size", "members"]).drop_nulls()
    data = data.with_columns(pl.col("variable").replace(fields))
    scale = {"domain": list(fields.values()), "range": [GREY, BLUE]}
    lines = mark(
        "line",
        {"point": True},
        x=name("size", "Methods in the consensus", axis={"labelAngle": 0}),
        y=number("value", measure_title(study, "loss"), zero=True),
        color=name("variable", scale=scale, legend={"orient": "top"}),
        tooltip=tips(data, "members", "variable", "value"),
    )
    return Chart(data, lines | {"height": 280})


def combination(table: pl.DataFrame, study: Study, focus: Focus) -> Chart:
    data = labelled(study, table)
    dots = mark(
        "circle",
        {"size": 60},
        x=number("before", "GDT-TS before, 0-1"),
        y=number("change", "Change in GDT-TS", zero=True),
        color=METHOD_COLOUR,
        tooltip=tips(data, "target", "model", "outcome", "before", "after"),
    )
    return panels(data, clickable(dots) | {"height": 260}, "target", "model", "method")
