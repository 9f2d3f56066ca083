"""`foldgauge sql`."""

from typing import Annotated

from typer import Argument

import foldgauge
from foldgauge.cli import options
from foldgauge.cli.output import print_frame


def sql(
    query: Annotated[str, Argument(help="One SELECT. SHOW TABLES lists what there is.")],
    store: options.Store = None,
    output_format: options.OutputFormat = options.Format.table,
) -> None:
    """Run a read-only query on the store."""
    print_frame(foldgauge.sql(query, store=store), output_format)
