"""Where exported files go. A name from a user's file is one folder or file, never a path."""

import hashlib
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_LONGEST = 120
_WINDOWS_DEVICE = r"(?i:con|prn|aux|nul|com\d|lpt\d)(?=\.|$)"


def safe_name(name: str) -> str:
    """Return a name that any file system takes. Different names stay different."""
    plain = re.sub(rf"[^A-Za-z0-9_.+-]|^[.-]|\.\Z|^{_WINDOWS_DEVICE}", "_", name)[:_LONGEST]
    return name if name and plain == name else f"{plain}~{_mark(name)}"


def _mark(name: str) -> str:
    return hashlib.sha256(name.encode()).hexdigest()[:8]


class OutputFolder:
    """Places files so that none replaces another, even on a disk that ignores letter case."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._taken: dict[Path, dict[str, str]] = {}

    def place(self, wanted: Path) -> Path:
        """Return the path for `wanted`, which is relative and made of safe names.

        A file or folder that differs only in case from an earlier one gets a mark in its name.
        """
        path = self._root
        for name in wanted.parts:
            if path not in self._taken:
                there = sorted(entry.name for entry in path.iterdir()) if path.is_dir() else ()
                self._taken[path] = {entry.lower(): entry for entry in there}
            if self._taken[path].setdefault(name.lower(), name) != name:
                name = f"{Path(name).stem}~{_mark(name)}{Path(name).suffix}"
            path /= name
        return path


def method_folder(method: str) -> Path:
    """Return the folder of a method's files: imported/ProQ2 is ProQ2 in the folder imported."""
    return Path(*map(safe_name, method.split("/", 1)))


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """Yield a path to write to, which becomes `path` only if all goes well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(path.name + ".part")
    try:
        draft.unlink(missing_ok=True)
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
