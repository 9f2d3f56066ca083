"""Commands for a reader to copy. They name the store, and every option that is in effect."""

import re
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from typing import Any

from foldgauge.evaluation.study import Focus, Study
from foldgauge_schemas.store import StorePath

_SPELLINGS = {"target_class": "class"}
_SUGGESTION = re.compile(r"`(foldgauge (?!fetch|rank|compare|methods)[^`]+)`")


def option_names(record: Any) -> Iterator[str]:
    """Yield the option, without its dashes, for each field of a class such as `Study`."""
    for field in fields(record):
        if is_dataclass(field.type):
            yield from option_names(field.type)
        elif field.name != "source":
            yield _option(field.name)


def options_of(record: Any) -> dict[str, object]:
    """Return the options that give a study or a focus: those of its fields that are not default."""
    options: dict[str, object] = {}
    for field in fields(record):
        if is_dataclass(value := getattr(record, field.name)):
            options |= options_of(value)
        elif field.name != "source" and value != field.default:
            options[_option(field.name)] = value
    return options


def _option(field: str) -> str:
    return _SPELLINGS.get(field, field.replace("_", "-"))


def command(words: str, options: Mapping[str, object]) -> str:
    """Return a line for the shell. An option that is None is left out.

    >>> command("report wins", {"methods": ("a", "b c"), "shared": True, "store": None})
    "foldgauge report wins --methods 'a,b c' --shared"
    """
    line = ["foldgauge", *words.split()]
    for name, value in options.items():
        if value is not None:
            text = ",".join(map(str, value)) if isinstance(value, tuple) else str(value)
            line += [f"--{name}"] if value is True else [f"--{name}", text]
    return shlex.join(line)


def report_command(name: str, study: Study, focus: Focus, out: str | None = None) -> str:
    """Return the command that prints an analysis, or with `out` writes its files."""
    where = {"store": study.source.path, "out": out}
    return command(f"report {name}", options_of(study) | options_of(focus) | where)


def with_store(advice: str, store: StorePath) -> str:
    """Return advice whose commands, each between backticks, work on `store`."""
    if store is None:
        return advice
    option = f" --store {shlex.quote(str(store))}"
    return _SUGGESTION.sub(lambda found: f"`{found[1].removesuffix(option)}{option}`", advice)
