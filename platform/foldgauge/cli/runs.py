"""`foldgauge runs`."""

from typing import Annotated

from typer import Argument, Option

import foldgauge
from foldgauge.cli import options
from foldgauge.cli.output import print_frame
from foldgauge.options import Choice


@options.with_shared_options
def runs(
    run: Annotated[
        str | None, Argument(help="A number or tag: print the leaderboard that it left.")
    ] = None,
    later: Annotated[
        list[str] | None, Argument(help="Others: test each method's change from RUN to each.")
    ] = None,
    *,
    by_target: Annotated[
        bool, Option("--by-target", help="Print each method and target that changed.")
    ] = False,
    measure: Annotated[str | None, Option(help="What to test. Default: pearson.")] = None,
    dataset: options.Dataset = None,
    own: Annotated[
        bool, Option("--own", help="Judge each method on all that it scored, however little.")
    ] = False,
    choice: Choice,
    store: options.Store = None,
    output_format: options.OutputFormat = options.Format.table,
) -> None:
    """List the runs, read an earlier leaderboard, or test later runs against one."""
    frame = foldgauge.runs(
        run,
        *later or (),
        by_target=by_target,
        measure=measure,
        dataset=dataset,
        own=own,
        **vars(choice),
        store=store,
    )
    # The whole frames are too wide for a terminal; CSV and JSON have them.
    if output_format is options.Format.table and run is None:
        frame = frame.drop("inputs", "parameters", "timings", "versions")
    elif output_format is options.Format.table and later and not by_target:
        from foldgauge.output.report.presenting import readable, tests_only

        frame = readable(tests_only(frame))
    print_frame(frame, output_format)
