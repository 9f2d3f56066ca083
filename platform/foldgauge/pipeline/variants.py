"""A method with some of its parameters set, such as `compact[cutoff=8]`, and sweeps of them."""

import itertools
import math
import numbers
import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np

from foldgauge.methods.base import Method
from foldgauge.methods.recipe import ANY_PARAMETER, Value, recipe_of, spelt
from foldgauge.methods.registry import built_in_methods
from foldgauge.names import listed
from foldgauge.pipeline.plugins.local_code import file_digest
from foldgauge.store.staleness import digest
from foldgauge_schemas.errors import UsageError

NAME = r"[A-Za-z][\w.-]*"
MOST_VARIANTS = 1000
_WORDS = {"true": True, "false": False, "none": None}
_EXPECTED = {bool: "true or false", int: "a number", float: "a number"}

Grid = dict[str, list[object]]
"""The values to try of each parameter, whose name may start with `METHOD.`."""


def checked_name(name: str) -> str:
    """Return a name that a user's method or variant may have."""
    if not re.fullmatch(NAME, name) or name.lower() in built_in_methods():
        raise UsageError(f"Your method cannot be called {name!r}. Choose a plain name of its own.")
    return name


def split_values(name: str) -> tuple[str, dict[str, str]]:
    """Return what stands before the brackets, and the values in them.

    >>> split_values("compact[cutoff=8, power=2]")
    ('compact', {'cutoff': '8', 'power': '2'})
    """
    if not (found := re.fullmatch(r"(.+)\[([^\[\]]*)\]", name)):
        return name, {}
    return found[1], dict(_assignment(part, "METHOD[NAME=VALUE]") for part in listed(found[2]))


def read_grid(params: Sequence[str] | Mapping[str, object]) -> Grid:
    """Read the options `NAME=V1,V2`, or a mapping of names to one value or several."""
    pairs: Iterable[tuple[str, object]]
    if isinstance(params, Mapping):
        pairs = params.items()
    else:
        pairs = (_assignment(str(option), "--param NAME=V1,V2") for option in params)
    grid: Grid = {}
    for name, given in pairs:
        several = listed(given) if isinstance(given, str) else given
        values = several if isinstance(several, Iterable) else [several]
        grid.setdefault(name, []).extend(itertools.islice(values, MOST_VARIANTS + 1))
        if not grid[name]:
            raise UsageError(f"The parameter {name} was given no value.")
    return grid


def _assignment(text: str, form: str) -> tuple[str, str]:
    name, equals, value = (part.strip() for part in text.partition("="))
    if not (name and equals and value):
        raise UsageError(f"{text!r} sets no parameter. Write {form}.")
    return name, value


def vary(method: Method, given: Mapping[str, object], name: str = "") -> Method:
    """Return the method with these values. Its name shows them, unless it is given one."""
    recipe, (stem, shown) = recipe_of(method), split_values(method.name)
    values = {parameter: _value(method, parameter, value) for parameter, value in given.items()}
    parameters = {**recipe.parameters, **values}
    in_name = [p for p in dict.fromkeys([*recipe.kinds, *parameters]) if p in shown | values]
    label = ",".join(f"{parameter}={spelt(parameters[parameter])}" for parameter in in_name)
    files = [v for v in parameters.values() if isinstance(v, str) and os.path.isfile(v)]  # noqa: PTH113
    is_as_published = method.origin != "exact" or parameters == recipe.parameters
    return replace(
        method,
        name=checked_name(name) if name else f"{stem}[{label}]",
        title=f"{method.title}, with {label}" if name else method.title,
        origin=method.origin if is_as_published else "re-derived",
        version=f"{recipe.code}+{digest(sorted(parameters.items()), *map(file_digest, files))[:8]}",
        score=partial(method.score, **values),  # type: ignore[arg-type]
        recipe=replace(recipe, parameters=parameters),
    )


