import polars as pl
import pytest

import foldgauge
from foldgauge_schemas.errors import UsageError

SCORES = pl.DataFrame(
    {
        "target": ["T1"] * 3 + ["T2"] * 3,
        "model": ["x", "y", "z"] * 2,
        "gdt_ts": [0.9, 0.5, 0.1] * 2,
        "alpha": [0.9, 0.8, 0.1, 0.3, 0.2, 0.1],
        "beta": [0.2, 0.6, 0.1, None, None, None],
    }
)


@pytest.fixture
def store(tmp_path):
    load(SCORES, tmp_path / "store.duckdb")
    return tmp_path / "store.duckdb"


def load(scores, store):
    scores.write_csv(store.parent / "scores.csv")
    foldgauge.import_scores([store.parent / "scores.csv"], dataset="d", store=store)


def stored(store, method="consensus/mine"):
    query = f"SELECT score FROM model_scores WHERE method = '{method}' ORDER BY target, model"
    return foldgauge.sql(query, store=store)["score"].to_list()


def test_a_consensus_of_imported_methods_follows_its_members(store, caplog):
    board = foldgauge.consensus("mine", ["Alpha", "imported/beta"], rule="mean-score", store=store)

    assert set(board["method"]) == {"consensus/mine", "imported/alpha", "imported/beta"}
    assert stored(store) == pytest.approx([0.55, 0.7, 0.1])
    assert "not run on 1 of the pools: imported/beta scored no model" in caplog.text
    assert foldgauge.sql("FROM not_run", store=store)["target"].to_list() == ["T2"] * 3

    load(SCORES.with_columns(pl.col("beta").fill_null(0.5)), store)

    assert stored(store) == pytest.approx([0.55, 0.7, 0.1, 0.4, 0.35, 0.3])
    assert foldgauge.sql("FROM not_run", store=store).is_empty()


def test_defining_it_again_writes_nothing_and_another_rule_replaces_it(store):
    foldgauge.consensus("mine", ["alpha", "beta"], rule="mean-z", store=store)
    before = store.read_bytes()

    foldgauge.consensus("mine", ["alpha", "beta"], rule="mean-z", store=store)
    assert store.read_bytes() == before

    foldgauge.consensus("mine", ["alpha", "beta"], store=store)
    assert stored(store) == pytest.approx([5 / 6, 5 / 6, 1 / 3])


def test_one_consensus_may_merge_another_but_not_itself(store):
    foldgauge.consensus("mine", ["alpha", "beta"], rule="mean-score", store=store)
    foldgauge.consensus("also", ["consensus/mine", "alpha"], rule="mean-score", store=store)

    with pytest.raises(UsageError, match="consensus consensus/also --remove"):
        foldgauge.remove(methods=["consensus/also"], store=store)
    with pytest.raises(UsageError, match="cannot merge itself"):
        foldgauge.consensus("mine", ["consensus/also", "beta"], store=store)
    with pytest.raises(UsageError, match="is a member of consensus/also"):
        foldgauge.consensus("mine", remove=True, store=store)
    assert stored(store, "consensus/also") == pytest.approx([0.725, 0.75, 0.1])

    assert foldgauge.consensus("also", remove=True, store=store)["method"].to_list() == [
        "consensus/mine"
    ]
    assert "consensus/also" not in foldgauge.sql("FROM method_summary", store=store)["method"]


@pytest.mark.parametrize(
    ("name", "methods", "rule", "cause"),
    [
        ("mine", ["alpha", "c"], "mean-z", "no method 'c'"),
        ("mine", ["alpha", "Alpha"], "mean-z", "two methods or more"),
        ("mine", ["alpha", "beta"], "median", "no rule"),
        ("a,b", ["alpha", "beta"], "mean-z", "cannot name a method"),
    ],
)
def test_a_wrong_definition_is_refused(store, name, methods, rule, cause):
    with pytest.raises(UsageError, match=cause):
        foldgauge.consensus(name, methods, rule=rule, store=store)
    assert foldgauge.consensus(store=store).is_empty()
