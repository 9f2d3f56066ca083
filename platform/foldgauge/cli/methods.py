"""`foldgauge methods`."""

import foldgauge
from foldgauge.cli import options
from foldgauge.cli.output import print_frame


def methods(
    plugins: options.Plugins = None,
    store: options.Store = None,
    output_format: options.OutputFormat = options.Format.table,
) -> None:
    """List the QA methods, and with --store also those imported into it."""
    frame = foldgauge.list_methods(plugins=plugins or (), store=store)
    wide = output_format is not options.Format.table
    print_frame(frame if wide else frame.drop("citation"), output_format)
