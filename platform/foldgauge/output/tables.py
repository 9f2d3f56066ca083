"""Frames as text. Names from users' files stay text, in a spreadsheet and on a terminal."""

import polars as pl
import polars.selectors as cs

_FORMULA = r"^([=+\-@\t\r])"
_CONTROL = r"[\x00-\x1f\x7f-\x9f]"


def _flattened(frame: pl.DataFrame) -> pl.DataFrame:
    nested = [name for name, kind in frame.schema.items() if kind.is_nested() or kind == pl.Binary]
    return frame.with_columns(
        pl.Series(name, [v if v is None else str(v) for v in frame[name].to_list()], pl.String)
        for name in nested
    ).with_columns((cs.categorical() | cs.enum() | cs.duration()).cast(pl.String))


def to_csv(frame: pl.DataFrame) -> str:
    """Return CSV in which text that a spreadsheet would run starts with an apostrophe."""
    safe = _flattened(frame).with_columns(cs.string().str.replace(_FORMULA, "'$1"))
    safe.columns = pl.Series(safe.columns, dtype=pl.String).str.replace(_FORMULA, "'$1").to_list()
    return safe.write_csv()


def to_json(frame: pl.DataFrame) -> str:
    """Return a list of objects. Bytes are written in hexadecimal."""
    return frame.with_columns(cs.binary().bin.encode("hex")).write_json()


def to_text(frame: pl.DataFrame) -> str:
    """Return every row and column, aligned for reading."""
    shown = _flattened(frame).with_columns(cs.string().str.replace_all(_CONTROL, " "))
    columns = []
    for column in shown:
        cells = [column.name, *(_cell(value) for value in column)]
        width = max(map(len, cells))
        pad = str.rjust if column.dtype.is_numeric() else str.ljust
        columns.append([pad(cell, width) for cell in cells])
    return "".join("  ".join(row).rstrip() + "\n" for row in zip(*columns, strict=True))


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.1e}" if 0 < abs(value) < 1e-4 else f"{value:.4f}"
    return "-" if value is None else str(value)
