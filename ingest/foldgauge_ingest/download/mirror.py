"""Which files a round has, and bringing a local copy of them up to date."""

import logging
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote, urljoin

from rich import filesize

from foldgauge_ingest.download import site
from foldgauge_ingest.download.transfer import Absent, Transfers, Unreachable
from foldgauge_ingest.files.html_pages import Page
from foldgauge_ingest.files.sources import entries_of
from foldgauge_ingest.scores.files import read_score_file
from foldgauge_ingest.scores.records import ReadOptions
from foldgauge_schemas.errors import InputError

_PLAIN_NAME = re.compile(r"[A-Za-z0-9][\w.+-]{0,200}", re.A)
_FAILURES_IN_A_ROW = 3
log = logging.getLogger("foldgauge")


@dataclass(frozen=True)
class Outcome:
    """What became of one file: it is new, updated, unchanged or failed."""

    file: str
    status: str
    bytes: int | None = None
    cause: str | None = None


@dataclass
class Mirror:
    """One pass over a round. `targets` limits the files that are a target's own.

    `absent` gets a line for each part of the round that was looked for and not found.
    """

    transfers: Transfers
    base_url: str
    number: int
    targets: Sequence[str]
    outcomes: list[Outcome] = field(default_factory=list)
    absent: list[str] = field(default_factory=list)
    _failures: int = 0

    def update(self, extras: Sequence[str]) -> None:
        """Fill `outcomes`. Raise Unreachable if the server fails for several files in a row."""
        with_models = set()
        for folder in site.folders(self.number, extras):
            if folder.path == "targets":
                self._update_tables()
            url = f"{self.base_url}/CASP{self.number}/{folder.path}/"
            earlier, listed = len(self.outcomes), self._listed(url, folder)
            for name in listed or self._usual(folder):
                if self._is_wanted(name):
                    path = f"{folder.path}/{name}"
                    there = self._update(url + name, path, _check_download, expected=bool(listed))
                    with_models |= {name} if there and folder.holds_models else set()
            if len(self.outcomes) == earlier:
                self.absent.append(f"No {folder.holds} were found at {url}")
        for target in self.targets:
            if not any(_is_of(name, target) for name in with_models):
                self.outcomes.append(Outcome(target, "failed", cause="the server has no models."))

    def _update_tables(self) -> None:
        """The tables are a help, not a need: a mirror of the download area does not have them."""
        for name, url in site.table_pages(self.base_url, self.number).items():
            path = f"{site.TABLES_FOLDER}/{name}"
            try:
                self._record(path, self.transfers.update(url, path, _check_table))
            except Absent:
                self.absent.append(f"No table of {Path(name).stem} was found at {url}")
            except InputError as error:
                log.warning("%s was not fetched: %s", url, error)
                if isinstance(error, Unreachable):
                    return

    def _listed(self, url: str, folder: site.Folder) -> list[str]:
        """Return the wanted files that the folder's index links to; none if it has no index."""
        try:
            links = Page(self.transfers.page(url)).links
        except Absent:
            return []
        except InputError as error:
            self._fail(f"{folder.path}/", error)
            return []
        inside = (_inside(url, link) for link in links)
        return sorted(
            {n for n in inside if _PLAIN_NAME.fullmatch(n) and re.fullmatch(folder.wanted, n)}
        )

    def _usual(self, folder: site.Folder) -> Iterator[str]:
        for name in folder.usual:
            yield from map(name.format, self._likely_targets()) if "{}" in name else [name]

    def _likely_targets(self) -> list[str]:
        found = {*site.numbered_targets(self.number), *self.targets}
        for pattern in ("sequences/*.txt", f"{site.TABLES_FOLDER}/targets.csv"):
            for file in self.transfers.folder.glob(pattern):
                text = file.read_text(encoding="utf-8", errors="replace")
                found.update(re.findall(rf"(?m)^>?\s*({site.TARGET})\b", text))
        if self.number >= site.FIRST_WITH_PHASES:
            found |= {f"{target[0]}{phase}{target[2:]}" for target in found for phase in "02"}
        return sorted(found)

    def _is_wanted(self, name: str) -> bool:
        of_one_target = re.match(rf"{site.TARGET}[.-]", name)
        return not (self.targets and of_one_target) or any(_is_of(name, t) for t in self.targets)

    def _update(self, url: str, path: str, check: Callable[[Path], None], expected: bool) -> bool:
        """Return whether the server has the file."""
        try:
            self._record(path, self.transfers.update(url, path, check))
        except InputError as error:
            if isinstance(error, Absent) and not expected:
                self._failures = 0
                return False
            self._fail(path, error)
        return True

    def _record(self, path: str, status: str) -> None:
        self._failures = 0
        size = (self.transfers.folder / path).stat().st_size
        self.outcomes.append(Outcome(path, status, size))
        if status != "unchanged":
            log.info("Fetched %s (%s)", path, filesize.decimal(size))

    def _fail(self, path: str, error: InputError) -> None:
        self.outcomes.append(Outcome(path, "failed", cause=str(error)))
        self._failures = self._failures + 1 if isinstance(error, Unreachable) else 0
        if self._failures >= _FAILURES_IN_A_ROW:
            raise Unreachable(f"{self.base_url} keeps failing: {error} Try again later.")


def _inside(url: str, link: str) -> str:
    try:
        return unquote(urljoin(url, link).removeprefix(url))
    except ValueError:
        return ""


def _is_of(name: str, target: str) -> bool:
    """A target's files include those of its subunits and variants."""
    return bool(re.match(rf"{target}(s\d+)?(v\d+)?o?[.-]", name))


def _check_download(part: Path) -> None:
    name = part.name.removesuffix(".part")
    with part.open("rb") as stream:
        head = stream.read(512).lstrip(b"\xef\xbb\xbf \t\r\n")
    if head.startswith(b"<"):
        raise InputError("the server sent a web page in place of the file.")
    is_archive = bool(re.search(rf"{site.ARCHIVE}$", name))
    for entry in entries_of(part, (name,)):
        if entry.spoils_archive:
            entry.read()
        if is_archive and len(entry.parts) == 1:
            raise InputError("what the server sent is not an archive.")
        if name.endswith(".seq.txt") and b">" not in entry.read():
            raise InputError("what the server sent is not FASTA.")


def _check_table(part: Path) -> None:
    for entry in entries_of(part, (part.name,)):
        read_score_file(entry.read(), entry.parts, ReadOptions())
