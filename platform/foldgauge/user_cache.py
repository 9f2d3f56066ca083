"""Results that are slow to compute and safe to lose, kept between commands in the user's cache."""

import contextlib
import hashlib
import os
import tempfile
from pathlib import Path

import platformdirs

FOLDER_VARIABLE = "FOLDGAUGE_CACHE"
MOST_BYTES = 256 * 2**20
_SUFFIX = ".foldgauge"


def recall(key: str) -> bytes | None:
    """Return what was kept under `key`, if it is still there."""
    path = _path(key)
    try:
        data = path.read_bytes()
    except OSError:
        return None
    with contextlib.suppress(OSError):
        os.utime(path)
    return data


def keep(key: str, data: bytes) -> None:
    """Keep `data`, and drop what was used longest ago. A full or read-only disk is no error."""
    path = _path(key)
    with contextlib.suppress(OSError):
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
            partial = Path(scratch, path.name)
            partial.write_bytes(data)
            partial.replace(path)
        files = {file: file.stat() for file in path.parent.glob(f"*{_SUFFIX}")}
        total = 0
        for file in sorted(files, key=lambda file: -files[file].st_mtime_ns):
            total += files[file].st_size
            if total > MOST_BYTES:
                file.unlink(missing_ok=True)


def _path(key: str) -> Path:
    folder = os.environ.get(FOLDER_VARIABLE) or platformdirs.user_cache_path("foldgauge")
    return Path(folder).expanduser() / (hashlib.sha256(key.encode()).hexdigest() + _SUFFIX)
