"""`foldgauge fetch`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import foldgauge
from foldgauge.cli import options
from foldgauge.cli.output import print_frame

Targets = Annotated[
    list[str] | None, Option("--targets", help="Fetch only these, separated by commas.")
]
Include = Annotated[
    str | None, Option("--include", help="Fetch these too: qa, results, all-groups.")
]
BaseUrl = Annotated[
    str | None, Option("--base-url", help="A download area. Default: the Prediction Center's.")
]


def fetch(
    casp_round: Annotated[str, Argument(metavar="ROUND", help="Such as CASP12.")],
    to: Annotated[Path, Option(help="The round's folder is made in this one.")],
    targets: Targets = None,
    include: Include = None,
    base_url: BaseUrl = None,
    timeout: Annotated[float, Option(min=0.1, help="Seconds to wait for the server.")] = 60,
    retries: Annotated[int, Option(min=0, help="Further tries after a failure.")] = 4,
    output_format: options.OutputFormat = options.Format.table,
) -> None:
    """Mirror a CASP round: only new or changed files, resuming any that were cut short."""
    files = foldgauge.fetch(
        casp_round,
        to=to,
        targets=options.split_names(",".join(targets or ())),
        include=options.split_names(include),
        base_url=base_url,
        timeout=timeout,
        retries=retries,
    )
    print_frame(files, output_format)
