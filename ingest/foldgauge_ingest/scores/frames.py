"""Tables that are not text: Parquet files, workbooks, and polars and pandas frames."""

import io
import re
import sys
import zipfile
import zlib
from collections.abc import Collection
from typing import Any

import polars as pl

from foldgauge_ingest import limits
from foldgauge_ingest.scores.grids import Grid, check_size, grid_of_cells
from foldgauge_schemas.errors import InputError

WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]{1,3})(\d{1,7})"[^>/]*>')


def as_frame(value: object) -> pl.DataFrame | None:
    """Return a polars or pandas frame as a polars one, and None for anything else."""
    if isinstance(value, pl.DataFrame | pl.LazyFrame):
        return value.lazy().collect()
    pandas = sys.modules.get("pandas")  # Whoever has such a frame has imported it.
    return _from_pandas(value) if pandas and isinstance(value, pandas.DataFrame) else None


def _from_pandas(frame: Any) -> pl.DataFrame:
    """The index often names the models. A column of mixed objects is read as text."""
    levels = range(frame.index.nlevels)
    labelled = [(frame.index.names[i] or "", frame.index.get_level_values(i)) for i in levels]
    labelled = [(name, cells) for name, cells in labelled if name not in frame.columns.tolist()]
    columns = {}
    for label, cells in [*labelled, *frame.items()]:
        name = " ".join(map(str, label)).strip() if isinstance(label, tuple) else str(label)
        if name in columns:
            raise InputError(f"The frame has two columns named '{name}'. Rename or remove one.")
        columns[name] = pl.from_pandas(cells.astype("string") if cells.dtype == object else cells)
    return pl.DataFrame(columns)


def frame_grid(table: pl.LazyFrame) -> Grid:
    """Return the numbers and text of a frame."""
    check_size(table.select(pl.len()).collect().item(), len(table.collect_schema()))
    kinds = pl.selectors
    frame = table.select(
        kinds.numeric() | kinds.string(include_categorical=True) | kinds.enum()
    ).collect()
    # pandas saves an index with no name under this one.
    header = [name.replace("__index_level_0__", "") for name in frame.columns]
    return Grid(header, [c if c.dtype.is_numeric() else c.cast(pl.String) for c in frame])


def parquet_grid(data: bytes) -> Grid:
    """Return the table in a Parquet file."""
    try:
        return frame_grid(pl.scan_parquet(io.BytesIO(data)))
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise InputError(f"it is a damaged Parquet file: {error}") from None


def workbook_grids(data: bytes, known: Collection[str]) -> dict[str, Grid]:
    """Return the table on each visible sheet that is not empty, by the sheet's name."""
    import fastexcel

    grids = {}
    try:
        if data.startswith(b"PK"):
            _check_extent(data)
        book = fastexcel.read_excel(data)
        for name in book.sheet_names:
            sheet = book.load_sheet(name, header_row=None, dtypes="string")
            if sheet.visible == "visible" and sheet.height and sheet.width > 1:
                check_size(sheet.height, sheet.width)
                numbers = book.load_sheet(name, header_row=None, dtypes="float").to_polars()
                cells = map(_in_full, sheet.to_polars(), numbers)
                grids[name] = grid_of_cells(pl.DataFrame(list(cells)), known)
    except (fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"it is a damaged or locked workbook, or none: {cause}") from None
    if not grids:
        raise InputError("it is a workbook with no table.")
    return grids


def _in_full(text: pl.Series, numbers: pl.Series) -> pl.Series:
    """fastexcel writes a number as text with nine decimals at most."""
    is_rounded = (text.cast(pl.Float64, strict=False) != numbers).fill_null(False)
    return text.zip_with(~is_rounded, numbers.cast(pl.String))


def _check_extent(data: bytes) -> None:
    """A sheet is read whole up to its last cell, so one stray cell could take all memory."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(info.file_size for info in archive.infolist()) > limits.MAX_FILE_BYTES:
            raise InputError(
                f"unpacked, it is past the limit of {limits.MAX_FILE_BYTES >> 20} MiB."
            )
        for name in archive.namelist():
            rows, letters = 0, {b"A"}
            for cell in _FILLED_CELL.finditer(archive.read(name) if "sheets/" in name else b""):
                rows = max(rows, int(cell[2]))
                letters.add(cell[1])
            last = max(letters, key=lambda column: (len(column), column))
            check_size(rows, sum((c - 64) * 26**i for i, c in enumerate(reversed(last))))
