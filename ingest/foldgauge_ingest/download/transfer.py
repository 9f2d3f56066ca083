"""Bringing one file up to date. It gets its name only once it is whole and has been checked."""

import filecmp
import json
import os
import re
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from pathlib import Path
from typing import Literal, TypeVar

import httpx
from rich.progress import Progress

from foldgauge_ingest import limits
from foldgauge_schemas.errors import InputError

Status = Literal["new", "updated", "unchanged"]
_Result = TypeVar("_Result")

FIRST_WAIT_SECONDS = 0.5
_LONGEST_WAIT_SECONDS = 600
_MAX_PAGE_BYTES = 32 * 2**20


class Absent(InputError):
    """The server does not have the file, or does not let us have it."""


class Unreachable(InputError):
    """The server kept failing."""


class _TryAgain(Exception):
    def __init__(self, cause: str, wait: float = 0) -> None:
        super().__init__(cause)
        self.wait = wait


@dataclass
class Transfers:
    """Downloads into `folder`, which remembers what version of each file it has."""

    client: httpx.Client
    folder: Path
    retries: int
    progress: Progress
    _versions: dict[str, list[str | None]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        with suppress(FileNotFoundError, ValueError):
            self._versions = json.loads((self.folder / ".versions.json").read_bytes())

    def page(self, url: str) -> str:
        """Return the text at `url`."""

        def attempt() -> str:
            body = bytearray()
            with self.client.stream("GET", url) as response:
                _raise_for(response)
                for chunk in response.iter_bytes():
                    body += chunk
                    if len(body) > _MAX_PAGE_BYTES:
                        raise InputError(f"the page is over {_MAX_PAGE_BYTES >> 20} MiB.")
            return body.decode(errors="replace")

        return self._patiently(attempt, lambda: 0)

    def update(self, url: str, name: str, check: Callable[[Path], None]) -> Status:
        """Make the file `name` a copy of `url`. `check` raises InputError for a bad download."""
        file, part = self.folder / name, self.folder / f"{name}.part"
        arrived = self._patiently(lambda: self._download(url, name), lambda: _size(part))
        if not arrived:
            part.unlink(missing_ok=True)
            return "unchanged"
        try:
            check(part)
        except InputError:
            part.unlink()
            raise
        status: Status = "updated" if file.exists() else "new"
        etag, modified, _ = self._versions.pop(f"{name}.part")
        if file.exists() and filecmp.cmp(part, file, shallow=False):
            part.unlink()
            status = "unchanged"
        else:
            # Dated as on the server, so that a watcher need not wait for it to settle.
            if date := _timestamp(modified):
                os.utime(part, (date, date))
            part.replace(file)
        self._remember(name, [etag, modified, str(_size(file))])
        return status

    def _patiently(self, attempt: Callable[[], _Result], done: Callable[[], int]) -> _Result:
        """Try until `retries` attempts in a row have failed without getting any further."""
        failures, furthest = 0, done()
        while True:
            try:
                return attempt()
            except (_TryAgain, httpx.TransportError) as error:
                failures = 0 if done() > furthest else failures + 1
                furthest = max(furthest, done())
                asked = error.wait if isinstance(error, _TryAgain) else 0
                cause = str(error).rstrip(".") or type(error).__name__
                if asked > _LONGEST_WAIT_SECONDS:
                    raise Unreachable(f"{cause}, and asked for a wait of {asked:.0f} s.") from None
                if failures > self.retries:
                    raise Unreachable(f"{cause} (tried {failures} times).") from None
                time.sleep(max(asked, min(60, FIRST_WAIT_SECONDS * 2 ** (failures - 1))))
            except httpx.RequestError as error:
                raise InputError(str(error)) from None

    def _is_current(self, name: str, response: httpx.Response) -> bool:
        etag, modified, length = _version(response)
        size = str(_size(self.folder / name))
        same = self._versions.get(name) == [etag, modified, size] and length in (None, size)
        return response.status_code == 200 and bool(etag or modified) and same

    def _download(self, url: str, name: str) -> bool:
        """Complete the partial file; return False if the mirror's copy is current."""
        part = self.folder / f"{name}.part"
        if (self.folder / name).exists():
            response = self.client.head(url)
            if response.status_code in (429, 503):
                _raise_for(response)
            if self._is_current(name, response):
                return False
        etag, modified, _ = begun = self._versions.get(f"{name}.part", [None] * 3)
        validator = etag if etag and not etag.startswith("W/") else modified
        start = _size(part) if validator else 0
        headers = {"Range": f"bytes={start}-", "If-Range": validator or ""} if start else {}
        with self.client.stream("GET", url, headers=headers) as response:
            resumed = response.headers.get("Content-Range", "").startswith(f"bytes {start}-")
            if response.status_code in (206, 416) and not (resumed and _version(response) == begun):
                part.unlink(missing_ok=True)
                raise _TryAgain("the server sent another part than the one asked for")
            _raise_for(response)
            if self._is_current(name, response):
                return False
            self._receive(response, name)
        return True

    def _receive(self, response: httpx.Response, name: str) -> None:
        part, version = self.folder / f"{name}.part", _version(response)
        total = int(version[2] or 0)
        part.parent.mkdir(parents=True, exist_ok=True)
        task = self.progress.add_task(name, total=total or None)
        try:
            with part.open("ab" if response.status_code == 206 else "wb") as stream:
                self._remember(f"{name}.part", version)
                # Raw, as some servers call a .tar.gz an encoded .tar.
                for chunk in response.iter_raw():
                    if max(total, stream.tell()) > limits.MAX_ARCHIVE_BYTES:
                        stream.truncate(0)
                        raise InputError(
                            f"it is past the limit of {limits.MAX_ARCHIVE_BYTES >> 30} GiB."
                        )
                    stream.write(chunk)
                    self.progress.update(task, completed=stream.tell())
                stream.flush()
                os.fsync(stream.fileno())
        finally:
            self.progress.remove_task(task)
            if not _size(part):
                part.unlink(missing_ok=True)
        if _size(part) < max(total, 1):
            raise _TryAgain("the server sent only part of the file")

    def _remember(self, name: str, version: list[str | None]) -> None:
        self._versions[name] = version
        draft = self.folder / ".versions.json.part"
        draft.write_text(json.dumps(self._versions), encoding="utf-8")
        draft.replace(self.folder / ".versions.json")


def _size(file: Path) -> int:
    return file.stat().st_size if file.exists() else 0


def _version(response: httpx.Response) -> list[str | None]:
    """Return the ETag, date and whole length of the file that a response has all or part of."""
    headers = response.headers
    length = re.search(r"\d+$", headers.get("Content-Range") or headers.get("Content-Length", ""))
    return [headers.get("ETag"), headers.get("Last-Modified"), length[0] if length else None]


def _timestamp(date: str | None) -> float | None:
    try:
        return parsedate_to_datetime(date or "").timestamp()
    except ValueError:
        return None


def _raise_for(response: httpx.Response) -> None:
    answer = f"the server answered {response.status_code} {response.reason_phrase}"
    if response.status_code in (408, 429) or response.is_server_error:
        after = response.headers.get("Retry-After", "")
        wait = int(after) if after.isdecimal() else (_timestamp(after) or 0) - time.time()
        raise _TryAgain(answer, wait)
    if not response.is_success:
        raise Absent(f"{answer}.")
