"""`foldgauge methods`."""

import sys
from typing import Annotated

from typer import Argument, Option

import foldgauge
from foldgauge.cli import options
from foldgauge.cli.output import print_frame


def methods(
    name: Annotated[
        str | None, Argument(help="List the stored versions of this method and its variants.")
    ] = None,
    versions: Annotated[
        bool, Option("--versions", help="List the stored versions of every method.")
    ] = False,
    source: Annotated[
        bool, Option("--source", help="Print the code of NAME, or of NAME@2.")
    ] = False,
    plugins: options.Plugins = None,
    store: options.Store = None,
    output_format: options.OutputFormat = options.Format.table,
) -> None:
    """List the QA methods and their parameters; with --store also that store's others."""
    frame = foldgauge.list_methods(
        name, versions=versions, source=source, plugins=plugins or (), store=store
    )
    if output_format is not options.Format.table:
        print_frame(frame, output_format)
    elif source:
        for path, text in frame.rows():
            sys.stdout.write(f"# {path}\n{text}\n" if frame.height > 1 else text)
    else:
        print_frame(frame.drop("citation", "version", strict=False), output_format)
