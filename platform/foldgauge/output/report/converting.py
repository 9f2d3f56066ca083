"""Writing figures as PDF and PNG on a second core, while a report goes on to its next analysis."""

import os
import signal
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from pathlib import Path

from foldgauge.orphans import exit_with
from foldgauge.output.export.files import whole_file
from foldgauge.output.report.rendering import CONVERTERS
from foldgauge_schemas.errors import FoldgaugeError

Convert = Callable[[str, Path], None]
"""Writes an SVG to a file, in the format of the file's suffix."""


@contextmanager
def converting(*, many: bool) -> Iterator[Convert]:
    """Yield what converts figures. All are written on leaving."""
    from loky import ProcessPoolExecutor, cpu_count

    if not many or cpu_count() == 1:
        yield _convert
        return
    # A thread would not do, as vl-convert holds the GIL. One process keeps up with the report.
    helper, jobs = ProcessPoolExecutor(1, initializer=_start, initargs=(os.getpid(),)), []
    try:
        yield lambda svg, file: jobs.append(helper.submit(_convert, svg, file))
        for job in jobs:
            job.result()
    except BrokenExecutor as error:
        raise FoldgaugeError(f"The process that draws the figures died ({error!r}).") from None
    finally:
        for job in jobs:
            job.cancel()
        helper.shutdown()


def _start(parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    exit_with(parent)


def _convert(svg: str, file: Path) -> None:
    with whole_file(file) as draft:
        draft.write_bytes(CONVERTERS[file.suffix[1:]](svg))
