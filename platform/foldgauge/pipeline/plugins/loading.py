"""From an entry point, a `--plugin` option or a Python function to a method."""

import importlib.util
import logging
import os
import re
import shlex
import shutil
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any, get_args

from foldgauge.methods.base import CannotScore, Method, PoolMethod, SingleMethod
from foldgauge.methods.recipe import Provenance, Recipe, Value
from foldgauge.methods.weights import weights_of
from foldgauge.names import listed
from foldgauge.pipeline.plugins.child import FILE_MODULE, Code
from foldgauge.pipeline.plugins.commands import Command
from foldgauge.pipeline.plugins.functions import Packed, pack
from foldgauge.pipeline.plugins.git import git_state
from foldgauge.pipeline.plugins.isolation import Isolated, TimeLimit
from foldgauge.pipeline.plugins.local_code import Source, file_digest, is_local
from foldgauge.pipeline.variants import NAME, checked_name, split_values, vary
from foldgauge.store.staleness import digest
from foldgauge_schemas.errors import UsageError

ENTRY_POINT_GROUP = "foldgauge.methods"
_FUNCTION = re.compile(r"(?:\S+\.py|[A-Za-z_][\w.]*):[A-Za-z_]\w*(?:\[.*\])?")
_WITH_WEIGHTS = re.compile(r"foldgauge\.(?!methods\.base\b)(methods\.|geometry|selection)")
_PREDICTION = "foldgauge.methods.features.sequence.prediction"
_LARGEST_SCRIPT = 2**20


def load_plugins(plugins: Sequence[object], timeout: float) -> dict[str, Method]:
    """Return the methods for what `Scoring.plugins` holds. A pair is a name and a plug-in."""
    methods: dict[str, Method] = {}
    for plugin in plugins:
        name, what = plugin if isinstance(plugin, tuple) and len(plugin) == 2 else ("", plugin)
        if isinstance(what, str | os.PathLike):
            method = _from_text(os.fspath(what), str(name), timeout)
        else:
            method = _from_object(what, str(name), timeout)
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
            method = _python_method(code, point.value, timeout, release=release)
            methods[point.name] = _as_variant(method, {}, point.name)
        except UsageError as error:
            logging.getLogger("foldgauge").warning("Not run: %s", error)
    return methods


def _from_text(text: str, name: str, timeout: float) -> Method:
    if named := re.fullmatch(rf"({NAME})=(.+)", text, re.S):
        name, text = name or named[1], named[2]
    if name and not _FUNCTION.fullmatch(text) and (named or not text.endswith(".py")):
        return _command_method(name, text, timeout)
    text, values = split_values(text)
    function = re.fullmatch(r"(.+):(\w+)", text)
    place, attribute = function.groups() if function else (text, "METHOD")
    if not place.endswith(".py"):
        code = Code(place, attribute)
    elif (file := Path(place).expanduser().absolute()).is_file():
        sources = {FILE_MODULE: Source(str(file), file.read_bytes())}
        code = Code(FILE_MODULE, attribute, sources=sources, folders=[str(file.parent)])
    else:
        raise UsageError(f"There is no plugin file {place}.")
    return _as_variant(_python_method(code, text, timeout), values, name)


def _from_object(plugin: object, name: str, timeout: float) -> Method:
    if not isinstance(plugin, SingleMethod | PoolMethod) and not callable(plugin):
        raise UsageError(
            "A plugin is a function, a SingleMethod, a PoolMethod or text such as "
            f"'FILE.py:FUNCTION', not {type(plugin).__name__}. To load scores, use import_scores."
        )
    values = {}
    if isinstance(plugin, partial) and not plugin.args and not vars(plugin):
        values = {k: v for k, v in plugin.keywords.items() if isinstance(v, get_args(Value))}
        others = {k: v for k, v in plugin.keywords.items() if k not in values}
        plugin = partial(plugin.func, **others) if others else plugin.func
    packed = pack(plugin)
    shown = name or getattr(plugin, "__name__", None) or type(plugin).__name__
    method = _python_method(packed.code, shown, timeout, packed=packed)
    if method.name == "<lambda>" and not name:
        raise UsageError("A lambda has no name. Give it one: plugins={'mine': lambda model: ...}")
    return _as_variant(method, values, name)


