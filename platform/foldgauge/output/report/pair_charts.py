"""Charts of pairs of methods. Each draws the table of one analysis."""

import polars as pl

from foldgauge.evaluation.significance import results_for
from foldgauge.evaluation.study import Focus, Study
from foldgauge.output.report.drawing import (
    BLUE,
    EVERY_NAME,
    GREY,
    ORANGE,
    Chart,
    Draw,
    clickable,
    labelled,
    mark,
    name,
    number,
    tips,
)
from foldgauge.output.report.wording import measure_title, shown

_P_CLASSES = {0.001: "p < 0.001", 0.01: "p < 0.01", 0.05: "p < 0.05"}
_P_COLOURS = ("#08519c", "#4292c6", "#9ecae1", "#a63603", "#f16913", "#fdae6b", "#8a8d9633")


def _square(table: pl.DataFrame, study: Study, mirrored: dict[str, pl.Expr]) -> pl.DataFrame:
    """Return each pair both ways round, with labels for rows and columns."""
    other = table.with_columns(method="against", against="method", **mirrored)
    both = labelled(
        study,
        pl.concat([table, other]).unique(["method", "against"], maintain_order=True),
        "against",
    ).rename({"label": "column"})
    return labelled(study, both)


def _matrix(data: pl.DataFrame, colour: object, *fields: str) -> Chart:
    order = {"domain": data["label"].unique(maintain_order=True).to_list()}
    cells = mark(
        "rect",
        y=name("label", scale=order | {"paddingInner": 0.06}, axis=EVERY_NAME),
        x=name(
            "column",
            scale=order | {"paddingInner": 0.06},
            axis={"labelAngle": -90, "labelOverlap": False},
        ),
        color=colour,
        tooltip=tips(data, "label", "column", "targets", *fields),
    )
    return Chart(data, clickable(cells) | {"height": "square"}, ("method", "against"), "label")


def sides(table: pl.DataFrame, study: Study, column: str) -> pl.Expr:
    """Return whether the sign of `column` makes `method` better or worse than `against`."""
    measure = table["measure"][0]
    sign = (results_for(study, measure).sign(measure) * pl.col(column).round(12)).sign()
    return sign.cast(pl.Int8).replace_strict({1: "better", 0: "tied", -1: "worse"}, default=None)


def significance(column: str) -> Draw:
    """Return a function that draws the matrix of the p-values in `column`."""

    def draw(table: pl.DataFrame, study: Study, focus: Focus) -> Chart:
        signed = ("difference", "rank_biserial")
        data = _square(table, study, {name: -pl.col(name) for name in signed})
        # The test is of the ranks, which may favour another method than the mean does.
        side = sides(table, study, "rank_biserial")
        classes = (
            pl.when(pl.col(column) < limit).then(side + f", {text}")
            for limit, text in _P_CLASSES.items()
        )
        data = data.drop_nulls(column).with_columns(
            verdict=pl.coalesce(*classes, pl.lit("not told apart"))
        )
        names = [f"{word}, {text}" for word in ("better", "worse") for text in _P_CLASSES.values()]
        title = ["The row is", "(Holm's correction)" if column == "p_holm" else "(not corrected)"]
        scale = {"domain": [*names, "not told apart"], "range": list(_P_COLOURS)}
        colour = name("verdict", scale=scale) | {"title": title}
        several = data if table.height > 1 else data.clear()
        return _matrix(several, colour, *signed, "p", "p_holm")

    return draw


def agreement(table: pl.DataFrame, study: Study, focus: Focus) -> Chart:
    colour = number("pearson", "Mean Pearson r", scale={"scheme": "viridis"})
    return _matrix(_square(table, study, {}).drop_nulls("pearson"), colour, "pearson")


def differences(table: pl.DataFrame, study: Study, focus: Focus) -> Chart:
    method, against, measure = table.select("method", "against", "measure").row(0)
    title = f"{measure_title(study, measure)}: {shown(study, method)} less {shown(study, against)}"
    scale = {"domain": ["better", "tied", "worse"], "range": [BLUE, GREY, ORANGE]}
    channels = {
        "y": name("target", axis=EVERY_NAME),
        "x": number("difference", title, zero=True),
        "color": name("side", f"{shown(study, method)} is", scale=scale, legend={"orient": "top"}),
        "tooltip": tips(table, "target", "value", "against_value", "difference"),
    }
    # A tie has no bar, so each target also has a dot.
    layers = [
        mark("bar", {"height": 5}, **channels),
        mark("circle", {"size": 70, "opacity": 1}, **channels),
    ]
    spec = {"layer": list(map(clickable, layers)), "height": {"step": 14}}
    data = table.with_columns(side=sides(table, study, "difference"))
    return Chart(data, spec, ("target", "method"), "target")
