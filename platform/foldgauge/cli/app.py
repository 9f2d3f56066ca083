"""The `foldgauge` command."""

import atexit
import gc
import io
import logging
import os
import sys
from collections.abc import Callable

import typer

from foldgauge.cli import (
    compare,
    consensus,
    dashboard,
    demo,
    export,
    fetch,
    import_scores,
    methods,
    rank,
    remove,
    report,
    run,
    runs,
    select,
    split,
    sql,
    watch,
)
from foldgauge_schemas.errors import (
    OUT_OF_MEMORY,
    FoldgaugeError,
    UsageError,
    is_interruption,
    is_out_of_memory,
)

COMMANDS: list[Callable[..., None]] = [
    run.run,
    run.ingest,
    run.score,
    compare.compare,
    methods.methods,
    remove.remove,
    consensus.consensus,
    import_scores.import_scores,
    report.report,
    runs.runs,
    split.split,
    dashboard.dashboard,
    fetch.fetch,
    rank.rank,
    select.select,
    demo.demo,
    export.export,
    watch.watch,
    sql.sql,
]

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in COMMANDS:
    app.command()(command)


@app.callback()
def foldgauge() -> None:
    """Which protein model to trust, and which quality-assessment method is really best."""


def main() -> None:
    """Run the command line. Errors that users can act on are printed without a traceback."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # Windows would write a pipe in its code page.
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    # Python's last search for cycles, among numba's objects, would take longer than a comparison.
    atexit.register(gc.freeze)
    # OpenBLAS's idle threads would otherwise spin for a tenth of a second each time it is loaded.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    log = logging.getLogger("foldgauge")
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    try:
        app()
    except FoldgaugeError as error:
        log.error("Error: %s", error)
        sys.exit(2 if isinstance(error, UsageError) else 1)
    except (SystemExit, KeyboardInterrupt):
        raise
    except BaseException as error:  # A panic of polars is no Exception.
        if is_interruption(error):
            sys.exit(130)
        if is_out_of_memory(error) or isinstance(error, OSError):
            log.error("Error: %s", OUT_OF_MEMORY if is_out_of_memory(error) else error)
            sys.exit(1)
        raise
