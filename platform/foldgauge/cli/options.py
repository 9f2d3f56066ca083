"""Options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Option

from foldgauge.names import listed


class Format(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"


Store = Annotated[
    Path | None,
    Option("--store", help="The store. Default: FOLDGAUGE_STORE, or foldgauge.duckdb."),
]
OutputFormat = Annotated[Format, Option("--format", help="How to print.", case_sensitive=False)]
Dataset = Annotated[str | None, Option("--dataset", help="The name of the set of targets.")]
Methods = Annotated[str | None, Option("--methods", help="Method names, separated by commas.")]
Workers = Annotated[int | None, Option("--workers", min=1, help="Cores to use. Default: all.")]
Scheduler = Annotated[str | None, Option("--scheduler", help="The address of a dask scheduler.")]
Chain = Annotated[str | None, Option("--chain", help="The chain to score in models of several.")]
MinIdentity = Annotated[
    float | None,
    Option("--min-identity", min=0, max=1, help="Refuse a model less like the target than this."),
]
Plugins = Annotated[
    list[str] | None,
    Option("--plugin", help="Your own method: FILE.py:FUNCTION, MODULE:FUNCTION or NAME=COMMAND."),
]
Timeout = Annotated[
    float, Option("--plugin-timeout", min=0.1, help="Seconds that your method may take a model.")
]
Repack = Annotated[
    bool, Option("--repack", help="Also run the single-model methods on repacked side chains.")
]
Tag = Annotated[str | None, Option("--tag", help="A short name for this run.")]
Note = Annotated[str | None, Option("--note", help="A note to keep with this run.")]


def split_names(names: str | None) -> list[str] | None:
    """Split a list that was typed with commas."""
    return None if names is None else listed(names)
