"""The user's own files that a method is made of, as the process that runs it finds them.

Each module is read once, and is then imported from that text. So the text that is stored is the
text that ran, whatever is edited during a run, and workers need not see the files.
"""

import dis
import hashlib
import importlib.util
import os
import site
import sys
import sysconfig
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib.machinery import ExtensionFileLoader, ModuleSpec, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType

_OURS = str(Path(__file__).parents[2])
_LIBRARIES = [
    Path(folder).resolve()
    for folder in (
        sysconfig.get_path("stdlib"),
        *site.getsitepackages(),
        site.getusersitepackages(),
        _OURS,
    )
]


@dataclass(frozen=True)
class Source:
    path: str
    text: bytes


def is_local(path: str) -> bool:
    """Whether a file is the user's own: not Python's, foldgauge's or an installed package's."""
    return not any(map(Path(path).resolve().is_relative_to, _LIBRARIES))


def file_digest(path: str | Path) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def nested_code(code: CodeType) -> Iterator[CodeType]:
    """Yield `code`, and that of every function and class defined in it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested_code(constant)


def imports_of(code: CodeType, package: str | None) -> Iterator[str]:
    """Yield all that may be a module which `code` imports, even inside a function."""
    for block in nested_code(code):
        steps = [step for step in dis.get_instructions(block) if step.opname != "EXTENDED_ARG"]
        for level, members, step in zip(steps, steps[1:], steps[2:], strict=False):
            if step.opname == "IMPORT_NAME":
                with suppress(ImportError):
                    name = importlib.util.resolve_name("." * level.argval + step.argval, package)
                    yield name
                    yield from (f"{name}.{member}" for member in members.argval or ())


class _TextLoader(SourceFileLoader):
    """Python's own cache takes an edit within a second that keeps the size for no edit."""

    def __init__(self, name: str, source: Source) -> None:
        super().__init__(name, source.path)
        self._text = source.text

    def get_code(self, fullname: str) -> CodeType:
        return compile(self._text, self.path, "exec", dont_inherit=True)


class LocalCode:
    """Imports the user's modules, and those of the installed `package`, and keeps their text.

    Attributes
    ----------
    sources : dict
        By module.
    other_files : dict
        The digest of each compiled module and data file, by path.
    imports : set
        All that `follow` met, local or not.
    """

    def __init__(self, sources: Mapping[str, Source], package: str) -> None:
        self.sources, self._package = dict(sources), package
        self.other_files: dict[str, str] = {}
        self.imports: set[str] = set()
        self._finders = list(sys.meta_path)
        sys.meta_path.insert(0, self)

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in self.sources:
            found = next(filter(None, (f.find_spec(name, path) for f in self._finders)), None)
            if found is None or not self._keep(found):
                return found
        loader = _TextLoader(name, self.sources[name])
        return importlib.util.spec_from_file_location(name, loader.path, loader=loader)

    def _keep(self, spec: ModuleSpec) -> bool:
        top, file = spec.name.partition(".")[0], spec.origin
        if not file or top == "foldgauge_schemas" or not (top == self._package or is_local(file)):
            return False
        if isinstance(spec.loader, ExtensionFileLoader):
            self.other_files[file] = file_digest(file)
        elif isinstance(spec.loader, SourceFileLoader):
            self.sources[spec.name] = Source(file, Path(file).read_bytes())
        return spec.name in self.sources

    def follow(self, imports: Iterable[str]) -> None:
        """Keep the modules that will be imported only once a model is scored. None is run."""
        waiting = [*imports, *self.sources]
        while waiting:
            if (name := waiting.pop()) in self.imports:
                continue
            self.imports.add(name)
            waiting += filter(None, [name.rpartition(".")[0]])
            spec = self._find(name)
            if spec and isinstance(spec.loader, _TextLoader):
                with suppress(SyntaxError):  # It is reported if the module is ever imported.
                    waiting += imports_of(spec.loader.get_code(name), spec.parent)

    def _find(self, name: str) -> ModuleSpec | None:
        if not (parent := name.rpartition(".")[0]):
            return self.find_spec(name, None)
        above = self._find(parent)
        if not (folders := list((above and above.submodule_search_locations) or ())):
            return None
        try:
            return self.find_spec(name, folders)
        except KeyError:  # Python finds a folder without __init__.py only once its parent is run.
            spec = ModuleSpec(name, None)
            spec.submodule_search_locations = [str(Path(f, name.split(".")[-1])) for f in folders]
            return spec

    @contextmanager
    def noting_data(self, folders: Sequence[Path]) -> Iterator[None]:
        """Keep the digest of each file below `folders` that is read inside, such as weights."""
        read: set[object] = set()
        written: set[object] = set()
        listening = True

        def hear(event: str, arguments: tuple[object, ...]) -> None:
            if listening and event == "open" and isinstance(flags := arguments[2], int):
                (written if flags & (os.O_WRONLY | os.O_RDWR) else read).add(arguments[0])

        sys.addaudithook(hear)  # It cannot be taken away again.
        try:
            yield
        finally:
            listening = False
        for file in {Path(path).absolute() for path in read - written if isinstance(path, str)}:
            inside = [file.relative_to(f).parts for f in folders if file.is_relative_to(f)]
            is_cache = all(any(p.startswith((".", "__")) for p in parts) for parts in inside)
            if not is_cache and file.suffix != ".py" and file.is_file() and is_local(str(file)):
                self.other_files[str(file)] = file_digest(file)
