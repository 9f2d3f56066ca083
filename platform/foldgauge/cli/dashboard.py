"""`foldgauge dashboard`."""

import runpy
import sys
from typing import Annotated

from typer import Option

from foldgauge.cli import options


def dashboard(
    port: Annotated[int, Option(min=1, max=65535, help="The port on 127.0.0.1.")] = 8501,
    store: options.Store = None,
) -> None:
    """Serve the dashboards on this machine, until Ctrl-C."""
    from foldgauge_schemas.store import store_path

    # The server runs in this process, so that a signal reaches it and leaves no orphan.
    sys.argv[1:] = [str(store_path(store).absolute()), str(port)]
    runpy.run_module("foldgauge_dashboards", run_name="__main__")
