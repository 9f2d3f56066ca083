import os
import shlex
import sys

import pytest

import foldgauge
from foldgauge.simulation import simulate_target, write_target
from foldgauge_schemas.errors import UsageError

PLUGINS = '''
import os, time
import numpy as np
from foldgauge.methods.base import PoolMethod
from foldgauge_schemas.records import Estimate

def spread(model):
    """Compact is good."""
    print("chatter")
    return Estimate(-np.nanstd(model.structure.ca), errors=np.ones(len(model.target.sequence)))

def raises(model):
    return 1 / 0

def dies(model):
    os._exit(7)

def hangs(model):
    time.sleep(1000)

def words(model):
    return "good"

def not_a_number(model):
    return float("nan")

def short_errors(model):
    return Estimate(0.5, errors=[1.0])

METHOD = PoolMethod(
    name="doubled", title="Twice APOLLO", origin="own", needs=("apollo",),
    score=lambda pool: 2 * pool.scores("apollo"),
)
'''


@pytest.fixture
def run(tmp_path):
    target = write_target(simulate_target("S1", length=40, models=4, seed=1), tmp_path / "data")
    (tmp_path / "mine.py").write_text(PLUGINS)
    store = tmp_path / "store.duckdb"

    def run(*plugins, **options):
        foldgauge.run(target, methods=["apollo"], plugins=plugins, store=store, **options)
        return lambda query: foldgauge.sql(query, store=store).rows()

    return run


def test_functions_are_scored_cached_and_rescored_when_edited(run, tmp_path):
    file = tmp_path / "mine.py"
    rows = run(f"{file}:spread", str(file))
    assert sorted(rows("SELECT method FROM method_summary")) == [
        ("apollo",),
        ("doubled",),
        ("spread",),
    ]
    assert rows("SELECT title FROM methods WHERE method = 'spread'") == [("Compact is good.",)]
    assert rows("SELECT count(*) FROM residue_scores WHERE method = 'spread'") == [(160,)]
    totals = dict(rows("SELECT method, sum(score) FROM model_scores GROUP BY 1"))
    assert totals["doubled"] == pytest.approx(2 * totals["apollo"])

    run(f"{file}:spread")
    file.write_text(PLUGINS.replace("-np.nanstd", "np.nanstd"))
    run(f"{file}:spread")
    assert rows("SELECT computed FROM runs WHERE run > 1") == [('{"scores": 4}',)]


def test_faults_are_recorded_and_the_others_finish(run, tmp_path):
    causes = {
        "raises": "ZeroDivisionError",
        "dies": "exit status 7",
        "hangs": "timed out",
        "words": "neither a number",
        "not_a_number": "nan",
        "short_errors": "40 distances",
    }
    rows = run(*(f"{tmp_path / 'mine.py'}:{name}" for name in causes), plugin_timeout=1)
    assert rows("SELECT method, count(*) FROM model_scores GROUP BY 1") == [("apollo", 4)]
    failures = rows("SELECT method, cause FROM not_run")
    assert len(failures) == 4 * len(causes)
    for method, cause in failures:
        assert causes[method] in cause


def test_outside_commands(run):
    def python(code, *words):
        return shlex.join([sys.executable, "-c", f"import os, sys, time; {code}", *words])

    rows = run(
        "one=" + python("print('size:', os.path.getsize(sys.argv[1]))"),
        "all="
        + python(
            "[print(f, os.path.getsize(f'{sys.argv[1]}/{f}')) for f in os.listdir(sys.argv[1])]",
            "{models}",
        ),
        "fails=" + python("sys.exit('no licence')"),
        "slow=" + python("time.sleep(1000)"),
        "absent=no-such-program",
        plugin_timeout=2,
    )
    query = "SELECT model, score FROM model_scores WHERE method = '{}' ORDER BY 1"
    assert rows(query.format("one")) == rows(query.format("all"))
    assert len(rows(query.format("one"))) == 4
    causes = dict(rows("SELECT method, cause FROM not_run"))
    assert "no licence" in causes["fails"]
    assert "timed out" in causes["slow"]
    assert "cannot be started" in causes["absent"]


def test_entry_point_is_found(run, tmp_path, monkeypatch):
    info = tmp_path / "mine-1.0.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: mine\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[foldgauge.methods]\ncompact = mine:spread\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    assert "compact" in foldgauge.list_methods()["method"]
    foldgauge.ingest(tmp_path / "data", store=tmp_path / "store.duckdb")
    board = foldgauge.score(methods=["compact"], store=tmp_path / "store.duckdb")
    assert board["method"].to_list() == ["compact"]


@pytest.mark.parametrize(
    ("plugin", "cause"),
    [
        ("nowhere.py:f", "no plugin file"),
        ("no_such_module:f", "No module"),
        ("apollo=true", "cannot be called"),
    ],
)
def test_wrong_plugin_is_a_usage_error(run, plugin, cause):
    with pytest.raises(UsageError, match=cause):
        run(plugin)
