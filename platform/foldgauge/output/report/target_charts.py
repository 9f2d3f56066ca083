"""Charts of pools and models. Each draws the table of one analysis."""

import math

import numpy as np
import polars as pl

from foldgauge.evaluation.clusters import target_tree
from foldgauge.evaluation.study import Focus, Study
from foldgauge.output.report.drawing import (
    BLUE,
    COUNTS,
    EVERY_NAME,
    GREY,
    METHOD_COLOUR,
    ORANGE,
    OWN,
    Chart,
    Spec,
    clickable,
    labelled,
    mark,
    name,
    number,
    panels,
    tips,
)
from foldgauge.output.report.wording import shown, true_title, truth_name

_HEAT_MAP_CELLS = 60
_NAMED_LEAVES = 40
_POINTS_A_PANEL = 500


def pool_quality(table: pl.DataFrame, study: Study, focus: Focus) -> Chart:
    data, title = table.drop_nulls("median").sort("median", "target"), f"True {true_title(study)}"
    y = name("target", axis=EVERY_NAME)
    box = mark(
        "bar",
        {"color": BLUE, "height": 10},
        y=y,
        x=number("lower_quartile", title),
        x2={"field": "upper_quartile"},
        tooltip=tips(data, "target", "class", "models", "lowest", "median", "highest"),
    )
    layers = [
        mark("rule", {"color": GREY}, y=y, x=number("lowest", title), x2={"field": "highest"}),
        clickable(box),
        clickable(mark("circle", {"color": ORANGE, "opacity": 1}, y=y, x=number("median", title))),
    ]
    return Chart(data, {"layer": layers, "height": {"step": 15}}, ("target",), "target")


def distribution(table: pl.DataFrame, study: Study, focus: Focus) -> Chart:
    title = f"True {true_title(study)}"
    if "method" in table:
        title = f"Score of {shown(study, table['method'][0])}"
    bars = mark(
        "bar",
        {"color": BLUE},
        x=number("from", title, bin="binned", axis={"format": ".2~f"}),
        x2={"field": "to"},
        y=number("models", "Models", zero=True, axis=COUNTS),
        tooltip=tips(table, "from", "to", "models"),
    )
    return Chart(table, bars | {"height": 220})


def ranking(table: pl.DataFrame, study: Study, focus: Focus) -> Chart:
    data = labelled(study, table)
    known = bool(data["true"].count())
    dots = mark(
        "circle",
        {"size": 60, "opacity": 0.85},
        x=number("place", f"Place given by {data['label'][0]}", zero=True, axis=COUNTS),
        y=number("true", f"True {true_title(study)}") if known else number("score", "Score"),
        color=METHOD_COLOUR,
        tooltip=tips(data, "model", "place", "score", "true"),
    )
    return Chart(data, clickable(dots) | {"height": 260}, ("target", "model", "method"))


def predicted_against_true(table: pl.DataFrame, study: Study, focus: Focus) -> Chart:
    step = math.ceil(table["model"].n_unique() / _POINTS_A_PANEL)
    drawn = table.filter(
        (pl.col("true").rank("ordinal", descending=True).over("method") - 1) % step == 0
    )
    data = labelled(study, drawn).select(
        "target", "model", "method", "label", "colour", "score", "true"
    )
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
    return panels(data, clickable(dots), "target", "model", "method", free_y=True)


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
    distance = f"Distance (1 - {truth_name(target_tree(study, focus).measure)})"
    x = number("x", distance, scale={"reverse": True}, axis={"grid": False})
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
        clickable(mark("circle", {"opacity": 1}, x=x, **leaf)) | is_leaf,
    ]
    named = table.height <= _NAMED_LEAVES
    if named:
        layers.append(
            mark("text", {"align": "left", "dx": 8}, x=x, text=name("text"), **leaf) | is_leaf
        )
    height = 16 * table.height + 20 if named else 560
    parts = [{"layer": layers, "width": 0.7, "height": height}]
    bars = mark(
        "rule",
        {"strokeWidth": 8 if named else 2},
        x=number("true", f"True {true_title(study)}", zero=True),
        x2={"datum": 0},
        **leaf,
    )
    if table["true"].count():
        parts.append(clickable(bars) | is_leaf | {"width": 0.3, "height": height})
    data = data.with_columns(pl.col("text").fill_null(""))
    return Chart(data, {"hconcat": parts}, ("target", "model"), "text" if named else None)


