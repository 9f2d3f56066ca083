"""`foldgauge consensus`."""

from typing import Annotated

from typer import Argument, Option

import foldgauge
from foldgauge.cli import options
from foldgauge.cli.output import print_frame


def consensus(
    name: Annotated[str | None, Argument(help="Leave it out to list your definitions.")] = None,
    methods: options.Methods = None,
    rule: Annotated[str, Option(help="average-rank, mean-score or mean-z.")] = "average-rank",
    remove: Annotated[bool, Option("--remove", help="Delete it and its scores.")] = False,
    store: options.Store = None,
    output_format: options.OutputFormat = options.Format.table,
) -> None:
    """Define your own consensus over any methods, imported ones included."""
    members = options.split_names(methods)
    frame = foldgauge.consensus(name, members, rule=rule.lower(), remove=remove, store=store)
    print_frame(frame, output_format)
