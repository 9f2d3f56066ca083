"""A table's text as cells under a header, however it was saved."""

import csv
import functools
import io
import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import polars as pl
import pyarrow as pa
import pyarrow.csv

from foldgauge_ingest import limits
from foldgauge_ingest.scores.columns import squeezed
from foldgauge_ingest.scores.records import repeated
from foldgauge_schemas.errors import InputError

NUMBER = r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
_MISSING = ["", "-", "--", "?", ".", "x", "na", "n/a", "#n/a", "nan", "null", "none", "<na>"]
_HEAD_LINES = 60
_HEAD_CHARACTERS = 2**22
_BLANKS = " "
_RULE = r"(?m)^[-+|: \t]*---[-+|: \t]*$"


@dataclass(frozen=True, eq=False)
class Grid:
    """Columns of cells. `header` is None if the table has none.

    `likely_targets` has each row's target, for when no column, option or path names one.
    `is_official` marks CASP's own results that have no header to tell them by.
    """

    header: Sequence[str] | None
    columns: Sequence[pl.Series]
    likely_targets: pl.Series | None = None
    is_official: bool = False


def is_number(cell: str) -> bool:
    """Whether a cell is wholly a decimal number, with a point or a comma."""
    return bool(re.fullmatch(NUMBER, cell.replace(",", ".")))


def as_text(cells: pl.Series) -> pl.Series:
    """Return cells trimmed and in one Unicode form; null where empty."""
    # The CSV reader leaves the quotes on a cell that has a blank before them.
    text = cells.cast(pl.String).str.replace(r'^[ \t]+"(.*)"[ \t]*$', "$1")
    text = text.str.strip_chars(" \t\n\0\xa0")
    if text.str.len_bytes().sum() > text.str.len_chars().sum():
        text = text.str.normalize("NFC")
    return text.set(text == "", None)


