import io
import json
import subprocess
import sys

import polars as pl
import pytest


def test_help_imports_nothing_heavy():
    code = "import sys, foldgauge.cli.app; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert "typer" in loaded.split()
    assert not {"numpy", "polars", "duckdb", "numba", "dask", "httpx"} & set(loaded.split())


def test_run_prints_results_apart_from_messages(cli, pools):
    result = cli("run", pools / "T0759", "--methods", "APOLLO, pcons", "--format", "csv")
    assert set(pl.read_csv(io.StringIO(result.stdout))["method"]) == {"apollo", "pcons"}
    assert "Read 20 model(s)" in result.stderr
    count = cli("sql", "SELECT count(*) AS n FROM model_scores", "--format", "json")
    assert json.loads(count.stdout) == [{"n": 40}]
    assert "Compiling" not in cli("run", pools / "T0759", "--methods", "davis").stderr


def test_compare_scores_the_good_files_and_fails_for_the_bad(cli, pools, tmp_path):
    (tmp_path / "bad.pdb").write_text("")
    native = pools / "T0759/native.pdb"
    result = cli("compare", native, "bad.pdb", "--native", native, "--format", "csv", status=1)
    table = pl.read_csv(io.StringIO(result.stdout))
    assert table.columns == [
        "model",
        *["gdt_ts", "gdt_ha", "tm_score", "maxsub", "rmsd", "lddt", "lddt_checked"],
    ]
    assert table.drop("model").rows() == [pytest.approx((1, 1, 1, 1, 0, 1, 1), abs=1e-4)]
    assert "bad.pdb: the file is empty" in result.stderr


@pytest.mark.parametrize(
    ("words", "status", "cause"),
    [
        (["run", "nowhere"], 1, "no such file"),
        (["score"], 1, "no store"),
        (["sql", "SELECT 1"], 1, "no store"),
        (["run", ".", "--methods", "nonsense"], 2, "no method"),
        (["compare", ".", "--native", ".", "--measures", "gdt"], 2, "no measure"),
        (["run"], 2, "Missing"),
    ],
)
def test_errors_name_their_cause(cli, words, status, cause):
    assert cause in cli(*words, status=status).stderr
