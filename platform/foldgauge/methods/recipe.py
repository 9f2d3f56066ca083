"""What a method is made of: its parameters and, for a user's method, its source."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from foldgauge.methods.base import Method

Value = bool | int | float | str | None
"""What a parameter can be set to."""

ANY_PARAMETER = "**"
_PLAIN_TYPES = {kind.__name__: kind for kind in (bool, int, float, str)}


@dataclass(frozen=True, kw_only=True)
class Provenance:
    """Where a user's code came from.

    Attributes
    ----------
    sources : mapping
        The text of each file or notebook function, by its path or name.
    is_clean : bool, optional
        Whether `commit` holds these files, and git's tree had no other changes. None outside git.
    """

    sources: Mapping[str, str] = field(default_factory=dict)
    commit: str | None = None
    is_clean: bool | None = None


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """What the variants of a method have in common, and the parameters of one of them.

    Attributes
    ----------
    family, code : str
        The name and the version of the method before any parameter was set.
    kinds : mapping
        The type of each parameter, if it is known. `ANY_PARAMETER` stands for `**keywords`.
    parameters : mapping
        The value of each one that has one, defaults included.
    """

    family: str
    code: str
    kinds: Mapping[str, type | None] = field(default_factory=dict)
    parameters: Mapping[str, Value] = field(default_factory=dict)
    provenance: Provenance = field(default_factory=Provenance)

    def takes(self, parameter: str) -> bool:
        return parameter in self.kinds or ANY_PARAMETER in self.kinds


def parameters_of(score: Callable[..., object]) -> tuple[dict[str, type | None], dict[str, Value]]:
    """Return the types and the defaults of the arguments that follow the model or pool.

    >>> parameters_of(lambda model, power, cutoff=8.0: 0)
    ({'power': None, 'cutoff': <class 'float'>}, {'cutoff': 8.0})
    """
    kinds: dict[str, type | None] = {}
    defaults: dict[str, Value] = {}
    for name, argument in list(inspect.signature(score).parameters.items())[1:]:
        if argument.kind is argument.VAR_KEYWORD:
            kinds[ANY_PARAMETER] = None
        elif argument.kind in (argument.POSITIONAL_OR_KEYWORD, argument.KEYWORD_ONLY):
            default = argument.default
            annotated = getattr(argument.annotation, "__name__", str(argument.annotation))
            kinds[name] = _PLAIN_TYPES.get(annotated) or _PLAIN_TYPES.get(type(default).__name__)
            if default is not argument.empty:
                is_plain = default is None or type(default) in _PLAIN_TYPES.values()
                defaults[name] = default if is_plain else f"{default!s:.60}"
    return kinds, defaults


def recipe_of(method: "Method") -> Recipe:
    """Return a method's recipe. A built-in one's parameters are its function's keywords."""
    if method.recipe is not None:
        return method.recipe
    kinds, defaults = parameters_of(method.score)
    numeric = [name for name in defaults if kinds[name] in (int, float)]
    return Recipe(
        family=method.name,
        code=method.version,
        kinds={name: kinds[name] for name in numeric},
        parameters={name: defaults[name] for name in numeric},
    )


def spelt(value: Value) -> str:
    """Return a value as names and the store show it."""
    return f"{value:.12g}" if isinstance(value, float) else str(value)
