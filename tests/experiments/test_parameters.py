import shlex
import sys
from pathlib import Path

import numpy as np
import pytest

import foldgauge
from foldgauge.options import Scoring
from foldgauge.pipeline.in_memory import score_pool
from foldgauge.pipeline.requests import methods_of
from foldgauge_schemas.errors import UsageError

SHARING = """
import os, time
from foldgauge.methods.base import shared

@shared
def dear(model):
    with open("calls", "a") as calls:
        calls.write("x")
    return 1.0

def mine(model, mode=0):
    if mode == 2:
        os._exit(3)
    if mode == 4:
        time.sleep(100)
    model.structure.ca[:] += 1
    return dear(model) + float(model.structure.ca[20, 0])
"""


def test_a_sweep_runs_each_combination_and_only_what_is_missing(lab):
    assert lab.score(params=["cutoff=8,12", "power=2"]) == {"scores": 60}
    assert lab.score(params={"power": 2.0, "cutoff": np.arange(8.0, 13, 2)}) == {"scores": 30}
    lab.score(f"tight={lab.plugin}[cutoff=8]")
    assert lab.scores("compact[cutoff=8,power=2]") == pytest.approx(np.square(lab.scores("tight")))
    assert lab.rows("SELECT DISTINCT origin FROM method_summary WHERE method <> 'apollo'") == [
        ("user",)
    ]
    query = "SELECT parameter, value FROM method_parameters JOIN methods USING (method, version)"
    assert lab.rows(f"{query} WHERE method = 'tight' ORDER BY 1") == [
        ("cutoff", "8"),
        ("power", "1"),
    ]
    assert foldgauge.report(methods="apollo,compact[*]").height == 4
    foldgauge.remove(methods="compact[*]")
    assert sorted(lab.rows("SELECT method FROM methods")) == [("apollo",), ("tight",)]


def test_variants_share_inputs_but_not_their_faults(lab):
    Path("mine.py").write_text(SHARING)
    lab.score("mine.py:mine", params="mode=0,1")
    assert Path("calls").read_text() == "x" * 30
    assert lab.scores("mine[mode=0]") == lab.scores("mine[mode=1]")

    for target in ("S0", "S1", "S2", "S3", "S4"):
        foldgauge.remove("data", target=target)
    lab.score("mine.py:mine", params="mode=2,3,4,5", plugin_timeout=0.5)
    assert lab.scores("mine[mode=3]") == lab.scores("mine[mode=5]") == lab.scores("mine[mode=0]")
    causes = lab.rows("SELECT DISTINCT method, cause FROM not_run")
    assert {(method, "timed out" in cause) for method, cause in causes} == {
        ("mine[mode=2]", False),
        ("mine[mode=4]", True),
    }


def test_a_commands_placeholders_are_parameters(lab):
    line = shlex.join([sys.executable, "-Sc", "x = {'a': {n}}; print(x['a'] + 1)"])
    (method,) = methods_of(Scoring(methods=[], plugins=f"add={line}", params="n=2"))
    assert method.name == "add[n=2]"
    lab.score("add=sh -c 'echo {n} # {other}'", params="n=2")
    assert set(lab.scores("add[n=2]")) == {2}


def test_built_in_methods_take_their_papers_parameters(load_pool):
    pool = load_pool("T0759")
    names = ["pcons", "pcons[d0=2.2361]", "wide=pcons[d0=5]", "apollo", "apollo[references=2]"]
    results = score_pool(pool.target, pool.names[:8], pool.structures[:8], names)
    usual, near, wide, nine, two = (result.outcomes for result in results.values())
    assert [e.score for e in near] == pytest.approx([e.score for e in usual], abs=1e-3)
    assert all(a.score > b.score for a, b in zip(wide, usual, strict=True))
    assert two[0].score == nine[0].score
    assert not np.allclose(two[0].errors, nine[0].errors, equal_nan=True)
    chosen = methods_of(Scoring(methods="apollo,pcons", params="references=2"))
    assert {m.name: m.origin for m in chosen}["apollo[references=2]"] == "re-derived"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"params": "cutof=8"}, "compact takes cutoff, power"),
        ({"params": "cutoff=eight"}, "must be a number"),
        ({"params": "cutoff"}, "NAME=V1,V2"),
        ({"params": {"cutoff": range(10**9)}}, "at most 1,000"),
        ({"plugins": (), "methods": ["apollo[references=0.5]"]}, "whole number above 0"),
        ({"plugins": (), "methods": ["pcons=apollo[references=5]"]}, "cannot be called"),
        ({"plugins": {"mine": lambda model, cutoff: 0}}, "--param cutoff=VALUE"),
        ({"plugins": "compact.py"}, "after the colon: compact"),
        ({"plugins": [lambda model: 0]}, "has no name"),
        ({"plugins": [3]}, "not int"),
    ],
)
def test_a_wrong_request_names_its_cause(lab, options, cause):
    with pytest.raises(UsageError, match=cause):
        lab.score(**options)
