"""The files under a path: in folders, compressed, or in archives. Nothing is unpacked to disk."""

import bz2
import io
import lzma
import os
import posixpath
import re
import tarfile
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO, Any, cast

from isal import igzip, isal_zlib

from foldgauge_ingest import limits
from foldgauge_schemas.errors import InputError


def _open_zstandard(stream: IO[bytes]) -> Any:
    import pyarrow

    return pyarrow.CompressedInputStream(pyarrow.PythonFile(stream, mode="r"), "zstd")


_COMPRESSED = re.compile(r"\.(gz|bz2|xz|zst)$", re.I)
_DECOMPRESSORS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": igzip.open,  # Three times as fast as Python's own.
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
    b"\x28\xb5\x2f\xfd": _open_zstandard,
}
_BAD_GZIP = cast(type[Exception], isal_zlib.error)  # Its stub takes the class for an instance.
_BAD_ARCHIVE = (tarfile.TarError, zipfile.BadZipFile)
_DAMAGE = (OSError, EOFError, _BAD_GZIP, zlib.error, lzma.LZMAError, *_BAD_ARCHIVE)
_ZIPPED_DOCUMENTS = (".npz", ".xlsx", ".xlsm", ".xlsb", ".ods", ".docx", ".pptx")
_HEAD = 512
_MOST_HOPS = 8
# The name and size of a member of an archive, and its content or the cause of having none.
_Member = tuple[str, int, IO[bytes] | str]


@dataclass(frozen=True)
class Entry:
    """One file. Call `read` once, before asking for the next entry.

    Attributes
    ----------
    path : str
        The file, or the archive and its member, with / between names on every system.
    parts : tuple of str
        The names from that of the walked path down to the file's. An archive counts as a folder.
    read : callable
        Returns the bytes, decompressed, or raises InputError with the cause.
    spoils_archive : bool
        The entry is a damaged or oversized archive, whose earlier members are not to be trusted.
    """

    path: str
    parts: tuple[str, ...]
    read: Callable[[], bytes]
    spoils_archive: bool = False


def _is_hidden(name: str) -> bool:
    return name.startswith(".") or name == "__MACOSX" or name.endswith(".part")


def printable(name: str) -> str:
    """Return a file name that can be stored and printed, whatever its bytes."""
    return name.encode(errors="backslashreplace").decode()


def without_compression(name: str) -> str:
    """Return x.json for x.json.gz."""
    return _COMPRESSED.sub("", name)


def file_on_disk(path: str) -> Path | None:
    """Return the file of an `Entry.path`, or the archive that holds it, if it is still there."""
    return next((place for place in (Path(path), *Path(path).parents) if place.is_file()), None)


def files_under(path: Path) -> Iterator[tuple[Path, tuple[str, ...]]]:
    """Yield each file on disk under `path`, in order of name, with its `Entry.parts`."""
    if not path.exists():
        raise InputError(f"{path}: there is no such file or folder.")
    top = Path(os.path.normpath(path.absolute())).name
    if not path.is_dir():
        yield path, (top,)
        return
    for folder, subfolders, names in _folders(path):
        subfolders[:] = sorted(
            name for name in subfolders if not (_is_hidden(name) or _leads_back(folder / name))
        )
        inside = folder.relative_to(path).parts
        for name in sorted(names):
            if not _is_hidden(name):
                yield folder / name, (top, *inside, name)


def _leads_back(folder: Path) -> bool:
    return folder.is_symlink() and any(
        above.resolve().is_relative_to(folder.resolve()) for above in folder.absolute().parents
    )


def _folders(path: Path) -> Iterator[tuple[Path, list[str], list[str]]]:
    """Walk a folder and those that it links to. One that cannot be listed comes as a file."""
    unlisted: list[OSError] = []
    for folder, subfolders, names in os.walk(path, onerror=unlisted.append, followlinks=True):
        yield Path(folder), subfolders, names
    for error in unlisted:
        if Path(error.filename) == path:
            raise InputError(f"{path}: {error.strerror}.")
        yield Path(error.filename).parent, [], [Path(error.filename).name]


