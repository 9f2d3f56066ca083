"""Options that several commands share."""

from collections.abc import Callable
from dataclasses import Field, fields
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any, TypeVar

from typer import Option

from foldgauge.names import listed
from foldgauge.options import GROUPS, spread_options

_Result = TypeVar("_Result")
_SHARED = {option.name: option for group in GROUPS for option in fields(group)}


def _shared(name: str) -> Any:
    """Return typer's description of an option that `foldgauge.options` declares."""
    settings = {k: v for k, v in _SHARED[name].metadata.items() if k not in ("flag", "type")}
    return Option(_SHARED[name].metadata.get("flag", "--" + name.replace("_", "-")), **settings)


def with_shared_options(command: Callable[..., _Result]) -> Callable[..., _Result]:
    """Give a command an option for each field of the groups that it takes, such as `Scoring`."""

    def annotate(option: Field[Any]) -> object:
        return Annotated[option.metadata.get("type", option.type), _shared(option.name)]

    return spread_options(command, annotate)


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
Workers = Annotated[int | None, _shared("workers")]
Chain = Annotated[str | None, _shared("chain")]
MinIdentity = Annotated[float | None, _shared("min_identity")]
NoConfidence = Annotated[bool, _shared("no_confidence")]
Plugins = Annotated[list[str] | None, _shared("plugins")]
Tag = Annotated[str | None, Option("--tag", help="A short name for this run.")]
Note = Annotated[str | None, Option("--note", help="A note to keep with this run.")]


def split_names(names: str | None) -> list[str] | None:
    """Split a list that was typed with commas."""
    return None if names is None else listed(names)
