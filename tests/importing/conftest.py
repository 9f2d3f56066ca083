import pytest

import foldgauge


@pytest.fixture
def store(tmp_path):
    return tmp_path / "store.duckdb"


@pytest.fixture
def query(store):
    return lambda text: foldgauge.sql(text, store=store).rows()


@pytest.fixture
def load(tmp_path, store):
    """Write files, given as name and text, and import them in one command."""

    def run(files, **options):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        paths = [tmp_path / name for name in files]
        return foldgauge.import_scores(paths, **{"store": store} | options)

    return run
