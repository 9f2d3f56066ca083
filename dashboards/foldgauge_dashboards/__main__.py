"""`python -m foldgauge_dashboards STORE PORT`, which `foldgauge dashboard` runs."""

import gc
import importlib
import os
import sys
from pathlib import Path

import numpy as np
from streamlit.web import cli

from foldgauge.evaluation.measures import pool_measures
from foldgauge_dashboards.layout import read_ahead

_SETTINGS = {
    "server.address": "127.0.0.1",
    "server.headless": "true",
    "server.fileWatcherType": "none",
    "browser.gatherUsageStats": "false",
    "client.toolbarMode": "viewer",
    "client.showErrorLinks": "false",
    # Streamlit's own export would hand a spreadsheet names that it runs as formulas.
    "client.disableDataExport": "true",
    "runner.magicEnabled": "false",
    "runner.postScriptGC": "false",
    "theme.light.primaryColor": "#2c7bb6",
    "theme.dark.primaryColor": "#3f90da",
}
# Only pages of these hosts get data, so another site cannot pose as this one.
_HOSTS = ("127.0.0.1", "localhost")


def main() -> None:
    """Load what the first page needs, so that it draws at once, and serve."""
    os.environ["FOLDGAUGE_STORE"], port = sys.argv[1:]
    for module in ("pandas", "scipy.cluster.hierarchy"):
        importlib.import_module(module)
    pool_measures(np.eye(3), np.arange(3.0))
    gc.freeze()
    read_ahead()
    flags = [f"--{name}={value}" for name, value in (_SETTINGS | {"server.port": port}).items()]
    flags += [f"--server.allowedHosts={host}" for host in _HOSTS]
    cli.main(["run", str(Path(__file__).parent / "app.py"), *flags])


if __name__ == "__main__":
    main()
