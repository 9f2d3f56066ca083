"""`foldgauge fetch`."""

import logging
import os
import re
from collections import Counter
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

import filelock
import httpx
import polars as pl
from rich.console import Console
from rich.progress import DownloadColumn, Progress, TransferSpeedColumn

from foldgauge_ingest.download import site
from foldgauge_ingest.download.mirror import Mirror
from foldgauge_ingest.download.transfer import Transfers
from foldgauge_schemas.errors import FoldgaugeError, UsageError

_COLUMNS = {"file": pl.String, "status": pl.String, "bytes": pl.Int64}
log = logging.getLogger("foldgauge")


def fetch(
    casp_round: str | int,
    *,
    to: str | os.PathLike[str],
    targets: Sequence[str] | None = None,
    include: Sequence[str] | None = None,
    base_url: str | None = None,
    timeout: float = 60,
    retries: int = 4,
) -> pl.DataFrame:
    """Mirror a round's sequences, server models, natives and tables. Only what changed is fetched.

    Parameters
    ----------
    casp_round
        Such as CASP12.
    to
        The files go to a folder named after the round, in this one unless it has that name.
    targets
        Fetch the models of these only.
    include
        Any of `qa` (the groups' QA files), `results` (CASP's result tables) and `all-groups`
        (human groups' models too).
    base_url
        The download area, if not the Prediction Center's own.
    timeout, retries
        Seconds of silence before a request fails, and how often it is then tried again.

    Returns
    -------
    DataFrame
        `file`, `status` (new, updated or unchanged) and `bytes`.

    Raises
    ------
    FoldgaugeError
        If a file could not be fetched. The others are fetched first, and any old copy stays.
    """
    number = site.round_number(casp_round)
    wanted = [name[:1].upper() + name[1:].lower() for name in targets or ()]
    base_url = (base_url or site.BASE_URL).rstrip("/")
    _check_options(wanted, include or (), base_url)
    folder = Path(to).expanduser()
    if folder.resolve().name.upper() != f"CASP{number}":
        folder /= f"CASP{number}"
    folder.mkdir(parents=True, exist_ok=True)

    headers = {"User-Agent": f"foldgauge/{version('foldgauge')}", "Accept-Encoding": "identity"}
    console = Console(stderr=True)
    bars = (*Progress.get_default_columns(), DownloadColumn(), TransferSpeedColumn())
    with (
        filelock.FileLock(folder / ".lock"),
        httpx.Client(headers=headers, timeout=timeout, follow_redirects=True) as client,
        Progress(*bars, console=console, transient=True, disable=not console.is_terminal) as shown,
    ):
        mirror = Mirror(Transfers(client, folder, retries, shown), base_url, number, wanted)
        mirror.update(include or ())
    _report(mirror, f"{base_url}/CASP{number}", folder)
    return pl.DataFrame([vars(outcome) for outcome in mirror.outcomes], schema=_COLUMNS)


def _check_options(targets: Sequence[str], include: Sequence[str], base_url: str) -> None:
    if unlike := [name for name in targets if not re.fullmatch(site.TARGET, name)]:
        raise UsageError(f"'{unlike[0]}' is not the name of a CASP target, such as T0865.")
    if unknown := set(include) - set(site.EXTRAS):
        raise UsageError(f"--include takes {', '.join(site.EXTRAS)}; not '{min(unknown)}'.")
    if not re.fullmatch(r"https?://(\[[\w:]+\]|[\w.@%-]+)(:\d+)?(/\S*)?", base_url):
        raise UsageError(f"'{base_url}' is not an http:// or https:// address.")


def _report(mirror: Mirror, url: str, folder: Path) -> None:
    if not (outcomes := mirror.outcomes):
        raise FoldgaugeError(f"Nothing was found at {url}. Check the round and --base-url.")
    for line in mirror.absent:
        log.warning("%s", line)
    counts = Counter(outcome.status for outcome in outcomes)
    log.info("%s: %s.", folder, ", ".join(f"{n} {status}" for status, n in sorted(counts.items())))
    if failed := [f"{o.file}: {o.cause}" for o in outcomes if o.status == "failed"]:
        raise FoldgaugeError("\n".join([f"Not all of {url} was fetched:", *failed]))
