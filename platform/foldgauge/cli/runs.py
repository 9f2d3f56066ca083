"""`foldgauge runs`."""

from typing import Annotated

from typer import Argument, Option

import foldgauge
from foldgauge.cli import options
from foldgauge.cli.output import print_frame


def runs(
    run: Annotated[
        str | None, Argument(help="A number or tag: print the leaderboard that it left.")
    ] = None,
    later: Annotated[str | None, Argument(help="Another: print what changed.")] = None,
    by_target: Annotated[
        bool, Option("--by-target", help="Print each method and target that changed.")
    ] = False,
    dataset: options.Dataset = None,
    store: options.Store = None,
    output_format: options.OutputFormat = options.Format.table,
) -> None:
    """List the runs, read an earlier leaderboard, or compare two runs."""
    frame = foldgauge.runs(run, later, by_target=by_target, dataset=dataset, store=store)
    if run is None and output_format is options.Format.table:
        # Too wide for a terminal; CSV and JSON have them.
        frame = frame.drop("inputs", "parameters", "timings", "versions")
    print_frame(frame, output_format)
