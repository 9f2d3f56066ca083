"""Every score file under some paths. Content decides what a file is, not its name."""

import functools
import hashlib
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from foldgauge_ingest.files.sources import Entry, printable, walk
from foldgauge_ingest.scores import casp_tables, frames, names, programs
from foldgauge_ingest.scores.columns import squeezed
from foldgauge_ingest.scores.grids import Grid, read_grid
from foldgauge_ingest.scores.qa_files import is_qa_file, read_qa_file
from foldgauge_ingest.scores.records import Content, ReadOptions
from foldgauge_ingest.scores.score_tables import read_score_table
from foldgauge_schemas.errors import InputError
from foldgauge_schemas.records import Rejection


@dataclass(frozen=True, eq=False)
class ScoreFile:
    """A file that was read. `parts` are those of its path, through any archive.

    `argument` is the path that the user gave; a frame has none.
    """

    path: str
    parts: Sequence[str]
    content: Content
    argument: Path | None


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
                for place, inner, read in _tables(entry, parts, options):
                    try:
                        files[place] = ScoreFile(place, inner, read(), path)
                    except InputError as error:
                        rejected[place] = str(error)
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


def read_score_frame(frame: pl.DataFrame, options: ReadOptions) -> ScoreFile:
    """Read a frame as a file called `frame`. Frames that differ count as different files."""
    parts = ("python", "frame")
    try:
        grid = frames.frame_grid(frame.lazy())
        content = _grid_content(grid, parts, options)
    except InputError as error:
        raise InputError(f"The frame cannot be imported: {error}") from None
    digest = hashlib.sha256(content.rows.hash_rows().to_numpy().tobytes()).hexdigest()[:8]
    return ScoreFile(f"frame {digest}", parts, content, None)


def _tables(
    entry: Entry, parts: Sequence[str], options: ReadOptions
) -> Iterator[tuple[str, Sequence[str], Callable[[], Content]]]:
    """Yield a file's path, parts and reader. A workbook of several sheets is a folder of them."""
    data = entry.read()
    if not data.startswith(frames.WORKBOOK_STARTS):
        yield entry.path, parts, functools.partial(read_score_file, data, parts, options)
        return
    grids = frames.workbook_grids(data, _known_names(options))
    for sheet, grid in grids.items():
        inner = (*parts, sheet) if len(grids) > 1 else parts
        path = "/".join((entry.path, *inner[len(parts) :]))
        yield path, inner, functools.partial(_grid_content, grid, inner, options)


def _known_names(options: ReadOptions) -> frozenset[str]:
    return casp_tables.HEADER_NAMES.union(programs.ALIGNER_COLUMNS, map(squeezed, options.columns))


def _content(data: bytes, parts: Sequence[str], options: ReadOptions) -> Content:
    if data.startswith(b"PAR1"):
        return _grid_content(frames.parquet_grid(data), parts, options)
    text = io.TextIOWrapper(io.BytesIO(data), "utf-8-sig", "replace").read().replace("\xa0", " ")
    if not text or text.isspace():
        raise InputError("it is empty.")
    if text[:400].count("\0") > len(text[:400]) / 4:
        raise InputError("it is UTF-16 or binary. Save it as UTF-8 text.")
    if re.match(r"\s*<", text):
        return _grid_content(casp_tables.page_grid(text), parts, options)
    if is_qa_file(text):
        return read_qa_file(text, parts, options)
    if groups := casp_tables.read_group_list(text):
        return groups
    grid = (
        casp_tables.lga_summary_grid(text)
        or programs.modeller_grid(text)
        or read_grid(programs.joined_blocks(text), _known_names(options))
    )
    return _grid_content(grid, parts, options)


def _grid_content(grid: Grid, parts: Sequence[str], options: ReadOptions) -> Content:
    grid, options = programs.as_aligner_table(grid, options)
    has_models = "model" in options.columns.values()
    other = None if has_models else casp_tables.read_casp_table(grid)
    if other is not None and other.rows.is_empty():
        raise InputError(f"it looks like a table of {other.kind}, but has none.")
    return other or read_score_table(grid, parts, options)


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
