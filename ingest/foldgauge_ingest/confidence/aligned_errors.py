"""A predicted aligned error that stays in its file until it is asked for.

A pool of large complexes has gigabytes of them, and no step needs more than one at a time.
"""

import contextlib
import functools
import hashlib
import tempfile
import threading
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import DTypeLike

from foldgauge_ingest.confidence import documents
from foldgauge_ingest.confidence.predictors import is_confidence_file
from foldgauge_ingest.confidence.statements import PaeFile
from foldgauge_ingest.files.sources import entries_of, file_on_disk
from foldgauge_schemas.errors import InputError

_LOCK = threading.Lock()


@dataclass(frozen=True, eq=False)
class AlignedErrors:
    """PAE on a target's L residues. `tokens` has each one's index in the file's matrix, or -1."""

    file: PaeFile
    tokens: np.ndarray

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> np.ndarray:
        """Read the matrix, shape (L, L). Raise InputError if its file has gone or changed."""
        data = _content(self.file.path)
        if data is None or hashlib.sha256(data).hexdigest()[:32] != self.file.digest:
            raise InputError(f"{self.file.path} has gone or changed. Ingest the models again.")
        values = documents.numbers(documents.read_document(data)[self.file.key])
        matrix = documents.square(values.astype(dtype or np.float32))
        matrix = matrix.take(self.tokens, axis=0).take(self.tokens, axis=1)
        matrix[self.tokens < 0] = matrix[:, self.tokens < 0] = np.nan
        return matrix


def _content(path: str) -> bytes | None:
    if (file := file_on_disk(path)) is None:
        return None
    if file == Path(path):
        return next((entry.read() for entry in entries_of(file, (file.name,))), None)
    with _LOCK:
        return _members(file, file.stat().st_mtime_ns).read(path)


class _Members:
    """An archive's confidence files in one temporary file, since a tar is read from its start."""

    def __init__(self, archive: Path) -> None:
        self._file = tempfile.SpooledTemporaryFile(2**25)  # noqa: SIM115 - It lives as we do.
        self._places: dict[str, tuple[int, int]] = {}
        for entry in entries_of(archive, (archive.name,)):
            if is_confidence_file(entry.parts[-1]):
                with contextlib.suppress(InputError):
                    data = entry.read()
                    self._places[entry.path] = self._file.tell(), self._file.write(data)

    def read(self, path: str) -> bytes | None:
        if path not in self._places:
            return None
        start, size = self._places[path]
        self._file.seek(start)
        return self._file.read(size)


@functools.lru_cache(maxsize=4)
def _members(archive: Path, changed_at: int) -> _Members:
    return _Members(archive)
