"""The files of a draft: copying the store, and putting the copy in its place.

A user's own DuckDB that was killed leaves its last changes in a write-ahead log beside the store.
The log fits only that very file. So it is copied too, which makes DuckDB replay it into the
draft, and it must be gone from the moment that the draft becomes the store.
"""

import os
import shutil
import time
from contextlib import suppress
from pathlib import Path

from foldgauge_schemas.errors import StoreError
from foldgauge_schemas.store import OPEN_FILES_STAY

_LOGS = (".wal", ".wal.checkpoint", ".wal.recovery")
_PATIENCE_SECONDS = 60


class Draft:
    """The copy of `store` that a writer changes. Use it only while holding the store's lock."""

    def __init__(self, store: Path) -> None:
        self.path = Path(f"{store}.draft")
        self._store = store
        self._copied_state: list[tuple[int, int]] = []

    def copy_store(self) -> None:
        """Copy the store and its log, with its permissions, group and, if allowed, owner."""
        self._copied_state = self._state()
        self.path.touch(0o600)
        status = self._store.stat()
        if os.name == "posix":
            for owner, group in ((-1, status.st_gid), (status.st_uid, -1)):
                with suppress(OSError):
                    os.chown(self.path, owner, group)
        shutil.copy2(self._store, self.path)
        for log in _LOGS:
            if Path(f"{self._store}{log}").exists():
                shutil.copy(f"{self._store}{log}", f"{self.path}{log}")

    def replace_store(self) -> None:
        """Make the draft the store. `remove` mends what a kill at any point leaves behind."""
        if self._store.exists() and self._state() != self._copied_state:
            raise StoreError(
                f"Another program changed {self._store} meanwhile. Its changes are kept, and "
                "this command's latest are not. Run the command again."
            )
        for log in _LOGS:
            with suppress(FileNotFoundError):
                Path(f"{self._store}{log}").replace(f"{self.path}.old{log}")
        self._rename_when_free()
        self.remove()

    def _rename_when_free(self) -> None:
        """Windows refuses to replace a file while a query, or a virus scanner, has it open."""
        deadline = time.monotonic() + (_PATIENCE_SECONDS if OPEN_FILES_STAY else 0)
        while True:
            try:
                self.path.replace(self._store)
                return
            except PermissionError as error:
                if time.monotonic() >= deadline:
                    raise StoreError(
                        f"{self._store} cannot be replaced ({error.strerror}), and keeps what it "
                        "last held. Close any program that has it open, and run the command again."
                    ) from None
                time.sleep(0.2)

    def remove(self) -> None:
        """Delete the draft. If it never became the store, the store gets its log back."""
        for log in _LOGS:
            moved, original = Path(f"{self.path}.old{log}"), Path(f"{self._store}{log}")
            if moved.exists() and self.path.exists() and not original.exists():
                moved.replace(original)
            moved.unlink(missing_ok=True)
        for suffix in (*_LOGS, ""):
            Path(f"{self.path}{suffix}").unlink(missing_ok=True)
        shutil.rmtree(f"{self.path}.spill", ignore_errors=True)

    def _state(self) -> list[tuple[int, int]]:
        """Return what changes whenever the store or its log does."""
        files = (Path(f"{self._store}{suffix}") for suffix in ("", *_LOGS))
        return [(f.stat().st_size, f.stat().st_mtime_ns) for f in files if f.exists()]
