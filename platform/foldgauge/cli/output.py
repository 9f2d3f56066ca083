"""Printing results. They go to standard output; everything else goes to standard error."""

import sys
from typing import TYPE_CHECKING

from foldgauge.cli.options import Format

if TYPE_CHECKING:
    import polars as pl


def print_frame(frame: "pl.DataFrame", output_format: Format) -> None:
    """Print a whole frame."""
    from foldgauge.tables import to_csv, to_text

    if output_format is Format.json:
        sys.stdout.write(frame.write_json() + "\n")
    else:
        sys.stdout.write(to_csv(frame) if output_format is Format.csv else to_text(frame))
