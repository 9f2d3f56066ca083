"""`foldgauge dashboard`."""

import subprocess
import sys

from foldgauge_schemas.store import StorePath, store_path


def dashboard(*, port: int = 8501, store: StorePath = None) -> subprocess.Popen[bytes]:
    """Serve the dashboards on 127.0.0.1 in the background. `terminate()` on the result stops them.

    The store need not exist yet: pages show each run's results as they are published.
    """
    arguments = [str(store_path(store).absolute()), str(port)]
    return subprocess.Popen([sys.executable, "-P", "-m", "foldgauge_dashboards", *arguments])
