"""The tables, QA files and results that `fetch` leaves in a round's folder, read by `ingest`."""

import logging
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import filterfalse
from pathlib import Path

import polars as pl

from foldgauge.store.imports.linking import link_imports
from foldgauge.store.imports.staging import rows_by_table, stage
from foldgauge.store.runs import Run
from foldgauge.store.staleness import READER_VERSION
from foldgauge_ingest.download import site
from foldgauge_ingest.files.sources import file_on_disk, printable
from foldgauge_ingest.scores.files import read_score_files
from foldgauge_ingest.scores.records import ReadOptions
from foldgauge_ingest.targets.catalogue import Item
from foldgauge_ingest.targets.target_files import Layout
from foldgauge_schemas.records import Rejection

log = logging.getLogger("foldgauge")


def round_files(path: Path, *, only_tables: bool = False) -> Iterator[tuple[str, Path]]:
    """Yield each such file, with its round, of `path` and of the rounds that it holds."""
    path = path.expanduser().resolve()
    for folder in (path, *sorted(path.glob("[Cc][Aa][Ss][Pp]*/"))):
        if match := re.fullmatch(r"casp([0-9]+)", folder.name, re.I):
            tables = site.Folder(site.TABLES_FOLDER, "tables", r"[^.].*\.(csv|html|txt)", ())
            scores = () if only_tables else site.score_folders(int(match[1])).values()
            for part in (tables, *scores):
                for file in sorted((folder / part.path).glob("*")):
                    if re.fullmatch(part.wanted, file.name) and file.is_file():
                        yield folder.name.upper(), file


def without_round_files(layout: Layout, path: Path) -> Layout:
    """Return a layout that does not count those files as passed over."""
    imported = {file.resolve() for _, file in round_files(path)}

    def is_imported(item: Item) -> bool:
        return bool(imported and (file := file_on_disk(item.path)) and file.resolve() in imported)

    left = {why: list(filterfalse(is_imported, own)) for why, own in layout.passed_over.items()}
    return replace(layout, passed_over={why: items for why, items in left.items() if items})


def import_round_files(
    run: Run, path: Path, dataset: str | None, *, only_tables: bool = False
) -> list[Rejection]:
    """Import those that are new or changed, each into its round's dataset or into `dataset`.

    `only_tables` leaves out the QA files and results. Return the files that could not be read.
    """
    known = set(run.query("FROM imported_sources").rows())
    pending: dict[tuple[str, Path], list[tuple[Path, str]]] = {}
    for casp_round, file in round_files(path, only_tables=only_tables):
        name, status = dataset or casp_round, file.stat()
        signature = f"{READER_VERSION} {status.st_size} {status.st_mtime_ns}"
        if (name, printable(str(file)), signature) not in known:
            pending.setdefault((name, file.parent), []).append((file, signature))
    changed: set[str] = set()
    unreadable = []
    for (name, folder), batch in pending.items():
        files, rejected = read_score_files([file for file, _ in batch], ReadOptions())
        unreadable += rejected
        log.info("Imported %d table(s) and QA file(s) from %s", len(files), folder)
        changed |= stage(run, rows_by_table(dict.fromkeys(files, name), overrule=True))
        rows = [(name, printable(str(file)), signature) for file, signature in batch]
        sources = pl.DataFrame(rows, ["dataset", "path", "signature"], orient="row")
        run.writer.replace("imported_sources", sources, ["dataset", "path"])
    link_imports(run, changed)
    return unreadable