def as_numbers(cells: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Return a column's numbers, and the text of each cell that is neither a number nor missing."""
    numbers = cells.cast(pl.Float64, strict=False)
    unreadable = repeated(None, len(cells))
    if numbers.null_count() > cells.null_count():
        text = as_text(cells)
        spelt = _with_decimal_points(text.str.normalize("NFKC").str.replace("−", "-"))
        numbers = spelt.str.strip_chars_end("% ").cast(pl.Float64, strict=False)
        numbers = numbers.zip_with(~spelt.str.ends_with("%"), (numbers / 100).round(12))
        unreadable = text.set(numbers.is_not_null() | text.str.to_lowercase().is_in(_MISSING), None)
    return numbers.fill_nan(None), unreadable


def _with_decimal_points(cells: pl.Series) -> pl.Series:
    """Drop what separates thousands, and turn decimal commas into points.

    polars' `decimal_comma` must be told which a file has, and knows no thousands.
    """

    def grouped_by(mark: str, decimals: str) -> pl.Series:
        return cells.str.contains(rf"^[+-]?[1-9][0-9]{{0,2}}({mark}[0-9]{{3}})+{decimals}$")

    def without(mark: str, decimals: str) -> pl.Series:
        return cells.str.replace_all(mark, "").zip_with(grouped_by(mark, decimals), cells)

    cells = without("[ '’]", "([.,][0-9]+)?")
    if grouped_by(r"\.", ",[0-9]+").any():
        cells = without(r"\.", "(,[0-9]+)?")
    # 1,270 is over a thousand beside 58.5, 820 or 1,270,000, and otherwise has a decimal comma.
    has_points = cells.str.contains(r"[0-9]\.[0-9]").any()
    all_grouped = grouped_by(",", "").sum() == cells.str.contains("[0-9],[0-9]").sum()
    has_hundreds = cells.str.contains(r"^[+-]?(10[1-9]|1[1-9][0-9]|[2-9][0-9]{2})$|,.*,").any()
    if has_points or (all_grouped and has_hundreds):
        return without(",", r"(\.[0-9]+)?")
    return cells.str.replace(",", ".")


def check_size(rows: int, columns: int) -> None:
    """Refuse a table that is past the limits."""
    if columns > limits.MAX_TABLE_COLUMNS or rows * columns > limits.MAX_TABLE_CELLS:
        raise InputError(
            f"its {rows:,} rows of {columns:,} columns are past the limit of "
            f"{limits.MAX_TABLE_COLUMNS:,} columns or {limits.MAX_TABLE_CELLS:,} cells. Split it."
        )


def read_grid(text: str, known: Collection[str]) -> Grid:
    """Split a table whose lines end in newlines. `known` names, squeezed, mark its header."""
    if "---" in text[:_HEAD_CHARACTERS]:
        text = pl.Series([text]).str.replace_all(_RULE, "")[0]
    filled = re.finditer(r'(?m)^[ \t,;|"]*+\S.*', text[:_HEAD_CHARACTERS])
    head = [line for _, line in zip(range(_HEAD_LINES), filled, strict=False)]
    head = [line for line in head if not re.match(r"```|sep=.\s*$", line[0])]
    separator = _separator([line[0] for line in head], known)
    rows = [_split(line[0], separator) for line in head]
    if separator == _BLANKS:  # Headings that hold a blank are set off by more than one.
        spaced = [re.split(r"\s{2,}", line[0].strip()) for line in head]
        rows = [
            b if len(a) > len(b) == _width(rows) else a for a, b in zip(rows, spaced, strict=True)
        ]
    start, has_header = _first_row(rows, known)
    header = rows[start] if has_header else None
    width = len(rows[start])
    if header and separator != "," and {len(row) for row in rows[start + 1 :]} == {width + 1}:
        # R writes no name above the row names; other programs end each row with a separator.
        header = ["", *header] if any(row[-1] for row in rows[start + 1 :]) else [*header, ""]
        width += 1
    check_size(text.count("\n"), width)
    body = text[head[start].end() if has_header else head[start].start() :]
    if separator == _BLANKS:
        body = pl.Series([body]).str.replace_all(r"(?m)^[ \t]+|[ \t]+$", "")[0]
        body = pl.Series([body]).str.replace_all(r"[ \t]+", " ")[0]
    return _under(header, _parse(body, separator, width))


def grid_of_cells(cells: pl.DataFrame, known: Collection[str]) -> Grid:
    """Return the table on a sheet of text cells. `known` is as in `read_grid`."""
    cells = cells.select(column for column in cells if column.count())
    cells = cells.filter(pl.any_horizontal(pl.all().is_not_null()))
    rows = [[(cell or "").strip() for cell in row] for row in cells.head(_HEAD_LINES).rows()]
    start, has_header = _first_row(rows, known)
    return _under(rows[start] if has_header else None, cells[start + has_header :])


def _under(header: Sequence[str] | None, cells: pl.DataFrame) -> Grid:
    if header and any(header):
        # Files that were joined end to end repeat their header.
        named = [pl.nth(i).eq_missing(name) for i, name in enumerate(header) if name]
        cells = cells.filter(~pl.all_horizontal(named))
    return Grid(header, cells.get_columns())


def _split(line: str, separator: str) -> list[str]:
    if separator == _BLANKS:
        line = line.replace("\t", " ").strip()
    try:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error as error:
        raise InputError(f"it is no table: {error}.") from None
    return [cell.strip() for cell in cells]


def _separator(lines: Sequence[str], known: Collection[str]) -> str:
    """Of the separators that split most lines alike, choose the one that reveals a header.

    `csv.Sniffer` is misled by titles, by rows cut short, and by decimal commas between blanks.
    DuckDB's `sniff_csv` never tries blanks, which CASP and R use, and one cut row misleads it.
    """
    tokens = [token for line in lines[len(lines) // 2 :] for token in line.split() if "," in token]
    commas_are_decimal = bool(tokens) and all(map(is_number, tokens))
    names_found = {}
    for separator in "\t;| ," if commas_are_decimal else "\t;|, ":
        rows = [_split(line, separator) for line in lines]
        widths = Counter(len(row) for row in rows if len(row) > 1)
        # Tabs that only line columns up are blanks.
        aligns = separator == "\t" and len(widths) > 1 and len({len(x.split()) for x in lines}) == 1
        if widths and 3 * max(widths.values()) >= len(lines) and not aligns:
            wordy = (row for row in rows if len(row) > 1 and not any(map(is_number, row)))
            names_found[separator] = any(squeezed(c) in known for row in wordy for c in row)
    if not names_found:
        raise InputError("it is neither a QA file nor a table with two columns or more.")
    return max(names_found, key=names_found.__getitem__)


def _width(rows: Sequence[Sequence[str]]) -> int:
    widths = Counter(len(row) for row in reversed(rows) if len(row) > 1)
    return max(widths, key=widths.__getitem__, default=0)


def _first_row(rows: Sequence[Sequence[str]], known: Collection[str]) -> tuple[int, bool]:
    """Return where the table starts, below any title, and whether that row is a header."""
    width = _width(rows)

    @functools.cache
    def fitness(index: int) -> tuple[bool, int, int]:
        row = rows[index]
        return (
            abs(len(row) - width) <= 1,
            sum(squeezed(cell) in known for cell in row),
            sum(map(bool, row)),
        )

    wordy = [i for i, row in enumerate(rows) if len(row) > 1 and not any(map(is_number, row))]
    full = [i for i, row in enumerate(rows) if len(row) == width and sum(map(bool, row)) > 1]
    first_data = next((i for i in full if i not in wordy), len(rows))
    named = [i for i in range(len(rows)) if fitness(i)[1] > (i not in wordy) and len(rows[i]) > 1]
    unnamed = [
        i
        for i, row in enumerate(rows[:first_data])
        if len(row) == width and not any(cell.lower() in _MISSING for cell in row[1:])
    ]
    if named or unnamed:
        return max(named or unnamed[::-1], key=fitness), True
    if not full:
        raise InputError("it has no row with a name and a score.")
    return full[0], False


def _parse(body: str, separator: str, width: int) -> pl.DataFrame:
    misshapen = []

    def on_other_width(row: pyarrow.csv.InvalidRow) -> str:
        # One cell is a note or a title, unless it may be a row that was cut or split otherwise.
        cells = list(filter(None, row.text.strip().split(separator)))
        is_note = len(cells) == 1 and not re.search(r"[\s,;][0-9]*\.[0-9]", cells[0])
        if cells and not is_note and not row.text.startswith("#"):
            misshapen.append(row)
            return "error"
        return "skip"

    names = [str(index) for index in range(width)]
    data = body.encode() + b"\n"
    try:
        table = pyarrow.csv.read_csv(
            io.BytesIO(data),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=1 << 24),
            pyarrow.csv.ParseOptions(
                delimiter=separator, newlines_in_values=True, invalid_row_handler=on_other_width
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
            ),
        )
    except pa.ArrowInvalid as error:
        if not misshapen:
            raise InputError(f"it cannot be read as a table: {error}") from None
        row = misshapen[0]
        raise InputError(
            f"the row {row.text[:80]!r} has {row.actual_columns} cells, but the table has {width} "
            "columns. Is it cut short, or does a cell hold the separator or a decimal comma?"
        ) from None
    return pl.DataFrame(table)
