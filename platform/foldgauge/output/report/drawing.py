"""What the charts are made of. They are plain Vega-Lite, in which names are only ever data."""

import textwrap
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from foldgauge.evaluation.study import Focus, Study
from foldgauge.output.report.rendering import to_svg
from foldgauge.output.report.wording import heading, shown_names

Spec = dict[str, Any]

PALETTE = (
    *("#3f90da", "#ffa90e", "#bd1f01", "#94a4a2", "#832db6"),
    *("#a96b59", "#e76300", "#b9ac70", "#717581", "#92dadd"),
)
"""Safe for colour-blind readers: Petroff (2021), arXiv:2107.02270."""
BLUE, ORANGE, GREY = PALETTE[0], PALETTE[6], "#8a8d96"
OWN = "#e0189c"
"""For what the user has singled out or built."""
METHOD_COLOUR = {"field": "colour", "type": "nominal", "scale": None}
ROW_HEIGHT = 20
ROWS: Spec = {"height": {"step": ROW_HEIGHT}}
EVERY_NAME = {"labelOverlap": False}
COUNTS = {"tickMinStep": 1, "format": "d"}
"""The axis of whole numbers."""

_PAPER_WIDTH, _WIDEST, _NARROW = 720, 900, 520
_LETTER_WIDTH, _AXIS_WIDTH, _LEAST_PLOT = 6.5, 80, 130
_PANEL_WIDTH, _ENLARGED_HEIGHT, _LEGEND_WIDTH = 250, 420, 170


