"""Functions that are handed over in Python, such as those of a notebook's cells."""

import dis
import hashlib
import inspect
import io
import sys
import textwrap
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle

from foldgauge.pipeline.plugins.child import Code, cached
from foldgauge.pipeline.plugins.local_code import imports_of, is_local, nested_code
from foldgauge_schemas.errors import UsageError

_CACHED = type(cache(len))
_OF_A_CLASS = (FunctionType, staticmethod, classmethod, property)


@dataclass(frozen=True)
class Packed:
    """A function with all that it refers to.

    Attributes
    ----------
    digest : str
        It is the same in another process, or after a cell is run again, unless something changed.
    sources : dict
        The text of each function that it is made of, by name.
    files : list
        The files that they are defined in, which a cell is not.
    """

    code: Code
    digest: str
    sources: dict[str, str]
    files: list[str]


def pack(plugin: object) -> Packed:
    """Pack a function or a method. Its own module travels by value; others are imported."""
    function = getattr(plugin, "score", plugin)
    function = function.func if isinstance(function, partial) else function
    home = sys.modules.get(getattr(function, "__module__", None) or "__main__")
    homes = {"__main__"}
    packer, describer = _Packer(homes), _Describer(homes)
    with ExitStack() as stack:
        if home and is_local(getattr(home, "__file__", None) or "."):
            homes.add(home.__name__)
            if home.__name__ not in cloudpickle.list_registry_pickle_by_value():
                cloudpickle.register_pickle_by_value(home)
                stack.callback(cloudpickle.unregister_pickle_by_value, home)
        try:
            packer.dump(plugin)
            describer.dump(plugin)
        except Exception as error:  # Each type refuses in its own way.
            raise UsageError(
                f"{getattr(function, '__name__', 'The plugin')} cannot be sent to a process of its "
                f"own: {error}. Make that object inside the function, or give FILE.py:FUNCTION."
            ) from None
    folders = [str(Path(folder).absolute()) for folder in sys.path]
    code = Code(
        pickled=packer.output.getvalue(), folders=folders, imports=sorted(describer.imports)
    )
    digest = hashlib.sha256(describer.output.getvalue()).hexdigest()
    return Packed(code, digest, describer.sources, sorted(describer.files))


class _Packer(cloudpickle.Pickler):  # type: ignore[misc]
    """Also sends a function under `functools.cache` by value, if it is defined in `homes`."""

    def __init__(self, homes: set[str]) -> None:
        self.output, self.homes = io.BytesIO(), homes
        super().__init__(self.output)

    def reducer_override(self, value: Any) -> object:
        if isinstance(value, _CACHED) and value.__module__ in self.homes:
            return cached, (value.__wrapped__, value.cache_parameters())
        return super().reducer_override(value)


class _Describer(_Packer):
    """Pickles without what differs by chance: file names, line numbers, and the order of sets."""

    def __init__(self, homes: set[str]) -> None:
        super().__init__(homes)
        self.imports: set[str] = set()
        self.files: set[str] = set()
        self.sources: dict[str, str] = {}
        self._seen: set[object] = set()

    def persistent_id(self, value: Any) -> object:
        if isinstance(value, str):
            return value.encode(errors="replace")  # Equal strings may or may not be one object.
        if isinstance(value, set | frozenset):
            return sorted(value, key=repr)
        if isinstance(value, CodeType):
            return [value.co_code, [*value.co_consts], [*value.co_names], [*value.co_varnames]]
        if isinstance(value, ModuleType):
            self.imports.add(value.__name__)
            return [value.__name__]
        if isinstance(value, FunctionType | type):
            return self._definition(value)
        if type(value).__module__.startswith("numba.") and hasattr(value, "py_func"):
            return [value.py_func]  # Its own pickle holds a random number.
        return None

    def _definition(self, value: Any) -> list[object]:
        is_class, name = isinstance(value, type), value.__qualname__
        is_imported = value.__module__ in sys.modules and value.__module__ not in self.homes
        if is_imported:
            self.imports.add(value.__module__)
        if value in self._seen or (is_imported and (is_class or "<" not in name)):
            return [value.__module__, name]
        self._seen.add(value)
        if is_class:
            members = [
                [key, member]
                for key, member in sorted(vars(value).items())
                if isinstance(member, _OF_A_CLASS) or not key.startswith(("__", "_abc"))
            ]
            return [name, members, [*value.__bases__]]
        code = value.__code__
        self.imports.update(imports_of(code, value.__globals__.get("__package__")))
        if is_local(code.co_filename):
            with suppress(OSError):  # Python's plain prompt keeps no source.
                text = textwrap.dedent(inspect.getsource(code))
                self.sources[name] = text + self.sources.get(name, "")
            if Path(code.co_filename).is_file():
                self.files.add(code.co_filename)
        used = {name for block in nested_code(code) for name in _global_names(block)}
        known = [[key, value.__globals__[key]] for key in sorted(used & value.__globals__.keys())]
        cells = [cell.cell_contents for cell in value.__closure__ or ()]
        return [code, value.__defaults__, value.__kwdefaults__, cells, known]


def _global_names(code: CodeType) -> set[str]:
    steps = dis.get_instructions(code)
    return {step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")}