def walk(path: Path) -> Iterator[Entry]:
    """Yield every file under `path`, and every member of the archives among them."""
    for file, parts in files_under(path):
        yield from entries_of(file, parts)


def entries_of(
    file: Path, parts: tuple[str, ...], unopened: tuple[str, ...] = ()
) -> Iterator[Entry]:
    """Yield one file on disk, or its members. Those with an ending in `unopened` are only named."""
    path, parts = printable(file.as_posix()), tuple(map(printable, parts))
    try:
        if file.is_fifo() or file.is_char_device():
            raise OSError(0, "it is not a plain file")
        with file.open("rb") as stream:
            yield from _expand(stream, path, parts, _Budget(file.stat().st_size), 0, unopened)
    except OSError as error:
        yield refusal(path, parts, f"the file cannot be read: {error.strerror}.")
    except InputError as error:
        yield refusal(path, parts, str(error), spoils_archive=True)


def refusal(path: str, parts: tuple[str, ...], cause: str, spoils_archive: bool = False) -> Entry:
    """Return an entry that cannot be read, for the given cause."""

    def read() -> bytes:
        raise InputError(cause)

    return Entry(path, parts, read, spoils_archive)


class _Budget:
    """What one file on disk may still unpack to."""

    def __init__(self, packed_bytes: int) -> None:
        in_proportion = limits.MAX_FILE_BYTES + limits.MAX_COMPRESSION_RATIO * packed_bytes
        self.bytes = min(limits.MAX_ARCHIVE_BYTES, in_proportion)
        self.members = limits.MAX_ARCHIVE_MEMBERS

    def spend(self, size: int) -> None:
        self.bytes -= size
        self.members -= 1
        if self.bytes < 0 or self.members < 0:
            raise InputError(
                f"the archive is past the limit of {limits.MAX_ARCHIVE_BYTES >> 30} GiB unpacked, "
                f"{limits.MAX_COMPRESSION_RATIO} times its own size, or "
                f"{limits.MAX_ARCHIVE_MEMBERS:,} members. Unpack the part that you need."
            )


def _damaged(error: Exception) -> str:
    return f"the compressed data is damaged or truncated ({error}). Copy or download it again."


def _read_bounded(stream: IO[bytes]) -> bytes:
    chunks, size = [], 0
    try:
        while size <= limits.MAX_FILE_BYTES and (chunk := stream.read(2**20)):
            chunks.append(chunk)
            size += len(chunk)
    except _DAMAGE as error:
        raise InputError(_damaged(error)) from None
    if size > limits.MAX_FILE_BYTES:
        raise InputError(f"the file is past the limit of {limits.MAX_FILE_BYTES >> 20} MiB.")
    return b"".join(chunks)


class _Rejoined(io.RawIOBase):
    """A stream that cannot seek, with the bytes that were read from it put back in front."""

    def __init__(self, head: bytes, rest: IO[bytes]) -> None:
        self._head, self._rest = io.BytesIO(head), rest

    def readable(self) -> bool:
        return True

    def read(self, size: int = -1) -> bytes:
        data = self._head.read(size)
        return data + self._rest.read(size - len(data) if size >= 0 else -1)

    def readinto(self, buffer: Any) -> int:
        data = self.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)


def _decompressed(source: IO[bytes]) -> tuple[bytes, IO[bytes], bool]:
    """Return the first bytes of a file's content, all of it, and whether it was not compressed."""
    head = source.read(_HEAD)
    stream, is_plain = cast(IO[bytes], _Rejoined(head, source)), True
    for _ in range(limits.MAX_ARCHIVE_DEPTH):  # Browsers compress some downloads twice.
        for magic, decompress in _DECOMPRESSORS.items():
            if head.startswith(magic):
                stream, is_plain = decompress(stream), False
                head = stream.read(_HEAD)
                stream = cast(IO[bytes], _Rejoined(head, stream))
    return head, stream, is_plain


