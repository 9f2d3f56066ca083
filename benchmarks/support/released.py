"""The released program, as a peer."""

import io
import os
import subprocess
import tarfile
from pathlib import Path

RELEASE = "fa305cc"


def environment_of(commit: str, folder: Path) -> dict[str, str]:
    """Unpack a commit into `folder`, and return the environment in which Python imports it."""
    archive = subprocess.check_output(["git", "archive", commit], cwd=Path(__file__).parents[2])
    with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
        tar.extractall(folder, filter="data")
    roots = (str(folder / root) for root in ("schemas", "ingest", "platform", "dashboards"))
    return os.environ | {"PYTHONPATH": os.pathsep.join(roots)}
