import pytest

from foldgauge.simulation import simulate_target, write_target


@pytest.fixture(scope="session")
def simulated():
    return simulate_target(length=50, models=12, difficulty=0.3, seed=2)


@pytest.fixture
def folder(simulated, tmp_path):
    return write_target(simulated, tmp_path)
