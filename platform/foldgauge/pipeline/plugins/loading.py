"""From an entry point or a `--plugin` option to a method."""

import hashlib
import logging
import re
import shlex
import shutil
from collections.abc import Sequence
from contextlib import suppress
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

from foldgauge.methods.base import CannotScore, Method, PoolMethod, SingleMethod
from foldgauge.methods.registry import built_in_methods
from foldgauge.pipeline.plugins.child import Code
from foldgauge.pipeline.plugins.commands import Command
from foldgauge.pipeline.plugins.isolation import Isolated, TimeLimit
from foldgauge_schemas.errors import UsageError

ENTRY_POINT_GROUP = "foldgauge.methods"
_NAME = r"[A-Za-z][\w.-]*"


def load_plugins(specifications: Sequence[str], timeout: float) -> dict[str, Method]:
    """Return the methods for `FILE.py:FUNCTION`, `MODULE:FUNCTION` or `NAME=COMMAND`."""
    methods: dict[str, Method] = {}
    for specification in specifications:
        method = _load(specification, timeout)
        if methods.setdefault(method.name, method) is not method:
            raise UsageError(f"Two plugins are called {method.name}. Rename one.")
    return methods


def installed_plugins(timeout: float) -> dict[str, Method]:
    """Return the methods that installed packages offer. A broken one is reported and left out."""
    methods = {}
    for point in entry_points(group=ENTRY_POINT_GROUP):
        try:
            code = Code(point.module, point.attr or "METHOD")
            release = point.dist.version if point.dist else ""
            methods[point.name] = _python_method(code, timeout, point.name, release)
        except UsageError as error:
            logging.getLogger("foldgauge").warning("Not run: %s", error)
    return methods


def _load(specification: str, timeout: float) -> Method:
    if command := re.fullmatch(rf"({_NAME})=(.+)", specification, re.S):
        return _command_method(command[1], command[2], timeout)
    function = re.fullmatch(r"(.+):(\w+)", specification)
    place, attribute = function.groups() if function else (specification, "METHOD")
    if not place.endswith(".py"):
        return _python_method(Code(place, attribute), timeout)
    if not (file := Path(place).expanduser().absolute()).is_file():
        raise UsageError(f"There is no plugin file {place}.")
    return _python_method(Code(str(file), attribute, file.read_bytes()), timeout)


def _checked_name(name: str) -> str:
    if not re.fullmatch(_NAME, name) or name.lower() in built_in_methods():
        raise UsageError(f"A plugin cannot be called {name!r}. Choose a plain name of its own.")
    return name


def _python_method(code: Code, timeout: float, name: str = "", release: str = "") -> Method:
    score = Isolated(code, TimeLimit(timeout))
    try:
        declared, source = score.declared()
    except CannotScore as cause:
        raise UsageError(
            f"Plugin {code.module}:{code.attribute} cannot be loaded: {cause}"
        ) from None
    digest = hashlib.sha256(source + release.encode()).hexdigest()[:12]
    declared |= {
        "name": _checked_name(name or declared["name"]),
        "version": f"{declared['version']}+{digest}",
        "score": score,
    }
    return PoolMethod(**declared) if "needs" in declared else SingleMethod(**declared)


def _command_method(name: str, line: str, timeout: float) -> Method:
    try:
        words = shlex.split(line)
    except ValueError as error:
        raise UsageError(f"The command of plugin {name} cannot be read: {error}.") from None
    if not words:
        raise UsageError(f"Plugin {name} has no command.")
    # Editing the program, or a script that it is given, makes its scores stale.
    digest = hashlib.sha256(line.encode())
    for word in [shutil.which(words[0]) or words[0], *words[1:]]:
        with suppress(OSError), Path(word).open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    whole_pool = "{models}" in line
    if not whole_pool and "{model}" not in line:
        words.append("{model}")
    command = Command(tuple(words), TimeLimit(timeout))
    declared: dict[str, Any] = {
        "name": _checked_name(name),
        "title": f"The command {Path(words[0]).name}",
        "origin": "own",
        "version": digest.hexdigest()[:12],
    }
    if whole_pool:
        return PoolMethod(**declared, score=command.score_pool, needs_pairs=False)
    return SingleMethod(**declared, score=command.score_model)