def _as_variant(method: Method, values: dict[str, Any], name: str) -> Method:
    assert method.recipe
    if name and (not values or method.name == "<lambda>"):
        method = replace(method, name=name, recipe=replace(method.recipe, family=name))
    if not name or not values:
        checked_name(method.name)
    method = replace(method, title=method.title or method.name)
    return vary(method, values, name) if values else method


def _python_method(
    code: Code, shown: str, timeout: float, *, release: str = "", packed: Packed | None = None
) -> Method:
    limit = TimeLimit(timeout)
    try:
        declared = Isolated(code, limit).declared()
    except CannotScore as cause:
        raise UsageError(f"Plugin {shown} cannot be loaded: {cause}") from None
    fields, sources = declared.fields, declared.sources
    texts = sorted((module, source.text) for module, source in sources.items())
    inputs = code.attribute, texts, sorted(declared.other_files.values()), release
    version = f"{fields['version']}+{digest(*inputs, packed and packed.digest)[:12]}"
    files = [*(packed.files if packed else ()), *(source.path for source in sources.values())]
    own = [file for file in files if is_local(file)]
    commit, is_clean = git_state(own) if own or not code.module else (None, None)
    kept = {s.path: importlib.util.decode_source(s.text) for s in sources.values()}
    provenance = Provenance(
        sources=(packed.sources if packed else {}) | kept, commit=commit, is_clean=is_clean
    )
    fields |= {
        "origin": "user",
        "version": version,
        "trained_on": listed(fields["trained_on"]),
        "weights": _weights(
            declared.imports | ({_PREDICTION} if fields["needs_sequence"] else set())
        ),
        "score": Isolated(replace(code, sources=sources), limit, fields["needs_sequence"]),
        "recipe": Recipe(
            family=fields["name"],
            code=version,
            kinds=declared.kinds,
            parameters=declared.defaults,
            provenance=provenance,
        ),
    }
    return PoolMethod(**fields) if "needs" in fields else SingleMethod(**fields)


def _weights(imports: Iterable[str]) -> tuple[str, ...]:
    """Return the shipped weights that a plug-in can reach through what it imports."""
    ours = filter(_WITH_WEIGHTS.match, imports)
    return tuple(sorted({name for module in ours for name in weights_of(module)}))


def _command_method(name: str, line: str, timeout: float) -> Method:
    try:
        words = shlex.split(line.replace("\\", "\\\\") if os.name == "nt" else line)
    except ValueError as error:
        raise UsageError(f"The command of plugin {name} cannot be read: {error}.") from None
    if not words:
        raise UsageError(f"Plugin {name} has no command.")
    # Editing the program, or a script that it is given, makes its scores stale.
    named = [shutil.which(words[0]) or words[0], *words[1:]]
    files = [word for word in named if os.path.isfile(word) and os.access(word, os.R_OK)]  # noqa: PTH113
    version = digest(line, *map(file_digest, files))[:12]
    whole_pool = "{models}" in line
    if not whole_pool and "{model}" not in line:
        words.append("{model}")
    command = Command(tuple(words), TimeLimit(timeout))
    scripts = {file: text for file in files if (text := _script(Path(file)))}
    commit, is_clean = git_state(list(scripts))
    provenance = Provenance(sources={"command": line, **scripts}, commit=commit, is_clean=is_clean)
    kinds = dict.fromkeys(command.parameters)
    declared: dict[str, Any] = {
        "name": checked_name(name),
        "title": f"The command {Path(words[0]).name}",
        "version": version,
        "judges": "both",
        "recipe": Recipe(family=name, code=version, kinds=kinds, provenance=provenance),
    }
    if whole_pool:
        return PoolMethod(**declared, score=command.score_pool, needs_pairs=False)
    return SingleMethod(**declared, score=command.score_model)


def _script(file: Path) -> str:
    """Return a script's text, and nothing for a compiled program or other large file."""
    data = file.read_bytes() if file.stat().st_size < _LARGEST_SCRIPT else b""
    return "" if b"\0" in data else data.decode(errors="replace")
