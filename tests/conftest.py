import functools
import os
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def user_cache(pytestconfig):
    """Keep out of the developer's own cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FOLDGAUGE_CACHE", str(pytestconfig.cache.mkdir("foldgauge-user")))
        yield


@pytest.fixture(scope="session")
def data():
    default = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("FOLDGAUGE_TEST_DATA", default)).absolute()
    if not folder.is_dir():
        stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        stop(f"no test data at {folder}; set FOLDGAUGE_TEST_DATA")
    return folder


def unpacked(config, archive):
    """Unpack once into pytest's cache. Tests must not write there."""
    cache = config.cache.mkdir("foldgauge")
    folder = cache / f"{archive.name}-{archive.stat().st_size}"
    with FileLock(cache / "lock"):
        if not folder.exists():
            with tarfile.open(archive) as tar:
                tar.extractall(cache / f"partial-{os.getpid()}", filter="data")
            (cache / f"partial-{os.getpid()}").rename(folder)
    return folder


@pytest.fixture(scope="session")
def pools(data, pytestconfig):
    return unpacked(pytestconfig, data / "pools.tar.xz") / "pools"


@pytest.fixture(scope="session")
def decoys(data, pytestconfig):
    return unpacked(pytestconfig, data / "decoys.tar.xz") / "decoys"


@pytest.fixture(scope="session")
def complexes(data, pytestconfig):
    return unpacked(pytestconfig, data / "complexes.tar.xz") / "complexes"


@pytest.fixture(scope="session")
def modern(data, pytestconfig):
    return unpacked(pytestconfig, data / "modern.tar.xz")


@pytest.fixture(scope="session")
def load_pool(pools):
    from training.targets import read_targets

    return functools.cache(lambda target: read_targets(pools / target)[0])


@pytest.fixture
def cli(tmp_path):
    """Run the real command in an empty folder."""

    def run(*arguments, status=0):
        command = [sys.executable, "-m", "foldgauge", *map(str, arguments)]
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=600)
        assert "Traceback" not in result.stderr, result.stderr
        assert result.returncode == status, result.stderr
        return result

    return run
