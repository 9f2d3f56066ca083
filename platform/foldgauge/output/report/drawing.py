"""What the charts are made of. They are plain Vega-Lite, in which names are only ever data."""

import textwrap
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import polars as pl

from foldgauge.evaluation.measures import MEASURES
from foldgauge.evaluation.scores import direction
from foldgauge.evaluation.study import Focus, Study

Spec = dict[str, Any]

PALETTE = (
    *("#3f90da", "#ffa90e", "#bd1f01", "#94a4a2", "#832db6"),
    *("#a96b59", "#e76300", "#b9ac70", "#717581", "#92dadd"),
)
"""Safe for colour-blind readers: Petroff (2021), arXiv:2107.02270."""
BLUE, ORANGE, GREY = PALETTE[0], PALETTE[6], "#8a8d96"
METHOD_COLOUR = {"field": "colour", "type": "nominal", "scale": None}
ROW_HEIGHT, WIDTH = 20, 560
ROWS: Spec = {"width": WIDTH, "height": {"step": ROW_HEIGHT}}
CLICK = "clicked"

_YARDSTICKS = {"gdt_ts": "GDT-TS", "gdt_ha": "GDT-HA", "tm_score": "TM-score", "lddt": "lDDT"}
_YARDSTICKS |= {"maxsub": "MaxSub", "rmsd": "RMSD"}
_CONFIG = {
    "axis": {"labelLimit": 280, "labelFontSize": 12, "titleFontSize": 12, "labelFlush": False},
    "axisQuantitative": {"tickCount": 6},
    "legend": {"labelLimit": 280},
    "header": {"labelLimit": 220, "labelFontSize": 11},
}


@dataclass(frozen=True, eq=False)
class Chart:
    """A Vega-Lite specification and its data."""

    data: pl.DataFrame
    spec: Spec

    def configured(self) -> Spec:
        return {**self.spec, "config": _CONFIG}

    def svg(self, caption: str = "") -> str:
        """Draw the chart, offline, with `caption` below it."""
        import vl_convert

        title = {
            "text": textwrap.wrap(caption, 120),
            "orient": "bottom",
            "anchor": "start",
            "fontWeight": "normal",
        }
        whole = self.configured() | {"data": {"values": self.data.fill_nan(None).to_dicts()}}
        whole["title"] = title | {"fontSize": 10, "color": GREY}
        return vl_convert.vegalite_to_svg(whole, allowed_base_urls=[])


Draw = Callable[[pl.DataFrame, Study, Focus], Chart]


def true_title(study: Study) -> str:
    """Return the yardstick's name with its unit."""
    name = _YARDSTICKS.get(study.yardstick, study.yardstick)
    if direction(study.yardstick) < 0:
        return f"{name}, Å" if "rms" in study.yardstick.lower() else name
    return f"{name}, 0-1"


def measure_title(study: Study, measure: str) -> str:
    in_true_units = measure in ("loss", "top_true", "absolute_error")
    return MEASURES[measure].title + (f" ({true_title(study)})" if in_true_units else "")


def labelled(study: Study, table: pl.DataFrame, column: str = "method") -> pl.DataFrame:
    """Add each method's `label` and the `colour` that it has everywhere."""
    colours = {name: PALETTE[i % len(PALETTE)] for i, name in enumerate(study.source.origins())}
    labels = {name: study.label(name) for name in study.source.origins()}
    return table.with_columns(
        label=pl.col(column).replace(labels),
        colour=pl.col(column).replace_strict(colours, default=GREY, return_dtype=pl.String),
    )


def number(field: str, title: str | None, *, zero: bool = False, **more: object) -> Spec:
    return {"field": field, "type": "quantitative", "title": title, "scale": {"zero": zero}, **more}


def name(field: str, title: str | None = None, **more: object) -> Spec:
    """Return a channel of names, in the order of the data."""
    return {"field": field, "type": "nominal", "title": title, "sort": None, **more}


def mark(kind: str, style: Spec | None = None, /, **encoding: object) -> Spec:
    return {"mark": {"type": kind, **(style or {})}, "encoding": encoding}


def tips(table: pl.DataFrame, *fields: str) -> list[Spec]:
    return [
        {"field": f, "type": "quantitative", "format": ".4~g"}
        if table.schema[f].is_numeric()
        else {"field": f, "type": "nominal"}
        for f in fields
        if f in table.columns
    ]


def clickable(layer: Spec, *fields: str) -> Spec:
    """Let a dashboard learn the `fields` of the mark that was clicked."""
    select = {"type": "point", "fields": list(fields), "toggle": False}
    pointed = layer["mark"] | {"cursor": "pointer"}
    return layer | {"mark": pointed, "params": [{"name": CLICK, "select": select}]}


def intervals(
    table: pl.DataFrame, field: str, title: str, *opens: str, zero: bool = False
) -> Chart:
    """Draw a row for each `label`: a dot at `field`, and a line over its interval."""
    table = table.drop_nulls(field)
    shared = {"y": name("label"), "color": METHOD_COLOUR}
    ends = f"{field}_low", f"{field}_high"
    dots = mark(
        "circle",
        {"size": 110, "opacity": 1},
        x=number(field, title, zero=zero),
        tooltip=tips(table, "label", field, *ends, "targets", "coverage"),
        **shared,
    )
    layers = [clickable(dots, *opens) if opens else dots]
    if ends[0] in table.columns:
        x = number(ends[0], title, zero=zero)
        layers.insert(0, mark("rule", {"strokeWidth": 2}, x=x, x2={"field": ends[1]}, **shared))
    if zero:
        nought = mark("rule", {"color": GREY}, x={"datum": 0, "type": "quantitative"})
        layers.insert(0, nought | {"transform": [{"sample": 1}]})
    return Chart(table, {"layer": layers} | ROWS)


def paired(table: pl.DataFrame, fields: dict[str, str], title: str, *opens: str) -> Chart:
    """Draw a row for each `label`, with a differently shaped mark for each of `fields`."""
    keys = [c for c in ("label", "colour", "measure", *opens) if c in table.columns]
    data = table.unpivot(list(fields), index=keys).with_columns(pl.col("variable").replace(fields))
    shared = {"y": name("label"), "color": METHOD_COLOUR, "x": number("value", title)}
    shapes = {"domain": list(fields.values()), "range": ["circle", "triangle-up"]}
    points = mark(
        "point",
        {"size": 90, "opacity": 1, "filled": True},
        shape=name("variable", scale=shapes, legend={"orient": "top", "symbolFillColor": GREY}),
        tooltip=tips(data, "label", "variable", "value"),
        **shared,
    )
    joins = mark("line", {"strokeWidth": 1, "opacity": 0.6}, detail=name("label"), **shared)
    layers = [joins, clickable(points, *opens) if opens else points]
    return Chart(data, {"layer": layers} | ROWS)


def panels(
    data: pl.DataFrame, inner: Spec, *, columns: int = 4, size: tuple[int, int] = (185, 130)
) -> Chart:
    """Draw `inner` once for each method, so that thirty stay readable."""
    header = {"labelColor": GREY, "labelPadding": 2, "labelLimit": size[0] + 30}
    return Chart(
        data,
        {
            "facet": name("label", header=header, sort="ascending"),
            "columns": columns,
            "spacing": {"row": 14, "column": 24},
            "spec": inner | {"width": size[0], "height": size[1]},
        },
    )
