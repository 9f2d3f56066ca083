import json
from pathlib import Path

import pytest

import foldgauge
from foldgauge.simulation import simulate_target, write_target

COMPACT = '''
import numpy as np
from foldgauge_schemas.records import Estimate

def compact(model, cutoff=10, power=1.0):
    """Neighbours."""
    ca = model.structure.ca
    neighbours = (np.linalg.norm(ca[:, None] - ca, axis=2) < cutoff).sum(axis=1)
    return Estimate(neighbours.mean() ** power, errors=40 / (1 + neighbours))
'''


@pytest.fixture(scope="session")
def targets(tmp_path_factory):
    folder = tmp_path_factory.mktemp("simulated") / "data"
    for seed in range(6):
        write_target(simulate_target(f"S{seed}", length=40, models=5, seed=seed), folder)
    return folder


@pytest.fixture(scope="session")
def with_apollo(targets):
    store = targets.parent / "apollo.duckdb"
    foldgauge.run(targets, methods=["apollo"], store=store)
    return store.read_bytes()


class Lab:
    """The current folder, with `compact.py` and a store of six small targets."""

    plugin = "compact.py:compact"

    def edit(self, old="", new=""):
        Path("compact.py").write_text(COMPACT.replace(old, new))

    def score(self, plugins=plugin, methods=(), **options):
        """Return what the run computed."""
        before = len(self.rows("FROM runs"))
        foldgauge.score(methods=methods, plugins=plugins, **options)
        runs = self.rows("SELECT computed FROM runs ORDER BY run")[before:]
        return json.loads(runs[0][0]) if runs else {}

    def rows(self, query):
        return foldgauge.sql(query).rows()

    def scores(self, method):
        query = f"SELECT score FROM model_scores WHERE method = '{method}' ORDER BY target, model"
        return foldgauge.sql(query)["score"].to_list()


@pytest.fixture
def lab(with_apollo, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("FOLDGAUGE_STORE", raising=False)
    Path("foldgauge.duckdb").write_bytes(with_apollo)
    lab = Lab()
    lab.edit()
    return lab
