"""`foldgauge dashboard`."""

import os
from typing import Annotated

from typer import Option

from foldgauge.cli import options


def dashboard(
    port: Annotated[int, Option(min=1, max=65535, help="The port on 127.0.0.1.")] = 8501,
    store: options.Store = None,
) -> None:
    """Serve the dashboards on this machine, until Ctrl-C."""
    from foldgauge.api.dashboard import server_command

    # The server takes this process's place, so that a signal reaches it and leaves no orphan.
    command = server_command(port, store)
    os.execv(command[0], command)
