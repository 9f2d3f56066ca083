import gzip
from pathlib import Path

import pytest

FORMATS = sorted(Path(__file__).with_name("formats").glob("*.duckdb.gz"))


@pytest.fixture(params=FORMATS, ids=lambda file: file.name)
def released(request, tmp_path):
    """A store of each released format, named after it and alone in its folder."""
    file = tmp_path / "released" / request.param.stem
    file.parent.mkdir()
    file.write_bytes(gzip.decompress(request.param.read_bytes()))
    return file
