"""`foldgauge dashboard`."""

import subprocess
import sys

from foldgauge_schemas.store import StorePath, store_path


def server_command(port: int, store: StorePath) -> list[str]:
    """Return the command that serves the dashboards."""
    return [
        sys.executable,
        "-P",
        "-m",
        "foldgauge_dashboards",
        str(store_path(store).absolute()),
        str(port),
    ]


def dashboard(*, port: int = 8501, store: StorePath = None) -> subprocess.Popen[bytes]:
    """Serve the dashboards on 127.0.0.1 in the background. `terminate()` on the result stops them.

    The store need not exist yet: pages show each run's results as they are published.
    """
    return subprocess.Popen(server_command(port, store))
