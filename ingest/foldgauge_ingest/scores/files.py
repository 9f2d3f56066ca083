"""Every score file under some paths. Content decides what a file is, not its name."""

import io
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from foldgauge_ingest.files.sources import printable, walk
from foldgauge_ingest.scores import casp_tables, names
from foldgauge_ingest.scores.columns import squeezed
from foldgauge_ingest.scores.grids import Grid, check_size, read_grid
from foldgauge_ingest.scores.qa_files import is_qa_file, read_qa_file
from foldgauge_ingest.scores.records import Content, ReadOptions
from foldgauge_ingest.scores.score_tables import read_score_table
from foldgauge_schemas.errors import InputError
from foldgauge_schemas.records import Rejection

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


@dataclass(frozen=True, eq=False)
class ScoreFile:
    """A file that was read. `parts` are those of its path, through any archive."""

    path: str
    parts: Sequence[str]
    content: Content
    argument: Path


def read_score_files(
    paths: Iterable[Path], options: ReadOptions
) -> tuple[list[ScoreFile], list[Rejection]]:
    """Read files, folders and archives. One bad file does not stop the others."""
    files: dict[str, ScoreFile] = {}
    rejected = {}
    for path in paths:
        if not path.exists():
            rejected[str(path)] = "there is no such file or folder."
            continue
        for entry in walk(path):
            parts = (printable(path.parent.name), *entry.parts)
            try:
                content = read_score_file(entry.read(), parts, options)
                files[entry.path] = ScoreFile(entry.path, parts, content, path)
            except InputError as error:
                rejected[entry.path] = str(error)
            if entry.spoils_archive:
                files = {k: file for k, file in files.items() if not k.startswith(entry.path + "/")}
    in_order = [files[name] for name in sorted(files)]
    return _named_like_siblings(in_order), [Rejection(*item) for item in sorted(rejected.items())]


def read_score_file(data: bytes, parts: Sequence[str], options: ReadOptions) -> Content:
    """Return what one file holds, or raise InputError with the cause."""
    content = _content(data, parts, options)
    if content.kind == "values" and not data.isascii():
        for column in content.rows["target", "model", "name"]:
            if len(garbled := column.filter(column.str.contains("\ufffd", literal=True))):
                raise InputError(f"the name {garbled[0]!r} is not UTF-8. Save it as UTF-8 text.")
    return content


def _content(data: bytes, parts: Sequence[str], options: ReadOptions) -> Content:
    if data.startswith(_WORKBOOKS):
        raise InputError("it is a workbook or another document. Save the sheet as CSV.")
    if data.startswith(b"PAR1"):
        grid = _parquet_grid(data)
    else:
        text = data.decode("utf-8-sig", "replace").replace("\xa0", " ")
        if "\r" in text:
            text = text.replace("\r\n", "\n").replace("\r", "\n")
        if not text or text.isspace():
            raise InputError("it is empty.")
        if text[:400].count("\0") > len(text[:400]) / 4:
            raise InputError("it is UTF-16 or binary. Save it as UTF-8 text.")
        if re.match(r"\s*<", text):
            grid = casp_tables.page_grid(text)
        elif is_qa_file(text):
            return read_qa_file(text, parts, options)
        elif groups := casp_tables.read_group_list(text):
            return groups
        else:
            known = casp_tables.HEADER_NAMES | set(map(squeezed, options.columns))
            grid = casp_tables.lga_summary_grid(text) or read_grid(text, known)
    has_models = "model" in options.columns.values()
    other = None if has_models else casp_tables.read_casp_table(grid)
    if other is not None and other.rows.is_empty():
        raise InputError(f"it looks like a table of {other.kind}, but has none.")
    return other or read_score_table(grid, parts, options)


def _parquet_grid(data: bytes) -> Grid:
    try:
        table = pl.scan_parquet(io.BytesIO(data))
        check_size(table.select(pl.len()).collect().item(), len(table.collect_schema()))
        kinds = pl.selectors
        frame = table.select(
            kinds.numeric() | kinds.string(include_categorical=True) | kinds.enum()
        ).collect()
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise InputError(f"it is a damaged Parquet file: {error}") from None
    # pandas saves an index with no name under this one.
    header = [name.replace("__index_level_0__", "") for name in frame.columns]
    return Grid(header, [c if c.dtype.is_numeric() else c.cast(pl.String) for c in frame])


def _named_like_siblings(files: list[ScoreFile]) -> list[ScoreFile]:
    """A QA file that lost its header belongs with those of its folder that are named alike."""

    def family(file: ScoreFile) -> tuple[str, str]:
        return file.path.removesuffix(file.parts[-1]), names.without_target(file.parts[-1])

    def series(file: ScoreFile) -> set[tuple[str, ...]]:
        rows = file.content.rows
        return set(zip(*(rows[key].to_list() for key in ("role", "name", "pool")), strict=True))

    scored = [file for file in files if file.content.kind == "values"]
    nameless = {
        file
        for file in scored
        if file.content.rows["name"][0] == (label := names.file_label(file.parts))
        and series(file) == {("predicted", label, "")}
    }
    stated: dict[tuple[str, str], set[tuple[str, ...]]] = {family(file): set() for file in nameless}
    for file in scored:
        if file not in nameless and family(file) in stated:
            stated[family(file)] |= series(file)

    def renamed(file: ScoreFile) -> ScoreFile:
        if file not in nameless or len(stated[family(file)]) != 1:
            return file
        ((role, name, pool),) = stated[family(file)]
        if role != "predicted":
            return file
        rows = file.content.rows.with_columns(name=pl.lit(name), pool=pl.lit(pool))
        notes = [*file.content.notes, f"No header: read as {name}, like the files beside it."]
        return replace(file, content=replace(file.content, rows=rows, notes=notes))

    return [renamed(file) for file in files]