def similarity(table: pl.DataFrame, study: Study, focus: Focus) -> Chart:
    n, measure = math.isqrt(table.height), table.columns[-1]
    block, index = math.ceil(n / _HEAT_MAP_CELLS), pl.int_range(pl.len())
    data = (
        table.group_by(
            row=index // n // block * block, column=index % n // block * block, maintain_order=True
        )
        .agg(pl.col("target", "model", "other").first(), pl.col(measure).mean())
        .with_columns((pl.col("row", "column") + block).clip(0, n).name.suffix("_to"))
    )
    title = "Models in the tree's order" + (f", averaged in blocks of {block}" if block > 1 else "")
    scale = {"domain": [0, n], "nice": False}
    cells = mark(
        "rect",
        x=number("column", title, scale=scale, axis=COUNTS),
        x2={"field": "column_to"},
        y=number("row", "Models in the same order", scale=scale | {"reverse": True}, axis=COUNTS),
        y2={"field": "row_to"},
        color=number(
            measure, f"{truth_name(measure)}, 0-1", scale={"scheme": "viridis", "domain": [0, 1]}
        ),
        tooltip=tips(data, "model", "other", measure),
    )
    return Chart(data, clickable(cells) | {"height": "square"}, ("target", "model"))


def tracks(table: pl.DataFrame, study: Study, focus: Focus) -> Chart:
    # A row for every residue, so that lines break at the gaps.
    residues = pl.int_range(pl.col("residue").min(), pl.col("residue").max() + 1, dtype=pl.Int32)
    grid = (
        table.select("method").unique().join(table.select(residues.alias("residue")), how="cross")
    )
    data = labelled(study, grid.join(table, on=["method", "residue"], how="left")).sort(
        "label", "residue"
    )
    residue = pl.col("residue")
    data = data.drop("target", "model", "^chain$").with_columns(
        start=residue - 0.5, end=residue + 0.5
    )
    along: Spec = {"scale": {"nice": False, "zero": False}, "axis": COUNTS | {"tickCount": 10}}
    x = number("residue", "Residue", **along)

    def y(field: str) -> object:
        title = {"title": ["Error (Å),", "square-root scale"]}
        return (
            number(field, None, scale={"type": "sqrt"}, axis={"values": [0, 2, 8, 20, 50]}) | title
        )

    # Each residue has a strip of the panel's height, which takes the clicks.
    strips = mark(
        "rect",
        {"color": OWN, "opacity": 0, "aria": False},
        x=number("start", "Residue", **along),
        x2={"field": "end"},
        tooltip=tips(data, "residue", "error", "true_distance"),
    )
    layers = [
        mark("area", {"color": GREY, "opacity": 0.35}, x=x, y=y("true_distance")),
        mark("line", {"strokeWidth": 1.5}, x=x, y=y("error"), color=METHOD_COLOUR),
        clickable(strips),
    ]
    if data["error_low"].count():
        band = {"y": y("error_low"), "y2": {"field": "error_high"}, "color": METHOD_COLOUR}
        layers.insert(1, mark("area", {"opacity": 0.2}, x=x, **band))
    if not data["true_distance"].count():
        del layers[0]
    if focus.residue is not None:
        only = {"transform": [{"filter": {"field": "residue", "equal": focus.residue}}]}
        layers.insert(0, mark("rule", {"color": OWN, "strokeWidth": 2}, x=x) | only)
    # Wide enough that each residue can be hit with the mouse.
    least = max(400, 3 * data["residue"].n_unique())
    return panels(data, {"layer": layers, "width": least, "height": 100}, "residue")