def _value(method: Method, parameter: str, given: object) -> Value:
    recipe = recipe_of(method)
    if not recipe.takes(parameter):
        raise UsageError(f"{method.name} has no parameter {parameter}. {_offered([method])}")
    kind, value = recipe.kinds.get(parameter), given
    if isinstance(value, os.PathLike | np.generic):
        value = os.fspath(value) if isinstance(value, os.PathLike) else value.item()
    if isinstance(value, str) and kind is not str:
        value = _parsed(value)
    if isinstance(value, numbers.Real) and not isinstance(value, bool):
        value = _number(value, kind)
    expected = _expected(value, kind, is_built_in=method.origin != "user")
    if expected or not isinstance(value, Value):
        expected = expected or "a number, a word, true, false or none"
        raise UsageError(f"{parameter} of {method.name} must be {expected}, not {given!r:.60}.")
    return value


def _parsed(text: str) -> Value:
    for read in (int, float, lambda word: _WORDS[word.lower()]):
        with suppress(ValueError, KeyError):
            return read(text)
    return text


def _number(value: numbers.Real, kind: type | None) -> Value:
    """Make equal numbers one value: 8 and 8.0, or 0.3 and the 0.1 + 0.2 of a range."""
    if kind is bool and value in (0, 1):
        return bool(value)
    if isinstance(value, int) and kind is not float:
        return value
    rounded = float(spelt(float(value)))
    return int(rounded) if kind is not float and rounded.is_integer() else rounded


def _expected(value: object, kind: type | None, *, is_built_in: bool) -> str:
    """Return what a value should have been, if it will not do."""
    if is_built_in:
        fits = isinstance(value, int | float) and type(value) is kind and 0 < value < math.inf
        return "" if fits else f"a {'whole ' * (kind is int)}number above 0"
    if isinstance(value, str) and re.search(r"[\[\],\n]", value):
        return "free of commas and square brackets"
    is_mistyped = type(value) is not bool if kind is bool else isinstance(value, str | bool)
    return _EXPECTED.get(kind, "") if kind and value is not None and is_mistyped else ""


def sweep(plugins: Sequence[Method], others: Sequence[Method], grid: Grid) -> list[Method]:
    """Return all the methods, each once for every combination of the values that it takes.

    A parameter goes to the `plugins` that have it, or if there is none to the `others` that do.
    """
    axes: dict[str, Grid] = {method.name: {} for method in (*others, *plugins)}
    for key, values in grid.items():
        owner, _, parameter = key.rpartition(".")
        takers = [
            [m for m in group if recipe_of(m).takes(parameter) and _is_meant(m, owner)]
            for group in (plugins, others)
        ]
        if not any(takers):
            raise UsageError(
                f"No method that was named has the parameter {key}. {_offered([*plugins, *others])}"
            )
        for method in takers[0] or takers[1]:
            axes[method.name][parameter] = values
    if sum(math.prod(map(len, own.values())) for own in axes.values() if own) > MOST_VARIANTS:
        raise UsageError(f"A sweep has at most {MOST_VARIANTS:,} variants. Try fewer values.")
    return [
        vary(method, dict(zip(own, values, strict=True))) if own else method
        for method in (*others, *plugins)
        for own in [axes[method.name]]
        for values in itertools.product(*own.values())
    ]


def _is_meant(method: Method, owner: str) -> bool:
    return owner.lower() in ("", split_values(method.name)[0].lower())


def _offered(methods: Sequence[Method]) -> str:
    offers = [f"{m.name} takes {', '.join(k)}" for m in methods if (k := recipe_of(m).kinds)]
    return "; ".join(offers) + "." if offers else "`foldgauge methods` lists the parameters."


def refuse_unset(method: Method) -> None:
    """Refuse a Python function that has a parameter with neither a default nor a value."""
    recipe = recipe_of(method)
    unset = [name for name in recipe.kinds if name not in (*recipe.parameters, ANY_PARAMETER)]
    if unset and "command" not in recipe.provenance.sources:
        raise UsageError(f"{method.name} needs a value for {unset[0]}: --param {unset[0]}=VALUE")


def named_variant(text: str, find: Callable[[str], Method]) -> Method | None:
    """Return the method that `METHOD[a=1]` or `NAME=METHOD[a=1]` means; None for a plain name."""
    named = re.fullmatch(rf"({NAME})=(.+)", text)
    name, rest = named.groups() if named else ("", text)
    stem, values = split_values(rest)
    return vary(find(stem), values, name) if values else None
