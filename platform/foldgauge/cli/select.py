"""`foldgauge select`."""

from typing import Annotated

from typer import Argument, Option

import foldgauge
from foldgauge.cli import options
from foldgauge.cli.output import print_frame
from foldgauge.cli.rank import Out


def select(
    target: Annotated[str, Argument(help="A target of the store.")],
    dataset: options.Dataset = None,
    pool: Annotated[str | None, Option(help="all, stage1 or stage2.")] = None,
    method: Annotated[
        str | None, Option(help="Any that has scored the pool. Default: gauge, or else another.")
    ] = None,
    out: Out = None,
    store: options.Store = None,
    output_format: options.OutputFormat = options.Format.table,
) -> None:
    """Show the models to look at in a stored pool, and write them as rank does."""
    five = foldgauge.select(target, dataset=dataset, pool=pool, method=method, out=out, store=store)
    print_frame(five, output_format)
