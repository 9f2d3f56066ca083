"""`foldgauge watch`."""

import signal
import sys
from typing import Annotated

from typer import Exit, Option

import foldgauge
from foldgauge.cli import options
from foldgauge.cli.fetch import BaseUrl, Include, Targets
from foldgauge.cli.run import InputPath
from foldgauge.options import Reading, Scoring


@options.with_shared_options
def watch(
    path: InputPath,
    every: Annotated[
        str | None, Option(help="An interval, such as 15m or 6h. Default: when files change.")
    ] = None,
    once: Annotated[bool, Option("--once", help="Do one cycle, for cron and systemd.")] = False,
    settle: Annotated[float, Option(min=0, help="Seconds that a file must stay unchanged.")] = 5,
    fetch: Annotated[
        str | None, Option(metavar="ROUND", help="First mirror this round into the folder.")
    ] = None,
    targets: Targets = None,
    include: Include = None,
    base_url: BaseUrl = None,
    *,
    dataset: options.Dataset = None,
    scoring: Scoring,
    reading: Reading,
    store: options.Store = None,
) -> None:
    """Ingest and score what lands in a folder, unattended. Logs one line a cycle."""
    # A service manager stops us with SIGTERM. Unwinding records the run and removes its draft.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1 if once else 0))
    cycles = foldgauge.watch(
        path,
        every=every,
        once=once,
        settle=settle,
        fetch=fetch,
        targets=options.split_names(",".join(targets or ())),
        include=options.split_names(include),
        base_url=base_url,
        dataset=dataset,
        **vars(scoring),
        **vars(reading),
        store=store,
    )
    if "failed" in cycles["outcome"]:
        raise Exit(1)
