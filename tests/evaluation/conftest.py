import shutil
import tarfile

import pytest

import foldgauge


@pytest.fixture(scope="session")
def casp12(data, tmp_path_factory):
    store = tmp_path_factory.mktemp("casp12") / "store.duckdb"
    files = [data / "scores/casp12_methods.csv", data / "casp_tables/casp12_category.csv"]
    foldgauge.import_scores(files, dataset="casp12", store=store)
    return store


@pytest.fixture(scope="session")
def casp16_tables(data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("casp16")
    with tarfile.open(data / "scores/casp16_complexes.tar.gz") as tar:
        tar.extractall(folder, filter="data")
    return folder / "casp16_complexes"


@pytest.fixture(scope="session")
def casp16(casp16_tables):
    store = casp16_tables.with_name("store.duckdb")
    foldgauge.import_scores(casp16_tables, dataset="casp16", store=store)
    return store


@pytest.fixture
def own_casp16(casp16, tmp_path):
    """A copy that a test may change."""
    return shutil.copyfile(casp16, tmp_path / "foldgauge.duckdb")
