"""Lists of models, each with its own native: a file of two columns, or Python's pairs."""

import csv
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from foldgauge_ingest import limits
from foldgauge_ingest.files.given import Named, Source, source_of
from foldgauge_ingest.files.sources import printable
from foldgauge_schemas.errors import InputError, UsageError

# The words that head each of the two columns, the surest first.
_HEADINGS = (
    ("model", "predict", "decoy", "query", "mobile"),
    ("native", "ref", "experiment", "tru", "target"),
)
_REMEDY = "Give a model and a native on each line, or head two columns model and native."


@dataclass(frozen=True)
class Pair:
    """A model, or a folder or archive of them, and its native. The names are the user's own."""

    model: Source
    native: Source
    model_name: str
    native_name: str


def pairs_of(given: object) -> list[Pair]:
    """Return the pairs in a file, a frame or a list, in order and each once."""
    if isinstance(given, str | os.PathLike):
        pairs = _read_pairs(Path(given).expanduser())
    else:
        natives: dict[object, Source] = {}
        pairs = []
        for number, (model, native) in enumerate(_given_rows(given), 1):
            own = source_of(model, f"model_{number}")
            theirs = source_of(native, f"native_{number}")
            theirs = natives.setdefault(getattr(theirs, "content", theirs), theirs)
            pairs.append(Pair(own, theirs, _name(own), _name(theirs)))
    if not pairs:
        raise InputError(f"There are no pairs. {_REMEDY}")
    return list(dict.fromkeys(pairs))


def _name(source: Source) -> str:
    return source.name if isinstance(source, Named) else printable(str(source))


def _given_rows(given: object) -> list[Sequence[object]]:
    if hasattr(given, "columns") and hasattr(given, "__getitem__"):  # Of polars or pandas.
        names = list(given.columns)
        if chosen := _named_columns(list(map(str, names))):
            return list(zip(*(given[names[at]] for at in chosen), strict=True))
    elif isinstance(given, Iterable):
        rows = list(given.items() if isinstance(given, dict) else given)
        if all(isinstance(row, tuple | list) and len(row) == 2 for row in rows):
            return rows
    raise UsageError(
        "pairs is a file, a list of (model, native), or a frame with the columns model and native."
    )


def _read_pairs(file: Path) -> list[Pair]:
    lines = _lines(file)
    try:
        rows = _cells(lines)
    except csv.Error as error:
        raise InputError(f"{file} is no list of pairs: {error}.") from None
    pairs, header, columns = list[Pair](), list[str](), [0, 1]
    for number, cells in rows.items():
        is_heading = not pairs and not any(
            re.search(r"[./\\]", cell) or (cell and (file.parent / cell).exists()) for cell in cells
        )
        if cells == header or (is_heading and _named_columns(cells)):
            header, columns = cells, _named_columns(cells)
            continue
        if lines[number].startswith("#"):
            continue
        names = [cells[at] for at in columns if at < len(cells) and cells[at]]
        if len(names) < 2 or any(cells[len(header) or 2 :]):
            raise InputError(f"{file}, line {number}: {lines[number][:80]!r} is no pair. {_REMEDY}")
        model, native = (_path(name, file) for name in names)
        pairs.append(Pair(model, native, *map(printable, names)))
    return pairs


def _lines(file: Path) -> dict[int, str]:
    """Return the lines that hold anything, by number."""
    try:
        with file.open(encoding="utf-8-sig", errors="surrogateescape") as stream:
            text = stream.read(limits.MAX_FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"{file}: {error.strerror}.") from None
    if len(text) > limits.MAX_FILE_BYTES:
        raise InputError(f"{file} is past the limit of {limits.MAX_FILE_BYTES >> 20} MiB.")
    if "\0" in text:
        raise InputError(f"{file} is UTF-16, a workbook or binary. Save it as CSV in UTF-8.")
    lines = enumerate((line.strip(" \xa0") for line in text.split("\n")), 1)
    return {n: line for n, line in lines if not re.fullmatch(r'[\s,;"]*|sep=.', line)}


def _cells(lines: dict[int, str]) -> dict[int, list[str]]:
    """Split at what parts the most lines. Blanks come last, as a path may hold them."""

    def split(line: str, separator: str) -> list[str]:
        line = line.replace("\t", " ").strip() if separator == " " else line
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
        return [cell.strip() for cell in cells]

    def parted(separator: str) -> int:
        data = (line for line in lines.values() if not line.startswith("#"))
        return sum(sum(map(bool, split(line, separator))) > 1 for line in data)

    separator = max("\t;, ", key=parted)
    rows = {number: split(line.lstrip("# "), separator) for number, line in lines.items()}
    data = [n for n in rows if not lines[n].startswith("#")]
    if separator == "\t" and all(sum(map(bool, rows[n])) == 2 for n in data):
        rows = {n: list(filter(None, cells)) for n, cells in rows.items()}  # Tabs that line up.
    # A comment may be the header, but not if it is a sentence.
    width = max((len(rows[n]) for n in data), default=0)
    return {n: row for n, row in rows.items() if len(row) == width or lines[n][0] != "#"}


def _named_columns(header: Sequence[str]) -> list[int]:
    """Return the places of the models and of the natives, or nothing if this is no header."""
    names = [name.lower() for name in header]
    places = []
    for words in _HEADINGS:
        found = [
            (not re.search("path|file|pdb|cif", name), rank, len(name), at)
            for at, name in enumerate(names)
            for rank, word in enumerate(words)
            if re.search(rf"(?<![a-z]){word}", name) and at not in places
        ]
        places += [min(found)[-1]] if found else []
    return places if len(places) == 2 else []


def _path(name: str, file: Path) -> Path:
    """Find a relative path beside the list, or else in the working folder."""
    path = Path(name.replace("\\", "/"))
    path = path.expanduser() if path.parts[:1] == ("~",) else path
    found = [place for place in (file.parent / path, path) if place.exists()]
    if found and not found[0].samefile(found[-1]):
        raise InputError(
            f"{file}: {name} is both beside this list and in the working folder. Write its whole "
            f"path, or work in {file.parent}."
        )
    return found[0] if found else path
