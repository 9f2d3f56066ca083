"""Charts of pairs of methods. Each draws the table of one analysis."""

import polars as pl

from foldgauge.evaluation.measures import MEASURES
from foldgauge.evaluation.study import Focus, Study
from foldgauge.output.report.drawing import (
    BLUE,
    ORANGE,
    ROW_HEIGHT,
    WIDTH,
    Chart,
    Draw,
    clickable,
    labelled,
    mark,
    measure_title,
    name,
    number,
    tips,
)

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


def _matrix(data: pl.DataFrame, colour: object, *shown: str) -> Chart:
    order = {"domain": data["label"].unique(maintain_order=True).to_list()}
    cells = mark(
        "rect",
        y=name("label", scale=order | {"paddingInner": 0.06}),
        x=name(
            "column",
            scale=order | {"paddingInner": 0.06},
            axis={"labelAngle": -55, "labelOverlap": False},
        ),
        color=colour,
        tooltip=tips(data, "label", "column", "targets", *shown),
    )
    step = {"step": ROW_HEIGHT if len(order["domain"]) > 12 else 36}
    return Chart(data, clickable(cells, "method", "against") | {"width": step, "height": step})


def _side(table: pl.DataFrame, study: Study) -> pl.Expr:
    """Return whether each difference makes `method` better or worse than `against`."""
    measure = table["measure"][0]
    sign = study.verdicts().sign(measure) if measure == "top_true" else MEASURES[measure].sign
    return (
        pl.when(sign * pl.col("difference") > 0).then(pl.lit("better")).otherwise(pl.lit("worse"))
    )


def significance(column: str) -> Draw:
    """Return a function that draws the matrix of the p-values in `column`."""

    def draw(table: pl.DataFrame, study: Study, focus: Focus) -> Chart:
        data = _square(table, study, {"difference": -pl.col("difference")})
        side = _side(table, study)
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
        return _matrix(data, colour, "difference", "p", "p_holm")

    return draw


def agreement(table: pl.DataFrame, study: Study, focus: Focus) -> Chart:
    colour = number("pearson", "Mean Pearson r", scale={"scheme": "viridis"})
    return _matrix(_square(table, study, {}).drop_nulls("pearson"), colour, "pearson")


def differences(table: pl.DataFrame, study: Study, focus: Focus) -> Chart:
    method, against, measure = table.select("method", "against", "measure").row(0)
    title = [measure_title(study, measure), f"{study.label(method)} less", study.label(against)]
    bars = mark(
        "bar",
        x=name("target", "Target", axis={"labelOverlap": True, "labelFontSize": 10}),
        y=number("difference", None, zero=True) | {"title": title},
        color=name(
            "side", f"{method} is", scale={"domain": ["better", "worse"], "range": [BLUE, ORANGE]}
        ),
        tooltip=tips(table, "target", "value", "against_value", "difference"),
    )
    data = table.with_columns(side=_side(table, study))
    return Chart(data, clickable(bars, "target") | {"width": WIDTH + 200, "height": 280})