@dataclass(frozen=True, eq=False)
class Chart:
    """A Vega-Lite specification and its data, to be laid out for a page of any width.

    Attributes
    ----------
    opens : tuple of str
        The fields of a clicked mark that say what to open.
    names : str, optional
        The field whose text stands beside the plot or above each panel, and must have room.
    """

    data: pl.DataFrame
    spec: Spec
    opens: tuple[str, ...] = ()
    names: str | None = None

    @property
    def panel_names(self) -> list[str]:
        return self.data["label"].unique().sort().to_list() if "facet" in self.spec else []

    def enlarged(self, panel: str) -> "Chart":
        """Return one of its panels, to fill the width."""
        inner = self.spec["spec"] | {"height": _ENLARGED_HEIGHT}
        return replace(self, data=self.data.filter(label=panel), spec=self.spec | {"spec": inner})

    def fitted(self, width: int) -> Spec:
        """Return the specification for `width` pixels, or for more if its names need more."""
        longest = self.data[self.names].str.len_chars().to_numpy() if self.names else [0]
        room = int(max(longest, default=0) * _LETTER_WIDTH)
        config: Spec = {
            "axis": {
                "labelLimit": 0,
                "labelFontSize": 12,
                "titleFontSize": 12,
                "labelFlush": False,
            },
            "axisQuantitative": {"tickCount": 4 if width < _NARROW else 6},
            "legend": {"labelLimit": 0, "titleLimit": 0},
            "header": {"labelLimit": 0, "labelFontSize": 12},
        }
        is_square = self.spec.get("height") == "square"
        if width < _NARROW:
            config["legend"] |= {"orient": "top", "columns": 2 if is_square else 1}
        if "facet" in self.spec:
            layout = self._as_panels(width, room)
        elif "hconcat" in self.spec:
            plots = max(min(width, _WIDEST) - room - _AXIS_WIDTH, _LEAST_PLOT)
            parts = self.spec["hconcat"]
            layout = {"hconcat": [part | {"width": part["width"] * plots} for part in parts]}
        elif is_square:
            layout = self._as_square(width, room, config["axis"])
        else:
            whole = max(min(width, _WIDEST), room + _AXIS_WIDTH + _LEAST_PLOT)
            layout = {"width": whole, "autosize": {"type": "fit-x", "contains": "padding"}}
        letters = int(max(width - room, _LEAST_PLOT + _AXIS_WIDTH) / _LETTER_WIDTH * 0.8)
        spec: Spec = _with_short_titles(self.spec | {"autosize": "pad"} | layout, letters)
        return spec | {
            "config": config,
            "padding": dict.fromkeys(("left", "top", "right", "bottom"), 4),
        }

    def _as_panels(self, width: int, room: int) -> Spec:
        inner = self.spec["spec"]
        least = max(inner.get("width", _PANEL_WIDTH), room)
        columns = max(1, min(width // (least + _AXIS_WIDTH), len(self.panel_names)))
        each = max(width // columns - _AXIS_WIDTH, room, _LEAST_PLOT)
        return {"columns": columns, "spec": inner | {"width": each}}

    def _as_square(self, width: int, room: int, axis: Spec) -> Spec:
        free = min(width, _WIDEST) - _AXIS_WIDTH - (_LEGEND_WIDTH if width >= _NARROW else 0)
        if self.names is None:
            side = min(free, 480)
        else:
            rows = self.data[self.names].n_unique()
            side = rows * min(max((free - room) // rows, 10), 36)
            axis["labelFontSize"] = min(12, side // rows - 1)
        return {"width": side, "height": side}

    def svg(self, caption: str = "", command: str = "") -> str:
        """Draw the chart for paper, offline, with a caption and its command below it."""
        whole = self.fitted(_PAPER_WIDTH) | {
            "data": {"values": self.data.fill_nan(None).to_dicts()}
        }
        if caption:
            wrap = textwrap.TextWrapper(140, break_on_hyphens=False, break_long_words=False).wrap
            lines = [*wrap(caption), *" \\\n".join(wrap(command)).splitlines()]
            place = {"orient": "bottom", "anchor": "start", "frame": "bounds", "offset": 12}
            whole["title"] = place | {"text": lines, "fontSize": 10, "fontWeight": "normal"}
        return to_svg(whole)


Draw = Callable[[pl.DataFrame, Study, Focus], Chart]


def _with_short_titles(part: Any, letters: int) -> Any:
    """Return a specification in which long titles are broken into lines."""
    if isinstance(part, list):
        return [_with_short_titles(item, letters) for item in part]
    if not isinstance(part, dict):
        return part
    return {
        key: textwrap.wrap(value, letters, break_on_hyphens=False, break_long_words=False)
        if key == "title" and isinstance(value, str) and len(value) > letters
        else (value if key == "tooltip" else _with_short_titles(value, letters))
        for key, value in part.items()
    }


def labelled(study: Study, table: pl.DataFrame, column: str = "method") -> pl.DataFrame:
    """Add each method's `label` and the `colour` that it has everywhere."""
    colours = {name: PALETTE[i % len(PALETTE)] for i, name in enumerate(study.source.origins())}
    return table.with_columns(
        label=pl.col(column).replace(shown_names(study.source)),
        colour=pl.col(column).replace_strict(colours, default=OWN, return_dtype=pl.String),
    )


def number(field: str, title: str | None, *, zero: bool = False, **more: object) -> Spec:
    return {"field": field, "type": "quantitative", "title": title, "scale": {"zero": zero}, **more}


def name(field: str, title: str | None = None, **more: object) -> Spec:
    """Return a channel of names, in the order of the data."""
    return {"field": field, "type": "nominal", "title": title, "sort": None, **more}


def mark(kind: str, style: Spec | None = None, /, **encoding: object) -> Spec:
    return {"mark": {"type": kind, **(style or {})}, "encoding": encoding}


def tips(table: pl.DataFrame, *fields: str) -> list[Spec]:
    """Return a tooltip of those `fields` that the table has values for."""
    return [
        {"field": f, "title": heading(f)}
        | ({"type": "quantitative", "format": ".4~g"} if table[f].dtype.is_float() else {})
        for f in fields
        if f in table and table[f].count()
    ]


def clickable(layer: Spec) -> Spec:
    """Mark the layer in which a click opens what the chart's `opens` name."""
    return layer | {"mark": layer["mark"] | {"cursor": "pointer"}}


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
        x=number(field, title, zero=zero, axis=COUNTS if table[field].dtype.is_integer() else {}),
        tooltip=tips(table, "label", field, *ends, "targets", "coverage"),
        **shared,
    )
    layers = [clickable(dots) if opens else dots]
    if ends[0] in table.columns:
        x = number(ends[0], title, zero=zero)
        layers.insert(0, mark("rule", {"strokeWidth": 2}, x=x, x2={"field": ends[1]}, **shared))
    if zero:
        nought = mark("rule", {"color": GREY}, x={"datum": 0, "type": "quantitative"})
        layers.insert(0, nought | {"transform": [{"sample": 1}]})
    return Chart(table, {"layer": layers} | ROWS, opens, "label")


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
    layers = [joins, clickable(points) if opens else points]
    return Chart(data, {"layer": layers} | ROWS, opens, "label")


def panels(data: pl.DataFrame, inner: Spec, *opens: str, free_y: bool = False) -> Chart:
    """Draw `inner` once for each method, each time with its axes. Its width is the least one."""
    header = {"labelColor": GREY, "labelPadding": 2, "labelFontWeight": "bold"}
    spec = {
        "facet": name("label", header=header, sort="ascending"),
        "spacing": {"row": 16, "column": 16},
        "spec": {"height": 190} | inner,
        "resolve": {
            "axis": {"x": "independent", "y": "independent"},
            "scale": {"y": "independent" if free_y else "shared"},
        },
    }
    return Chart(data, spec, opens, "label")
