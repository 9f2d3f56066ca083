"""Reading what is new under a path into the store's coordinates."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import asdict
from pathlib import Path

import polars as pl

from foldgauge.store.coordinates import coordinate_rows
from foldgauge_ingest.files.sources import Entry, entries_of, files_under, printable
from foldgauge_ingest.structures.chains import FileChains
from foldgauge_ingest.targets.catalogue import Item, read_items
from foldgauge_schemas.store import fetch_frame
from foldgauge_schemas.writing import StoreWriter

READER_VERSION = 1  # Raise it when files must be read again.
_BATCH = 1000
_SOURCE_COLUMNS = pl.Schema(
    [(name, pl.String()) for name in ("source", "signature", "structure", "text", "problem")]
    + [("members", pl.List(pl.String)), ("frame", pl.Int32()), ("spoils_archive", pl.Boolean())]
)


def scan(
    writer: StoreWriter, path: Path, settle_seconds: float, advance: Callable[[], None]
) -> list[Item]:
    """Return the items under `path`, reading only the files that changed since the last scan.

    A file that changed in the last `settle_seconds` may still be growing, and is left out.
    """
    known = defaultdict(list)
    query = "FROM source_files WHERE starts_with(source, ?) ORDER BY rowid"
    for source, signature, *row in fetch_frame(
        writer.connection, query, printable(str(path))
    ).rows():
        known[source, signature].append(row)
    stored = set(fetch_frame(writer.connection, "SELECT structure FROM coordinates")["structure"])
    frames: dict[str, FileChains] = {}

    def save_frames() -> None:
        if new := {key: frame for key, frame in frames.items() if key not in stored}:
            writer.append("coordinates", coordinate_rows(new))
        stored.update(frames)
        frames.clear()

    def entries(file: Path, parts: tuple[str, ...]) -> Iterator[Entry]:
        for entry in entries_of(file, parts):
            yield entry
            advance()
            if len(frames) >= _BATCH:
                save_frames()

    items, new_rows = [], []
    for file, parts in files_under(path):
        source, shown = printable(str(file)), tuple(map(printable, parts))
        signature, changed_at = _signature(file)
        if (
            f"{file.name}.".startswith(f"{writer.path.name}.")
            and file.resolve().parent == writer.path.parent
        ):
            continue  # The store, its draft and its lock.
        if Item(source, shown).role == "side":
            items.append(Item(source, shown))
        elif (source, signature) in known:
            for members, *found in known[source, signature]:
                items.append(Item("/".join((source, *members)), (*shown, *members), *found))
        elif not 0 <= time.time() - changed_at < settle_seconds:
            read = read_items(entries(file, parts), frames)
            if _signature(file)[0] == signature:
                items += read
                new_rows += [
                    {**asdict(item), "source": source, "signature": signature}
                    | {"members": list(item.parts[len(parts) :])}
                    for item in read
                ]
    save_frames()
    writer.replace("source_files", pl.from_dicts(new_rows, schema=_SOURCE_COLUMNS), ["source"])
    return items


def _signature(file: Path) -> tuple[str, float]:
    """Return what changes whenever the file does, and when it last did."""
    try:
        status = file.stat()
    except OSError:
        return "unreadable", 0
    return (
        f"{READER_VERSION} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}",
        status.st_ctime,
    )