def _expand(
    source: IO[bytes],
    path: str,
    parts: tuple[str, ...],
    budget: _Budget,
    depth: int,
    unopened: tuple[str, ...],
) -> Iterator[Entry]:
    try:
        head, stream, is_plain = _decompressed(source)
        on_disk = is_plain and depth == 0
        is_zip = head.startswith(b"PK\x03\x04") and not path.lower().endswith(_ZIPPED_DOCUMENTS)
        if not is_zip and head[257:262] != b"ustar":
            yield Entry(path, parts, lambda: _read_bounded(stream))
            return
        if depth == limits.MAX_ARCHIVE_DEPTH:
            cause = f"archives are nested past the limit of {depth} deep. Unpack the outer ones."
            yield refusal(path, parts, cause)
            return
        if is_zip:
            members = _zip_members(source if on_disk else io.BytesIO(_read_bounded(stream)))
        else:
            members = _tar_members(stream, source if depth == 0 else None)
        for name, size, member in members:
            budget.spend(size)
            inner = tuple(p for p in PurePosixPath(printable(name)).parts if p not in ("/", ".."))
            if not inner or any(map(_is_hidden, inner)):
                continue
            place = "/".join((path, *inner)), (*parts, *inner)
            if isinstance(member, str):
                yield refusal(*place, member)
            elif name.endswith(unopened):
                yield refusal(*place, "it was not opened.")
            else:
                yield from _expand(member, *place, budget, depth + 1, unopened)
    except _DAMAGE as error:
        yield refusal(path, parts, _damaged(error), spoils_archive=True)


def _tar_members(stream: IO[bytes], file: IO[bytes] | None) -> Iterator[_Member]:
    """Yield the members. Links come last, as their content takes a second pass over `file`."""
    links: dict[str, str] = {}
    with tarfile.open(fileobj=stream, mode="r|") as archive:
        for info in archive:
            if info.islnk() or info.issym():
                folder = posixpath.dirname(info.name) if info.issym() else ""
                original = posixpath.join(folder, info.linkname)
                links[posixpath.normpath(info.name)] = posixpath.normpath(original)
                yield "", 0, ""  # It counts towards the limit on members.
            elif not info.isdir():
                member = archive.extractfile(info) if info.isfile() else None
                yield info.name, info.size, member or "it is not a plain file."
    # tarfile stops quietly at a bad header, and the checksum is only tested at the stream's end.
    if stream.read(2**24).strip(b"\0"):
        raise tarfile.ReadError("a member's header cannot be read")
    if links:
        yield from _linked_members(links, file)


def _linked_members(links: dict[str, str], file: IO[bytes] | None) -> Iterator[_Member]:
    """Yield each link with the content of its member. No link is followed out of the archive."""
    names_of = defaultdict(list)
    for name, original in links.items():
        for _ in range(_MOST_HOPS):
            original = links.get(original, original)
        names_of[original].append(name)
    cause = "it is a link in an archive within an archive. Unpack the outer one."
    if file is not None:
        cause = "it is a link to no file of the archive. Pack the file itself."
        file.seek(0)
        with tarfile.open(fileobj=_decompressed(file)[1], mode="r|") as archive:
            for info in archive:
                if info.isfile() and (names := names_of.pop(posixpath.normpath(info.name), None)):
                    data = _read_bounded(cast(IO[bytes], archive.extractfile(info)))
                    yield from ((name, info.size, io.BytesIO(data)) for name in names)
    yield from ((name, 0, cause) for names in names_of.values() for name in names)


def _zip_members(stream: IO[bytes]) -> Iterator[_Member]:
    with zipfile.ZipFile(stream) as archive:
        for info in archive.infolist():
            if not info.is_dir():
                member: IO[bytes] | str
                try:
                    member = archive.open(info)
                except RuntimeError as error:
                    member = f"it cannot be unzipped ({error}). Unpack the archive first."
                yield info.filename.replace("\\", "/"), info.file_size, member
