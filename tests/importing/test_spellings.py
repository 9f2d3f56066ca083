import tempfile
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

import foldgauge


def test_targets_that_differ_in_case_stay_apart(load, query):
    rows = [f"{t},m{i},0.{i + k},0.{i}" for k, t in enumerate(["abc", "ABC"]) for i in (1, 2, 3)]
    summary = load({"t.csv": "\n".join(["target,model,mine,gdt_ts", *rows])})
    assert summary["targets", "values", "set_aside"].rows() == [(2, 6, 0)] * 2
    assert query("SELECT target, max(score) FROM model_scores GROUP BY 1 ORDER BY 1") == [
        ("ABC", 0.4),
        ("abc", 0.3),
    ]


def test_two_spellings_of_one_score_are_a_named_conflict(load, query):
    summary = load({"t.csv": "target,model,pool,mine\nT,a,all,0.1\nT,a,,0.2\nT,b,all,0.3\n"})
    assert summary["values", "set_aside"].rows() == [(1, 2)]
    assert query("SELECT model FROM model_scores") == [("b",)]
    assert all("given twice" in cause for (cause,) in query("SELECT cause FROM set_aside_values"))


KEYS = st.tuples(
    st.sampled_from(["abc", "ABC", "Abc", "abc-D1", "x"]),
    st.sampled_from(["m1", "M1", "run/m1", "m1-D1", "m1.pdb", "m2"]),
    st.sampled_from(["", "all", "stage1"]),
)


@settings(max_examples=20)
@given(st.dictionaries(KEYS, st.sampled_from([0.1, 0.5, 0.9]), min_size=4, max_size=20))
def test_what_is_reported_is_what_is_stored(scores):
    with tempfile.TemporaryDirectory() as folder:
        file, store = Path(folder, "t.csv"), Path(folder, "store")
        lines = [",".join([*key, str(score)]) for key, score in scores.items()]
        file.write_text("\n".join(["target,model,pool,mine", *lines]))
        summary = foldgauge.import_scores(file, store=store)
        stored = foldgauge.sql(
            "SELECT count(DISTINCT target), count(*), (SELECT count(*) FROM set_aside_values) "
            "FROM model_scores",
            store=store,
        )
    assert summary["targets", "values", "set_aside"].rows() == stored.rows()


def test_the_steps_that_linking_skips_would_change_nothing(load, query):
    scores = ["T1,a,0.1,0.2", "T1,b,0.5,", "T1,c,oops,0.7", "T2,a,0.3,0.4", "T2,b,0.6,0.9"]
    # A domain's truth sends its dataset through every step on names, pools and repeats.
    datasets = {"a": scores, "b": [*scores, "T9-D1,a,,0.5"], "c": scores}
    lines = [f"{name},{line}" for name, own in datasets.items() for line in own]
    load({"t.csv": "\n".join(["dataset,target,model,mine,gdt_ts", *lines])})

    for table, count in (("predicted_scores", 5), ("true_scores", 4)):
        rows = f"SELECT * EXCLUDE (dataset) FROM {table} WHERE target <> 'T9' AND dataset = "
        a, b, c = (query(f"{rows} '{name}' ORDER BY ALL") for name in datasets)
        assert len(a) == count
        assert a == b == c
