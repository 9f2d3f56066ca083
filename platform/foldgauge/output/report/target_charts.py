"""Charts of pools and models. Each draws the table of one analysis."""

import math

import numpy as np
import polars as pl

from foldgauge.evaluation.study import Focus, Study
from foldgauge.output.report.drawing import (
    BLUE,
    GREY,
    METHOD_COLOUR,
    ORANGE,
    WIDTH,
    Chart,
    clickable,
    labelled,
    mark,
    name,
    number,
    panels,
    tips,
    true_title,
)

_HEAT_MAP_CELLS = 60
_NAMED_LEAVES = 40
_POINTS_A_PANEL = 500


def pool_quality(table: pl.DataFrame, study: Study, focus: Focus) -> Chart:
    data, title = table.drop_nulls("median").sort("median", "target"), f"True {true_title(study)}"
    x = name("target", "Target", axis={"labelOverlap": True, "labelFontSize": 10})
    box = mark(
        "bar",
        {"color": BLUE, "width": {"band": 0.7}},
        x=x,
        y=number("lower_quartile", title),
        y2={"field": "upper_quartile"},
        tooltip=tips(data, "target", "class", "models", "lowest", "median", "highest"),
    )
    layers = [
        mark("rule", {"color": GREY}, x=x, y=number("lowest", title), y2={"field": "highest"}),
        clickable(box, "target"),
        mark("circle", {"color": ORANGE, "opacity": 1}, x=x, y=number("median", title)),
    ]
    return Chart(data, {"layer": layers, "width": min(800, 60 * data.height + 60), "height": 280})


def distribution(table: pl.DataFrame, study: Study, focus: Focus) -> Chart:
    score = table["score"][0]
    title = f"True {true_title(study)}" if score == study.yardstick else f"Score of {score}"
    bars = mark(
        "bar",
        {"color": BLUE},
        x=number("from", title, bin="binned", axis={"format": ".2~f"}),
        x2={"field": "to"},
        y=number("models", "Models", zero=True, axis={"tickMinStep": 1}),
        tooltip=tips(table, "from", "to", "models"),
    )
    return Chart(table, bars | {"width": WIDTH, "height": 220})


def ranking(table: pl.DataFrame, study: Study, focus: Focus) -> Chart:
    data = labelled(study, table)
    known = bool(data["true"].count())
    dots = mark(
        "circle",
        {"size": 60, "opacity": 0.85},
        x=number("place", f"Place given by {data['label'][0]}", axis={"tickMinStep": 1}),
        y=number("true", f"True {true_title(study)}") if known else number("score", "Score"),
        color=METHOD_COLOUR,
        tooltip=tips(data, "model", "place", "score", "true"),
    )
    return Chart(data, clickable(dots, "model") | {"width": WIDTH + 200, "height": 260})


def predicted_against_true(table: pl.DataFrame, study: Study, focus: Focus) -> Chart:
    step = math.ceil(table["model"].n_unique() / _POINTS_A_PANEL)
    shown = table.filter(
        (pl.col("true").rank("ordinal", descending=True).over("method") - 1) % step == 0
    )
    data = labelled(study, shown).select("model", "label", "colour", "score", "true")
    dots = mark(
        "circle",
        {"size": 22},
        x=number(
            "true", f"True {true_title(study)}" + (f" (1 model in {step})" if step > 1 else "")
        ),
        y=number("score", "Predicted score"),
        color=METHOD_COLOUR,
        tooltip=tips(data, "model", "score", "true"),
    )
    chart = panels(data, clickable(dots, "model"))
    if data["score"].is_between(0, 1).all():
        return chart
    return Chart(data, chart.spec | {"resolve": {"scale": {"y": "independent"}}})


def _branches(heights: list[float]) -> pl.DataFrame:
    """Return a tree's line segments, from the height at which each leaf joins the next."""
    # Each run of joined leaves is found from either of its ends.
    runs = {leaf: (leaf, leaf, float(leaf), 0.0) for leaf in range(len(heights) + 1)}
    segments = []
    for gap in np.argsort(heights, kind="stable").tolist():
        (first, _, top, top_height), (_, last, bottom, bottom_height) = runs[gap], runs[gap + 1]
        height = heights[gap]
        segments += [(top_height, height, top, top), (bottom_height, height, bottom, bottom)]
        segments.append((height, height, top, bottom))
        runs[first] = runs[last] = (first, last, (top + bottom) / 2, height)
    return pl.DataFrame(segments, schema=["x", "x2", "y", "y2"], orient="row")


