"""The options that several commands share, each declared once for Python and the command line.

To add one, add a field here and use it where its group arrives. Every function and command that
takes the group then has it, with its help.
"""

import functools
import inspect
import textwrap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import Field, dataclass, field, fields
from os import PathLike
from typing import Any, TypeVar

from foldgauge.names import listed

DEFAULT_TIMEOUT = 60.0
_Result = TypeVar("_Result")


def _option(default: object, about: str, **command_line: object) -> Any:
    """Declare an option. The command line may need another `flag` or `type`, a `min` or a `max`."""
    return field(default=default, metadata={"help": about, **command_line})


@dataclass(frozen=True, kw_only=True)
class Reading:
    """How files are read."""

    chain: str | None = _option(None, "The chain to score in models of several.")
    min_identity: float | None = _option(
        None, "Refuse a model less like the target than this. Default: 0.9.", min=0, max=1
    )
    b_factors: str | Sequence[str] | None = _option(
        None,
        "What that column holds where the files do not say: plddt, plddt-0-1, error (in Å) or "
        "none. Repeat it with patterns of file names, as in 'robetta*=error'.",
        type=list[str] | None,
    )
    range: str | None = _option(
        None,
        "The residues of a single chain to judge, as in 5-80,120-200, or all. Default: auto, "
        "those that most models have.",
    )


@dataclass(frozen=True, kw_only=True)
class Scoring:
    """What to score with, and where."""

    methods: Sequence[str] | None = _option(
        None,
        "Method names, separated by commas. Those that they need run too. METHOD[a=1] is a "
        "variant, NAME=METHOD[a=1] names it, and METHOD@2 brings a version back. Default: all.",
        type=str | None,
    )
    repack: bool = _option(
        False, "Also run the single-model methods on repacked side chains, as METHOD+repack."
    )
    no_confidence: bool = _option(
        False, "Let gauge judge the coordinates alone, and ignore the predictors' own confidence."
    )
    plugins: Sequence[object] = _option(
        (),
        "Your own method: FILE.py:FUNCTION, MODULE:FUNCTION or NAME=COMMAND. In Python also a "
        "function, or a mapping of names to any of these.",
        flag="--plugin",
        type=list[str],
    )
    params: Sequence[str] | Mapping[str, object] = _option(
        (),
        "NAME=V1,V2: run your method once for each value, or each combination if repeated. In "
        "Python also a mapping of names to values.",
        flag="--param",
        type=list[str],
    )
    trained_on: Sequence[str] | None = _option(
        None,
        "Your method's training targets, on which it is not judged: names, a split, or a file of "
        "names or FASTA sequences.",
        type=str | None,
    )
    plugin_timeout: float = _option(
        DEFAULT_TIMEOUT, "Seconds that your method may take a model.", min=0.1
    )
    whole_native: bool = _option(
        False, "Judge a complex on all the chains of its native, even those that the target lacks."
    )
    workers: int | None = _option(None, "Cores to use. Default: all.", min=1)
    scheduler: str | None = _option(None, "The address of a dask scheduler.")

    def __post_init__(self) -> None:
        if self.methods is not None:
            object.__setattr__(self, "methods", listed(self.methods))
        object.__setattr__(self, "plugins", plugin_list(self.plugins))
        if self.params is None or isinstance(self.params, str):
            object.__setattr__(self, "params", [self.params] if self.params else [])
        if (given := self.trained_on) is not None:
            entries = listed(str(given) if isinstance(given, PathLike) else given)
            object.__setattr__(self, "trained_on", list(map(str, entries)))


def plugin_list(plugins: object) -> list[object]:
    """Return one plug-in or several as a list. Those of a mapping become (name, plug-in)."""
    if isinstance(plugins, Mapping):
        return list(plugins.items())
    if isinstance(plugins, list | tuple):
        return list(plugins)
    return [] if plugins is None else [plugins]


@dataclass(frozen=True, kw_only=True)
class Choice:
    """Which data to judge methods on. What is kept meets all that is given."""

    targets: Sequence[str] | None = _option(
        None, "Only these targets, separated by commas. T08* is a pattern.", type=str | None
    )
    exclude: Sequence[str] | None = _option(None, "Not these targets.", type=str | None)
    where: str | None = _option(
        None, 'Only what meets a condition in SQL, such as "length < 300 AND best_gdt_ts > 0.4".'
    )
    split: str | None = _option(None, "Only the targets of a set that `foldgauge split` named.")

    def __post_init__(self) -> None:
        for name in ("targets", "exclude"):
            if (given := getattr(self, name)) is not None:
                object.__setattr__(self, name, tuple(listed(given)))


GROUPS = (Reading, Scoring, Choice)


def spread_options(
    function: Callable[..., _Result], annotate: Callable[[Field[Any]], object]
) -> Callable[..., _Result]:
    """Replace each parameter that is a group, such as `scoring: Scoring`, by the group's options.

    Callers pass the options one by one, and `function` gets the group. `annotate` gives each
    option's annotation.
    """
    signature = inspect.signature(function)
    groups, parameters = {}, []
    for name, parameter in signature.parameters.items():
        if parameter.annotation not in GROUPS:
            parameters.append(parameter)
            continue
        groups[name] = parameter.annotation
        parameters += [
            parameter.replace(name=o.name, default=o.default, annotation=annotate(o))
            for o in fields(parameter.annotation)
        ]
    spread = signature.replace(parameters=parameters)

    @functools.wraps(function)
    def gather(*arguments: object, **given: object) -> _Result:
        spread.bind(*arguments, **given)  # Refuses a misspelt option.
        for name, group in groups.items():
            given[name] = group(**{o.name: given.pop(o.name, o.default) for o in fields(group)})
        return function(*arguments, **given)

    gather.__signature__ = spread  # type: ignore[attr-defined]
    gather.__annotations__ = {p.name: p.annotation for p in parameters}
    return gather


def with_shared_options(function: Callable[..., _Result]) -> Callable[..., _Result]:
    """Spread the groups of a public function, and add their options to its docstring."""
    entries = []

    def note(option: Field[Any]) -> object:
        about = textwrap.indent(textwrap.fill(option.metadata["help"], 90), "    ")
        entries.append(f"{option.name}\n{about}")
        return option.type

    public = spread_options(function, note)
    heading = "Other Parameters\n----------------"
    public.__doc__ = "\n".join([inspect.getdoc(function) or "", "", heading, *entries])
    return public
