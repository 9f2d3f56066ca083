"""`foldgauge remove`."""

import logging
from typing import Annotated

from typer import Option

import foldgauge
from foldgauge.cli import options
from foldgauge.cli.output import print_frame


def remove(
    dataset: Annotated[str | None, Option(help="With no other option, all of it goes.")] = None,
    target: Annotated[str | None, Option(help="Only this target.")] = None,
    model: Annotated[list[str] | None, Option(help="Only this model of the target.")] = None,
    native: Annotated[list[str] | None, Option(help="Only the native of this unit.")] = None,
    method: Annotated[
        list[str] | None,
        Option(
            help="Only this method with its versions, or METHOD@2, or METHOD[*] for its variants."
        ),
    ] = None,
    earlier: Annotated[
        bool, Option("--earlier", help="Only the versions that are not current.")
    ] = False,
    store: options.Store = None,
    output_format: options.OutputFormat = options.Format.table,
) -> None:
    """Delete data from the store. Source files are not touched."""
    removed = foldgauge.remove(
        dataset,
        target=target,
        models=model or (),
        natives=native or (),
        methods=method or (),
        earlier=earlier,
        store=store,
    )
    print_frame(removed, output_format)
    if model:
        logging.getLogger("foldgauge").info("Run `foldgauge score` to renew the pool's consensus.")