def dendrogram(table: pl.DataFrame, study: Study, focus: Focus) -> Chart:
    groups = {True: "largest cluster", False: "other models"}
    true = pl.col("true").round(3).cast(pl.String)
    leaves = table.with_columns(
        x=0.0,
        y=pl.int_range(pl.len()).cast(pl.Float64),
        group=pl.col("in_largest_cluster").replace_strict(groups),
        text=pl.concat_str("model", true, separator="   ", ignore_nulls=True),
    )
    data = pl.concat([leaves, _branches(table["joins_next_at"][:-1].to_list())], how="diagonal")
    x = number("x", "Distance (1 - GDT-TS)", scale={"reverse": True}, axis={"grid": False})
    y = number(
        "y", None, axis=None, scale={"domain": [-1, table.height], "reverse": True, "nice": False}
    )
    scale = {"domain": list(groups.values()), "range": [ORANGE, BLUE]}
    leaf = {
        "y": y,
        "color": name("group", scale=scale, legend={"orient": "top"}),
        "tooltip": tips(data, "model", "true"),
    }
    is_leaf = {"transform": [{"filter": "isValid(datum.model)"}]}
    lines = mark("rule", {"color": GREY}, x=x, x2={"field": "x2"}, y=y, y2={"field": "y2"})
    layers = [
        lines | {"transform": [{"filter": "!isValid(datum.model)"}]},
        clickable(mark("circle", {"opacity": 1}, x=x, **leaf), "model") | is_leaf,
    ]
    named = table.height <= _NAMED_LEAVES
    if named:
        layers.append(
            mark("text", {"align": "left", "dx": 8}, x=x, text=name("text"), **leaf) | is_leaf
        )
    height = 16 * table.height + 20 if named else 560
    tree = {"layer": layers, "width": 400, "height": height}
    if not table["true"].count():
        return Chart(data, tree)
    bars = mark(
        "rule",
        {"strokeWidth": 8 if named else 2},
        x=number("true", f"True {true_title(study)}", zero=True),
        x2={"datum": 0},
        **leaf,
    )
    return Chart(data, {"hconcat": [tree, bars | is_leaf | {"width": 160, "height": height}]})


def similarity(table: pl.DataFrame, study: Study, focus: Focus) -> Chart:
    n = math.isqrt(table.height)
    block, index = math.ceil(n / _HEAT_MAP_CELLS), pl.int_range(pl.len())
    data = (
        table.group_by(
            row=index // n // block * block, column=index % n // block * block, maintain_order=True
        )
        .agg(pl.col("model", "other").first(), pl.col("gdt_ts").mean())
        .with_columns((pl.col("row", "column") + block).clip(0, n).name.suffix("_to"))
    )
    title = "Models in the tree's order" + (f", averaged in blocks of {block}" if block > 1 else "")
    scale = {"domain": [0, n], "nice": False}
    cells = mark(
        "rect",
        x=number("column", title, scale=scale),
        x2={"field": "column_to"},
        y=number("row", "Models in the same order", scale=scale | {"reverse": True}),
        y2={"field": "row_to"},
        color=number("gdt_ts", "GDT-TS, 0-1", scale={"scheme": "viridis", "domain": [0, 1]}),
        tooltip=tips(data, "model", "other", "gdt_ts"),
    )
    return Chart(data, clickable(cells, "model") | {"width": 480, "height": 480})


def tracks(table: pl.DataFrame, study: Study, focus: Focus) -> Chart:
    # A row for every residue, so that lines break at the gaps.
    residues = pl.int_range(pl.col("residue").min(), pl.col("residue").max() + 1, dtype=pl.Int32)
    grid = (
        table.select("method").unique().join(table.select(residues.alias("residue")), how="cross")
    )
    data = labelled(study, grid.join(table, on=["method", "residue"], how="left")).sort(
        "label", "residue"
    )
    data = data.drop("target", "model")
    x = number("residue", "Residue", scale={"nice": False, "zero": False}, axis={"tickMinStep": 1})

    def y(field: str) -> object:
        return number(field, "Error (Å)", scale={"type": "sqrt"}, axis={"tickCount": 3})

    hover = tips(data, "residue", "error", "true_distance")
    layers = [
        mark("area", {"color": GREY, "opacity": 0.35}, x=x, y=y("true_distance")),
        mark("line", {"strokeWidth": 1.5}, x=x, y=y("error"), color=METHOD_COLOUR),
        clickable(mark("rule", {"opacity": 0, "strokeWidth": 6}, x=x, tooltip=hover), "residue"),
    ]
    if data["error_low"].count():
        band = {"y": y("error_low"), "y2": {"field": "error_high"}, "color": METHOD_COLOUR}
        layers.insert(1, mark("area", {"opacity": 0.2}, x=x, **band))
    return panels(data, {"layer": layers}, columns=2, size=(400, 70))
