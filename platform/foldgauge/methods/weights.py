"""Which shipped weights a module can use. Stored scores go stale when those files change.

They are found by following the module's imports, so that no method can forget to declare one.
A file counts if its name is given to `load_weights`, or is the value of a constant.
"""

import functools
import re
from pathlib import Path

from foldgauge.fitted import shipped_weights

_ROOT = Path(__file__).parents[2]
_IMPORT = re.compile(r"^ *from (foldgauge\.[\w.]+) import (\([^)]*\)|.*)", re.M)
_NAMED_FILE = re.compile(r'(?:load_weights\(\s*|^[A-Z_]+ = )"(\w+)"', re.M)
# It imports only to name types, and would make every method seem to use the sequence's weights.
_NOT_FOLLOWED = "foldgauge.methods.base"


@functools.cache
def weights_of(module: str) -> tuple[str, ...]:
    """Return the names of the files that `module`, or anything that it imports, can load."""
    reached, waiting, names = {module, _NOT_FOLLOWED}, [module], set[str]()
    while waiting:
        imported, named = _read_module(waiting.pop())
        waiting += imported - reached
        reached |= imported
        names |= named
    return tuple(sorted(names & shipped_weights()))


@functools.cache
def _read_module(module: str) -> tuple[set[str], set[str]]:
    """Return what may be modules that a module imports, and what may be files that it names."""
    path = _ROOT.joinpath(*module.split("."))
    file = path / "__init__.py" if path.is_dir() else path.with_suffix(".py")
    source = file.read_text(encoding="utf-8") if file.exists() else ""
    imported = {
        name
        for parent, members in _IMPORT.findall(source)
        for name in (parent, *(f"{parent}.{m}" for m in re.findall(r"\b[a-z]\w*", members)))
    }
    return imported, set(_NAMED_FILE.findall(source))
