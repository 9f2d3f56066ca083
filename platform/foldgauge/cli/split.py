"""`foldgauge split`."""

from typing import Annotated

from typer import Argument, Option

import foldgauge
from foldgauge.cli import options
from foldgauge.cli.output import print_frame
from foldgauge.options import Choice


@options.with_shared_options
def split(
    name: Annotated[str | None, Argument(help="Leave it out to list your splits.")] = None,
    *,
    choice: Choice,
    draw: Annotated[
        float | None, Option(help="Draw this share of the chosen proteins, such as 0.25.")
    ] = None,
    seed: Annotated[int, Option(help="Another seed gives another draw.")] = 0,
    rest: Annotated[str | None, Option(help="Name the other proteins' targets too.")] = None,
    dataset: options.Dataset = None,
    remove: Annotated[bool, Option("--remove", help="Forget the split.")] = False,
    store: options.Store = None,
    output_format: options.OutputFormat = options.Format.table,
) -> None:
    """Name a set of targets, such as a test set, for --split."""
    frame = foldgauge.split(
        name,
        **vars(choice),
        draw=draw,
        seed=seed,
        rest=rest,
        dataset=dataset,
        remove=remove,
        store=store,
    )
    print_frame(frame, output_format)
