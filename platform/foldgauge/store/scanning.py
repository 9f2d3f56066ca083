"""The store's cache of what files hold, so that only new and changed ones are read."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from foldgauge.store.coordinates import save_chains
from foldgauge.store.staleness import READER_VERSION
from foldgauge_ingest.confidence.statements import parse_statements, statements_text
from foldgauge_ingest.files.sources import Entry, printable
from foldgauge_ingest.structures.chains import FileChains
from foldgauge_ingest.targets.catalogue import Item, read_items
from foldgauge_ingest.targets.crowding import with_entries
from foldgauge_ingest.targets.reader import files_to_read
from foldgauge_schemas.store import fetch_frame
from foldgauge_schemas.writing import StoreWriter

_BATCH = 1000
_ITEM_COLUMNS = pl.Schema(
    [("members", pl.List(pl.String)), ("frame", pl.Int32())]
    + [(name, pl.String()) for name in ("structure", "text", "problem")]
    + [("spoils_archive", pl.Boolean()), ("atoms_key", pl.String()), ("statements", pl.String())]
)
_COLUMNS = pl.Schema({"source": pl.String(), "signature": pl.String(), **_ITEM_COLUMNS})


def scan(
    writer: StoreWriter, path: Path, settle_seconds: float, advance: Callable[[], None]
) -> tuple[list[Item], list[str]]:
    """Return the items under `path`, and the stored structures that are now parsed otherwise.

    Only the files that changed since the last scan are read. One that changed in the last
    `settle_seconds` may still be growing, and is left out.
    """
    known = defaultdict(list)
    columns = ", ".join(_COLUMNS)
    query = f"SELECT {columns} FROM source_files WHERE starts_with(source, ?) ORDER BY rowid"
    home = path if path.is_dir() else path.parent
    folder = printable((home.parent if home.name.lower() == "models" else home).as_posix())
    for source, signature, *row in fetch_frame(writer.connection, query, folder).rows():
        known[source, signature].append(row)
    chains: dict[str, FileChains] = {}
    saved: set[str] = set()
    revised: list[str] = []

    def save_batch() -> None:
        if new := {key: found for key, found in chains.items() if key not in saved}:
            revised.extend(save_chains(writer, new))
        saved.update(chains)
        chains.clear()

    def in_batches(entries: Iterator[Entry]) -> Iterator[Entry]:
        for entry in entries:
            yield entry
            advance()
            if len(chains) >= _BATCH:
                save_batch()

    items, new_rows = [], []
    for _, file, parts, entries in with_entries(files_to_read([path])):
        source, shown = printable(file.as_posix()), tuple(map(printable, parts))
        signature, changed_at = _signature(file)
        if (
            f"{file.name}.".startswith(f"{writer.path.name}.")
            and file.resolve().parent == writer.path.parent
        ):
            continue  # The store, its draft and its lock.
        if (unread := Item(source, shown)).role == "side":
            items.append(unread)
        elif (source, signature) in known:
            items += [_item(source, shown, row) for row in known[source, signature]]
        elif not 0 <= time.time() - changed_at < settle_seconds:
            read = read_items(in_batches(entries), chains)
            if _signature(file)[0] == signature:
                items += read
                new_rows += [(source, signature, *_row(item, len(parts))) for item in read]
    save_batch()
    writer.replace("source_files", pl.DataFrame(new_rows, _COLUMNS, orient="row"), ["source"])
    return items, revised


def _row(item: Item, depth: int) -> tuple[object, ...]:
    """Return an item's `_ITEM_COLUMNS`. The first `depth` of its parts lead to the file on disk."""
    plain = item.model_number, item.structure, item.text, item.problem, item.spoils_archive
    return list(item.parts[depth:]), *plain, item.atoms_key, statements_text(item.statements)


def _item(source: str, parts: tuple[str, ...], row: Sequence[Any]) -> Item:
    members, *plain, statements = row
    item = Item("/".join((source, *members)), (*parts, *members), *plain)
    return replace(item, statements=parse_statements(statements)) if statements else item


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
