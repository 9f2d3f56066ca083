import pytest

from foldgauge_schemas.errors import UsageError

SCORES = "SELECT method, model, score FROM model_scores ORDER BY ALL"
TRUTH = "SELECT measure, model, value FROM unit_truth ORDER BY ALL"


def table(header, *rows, target="T1"):
    lines = (f"{target},{model},{row}\n" for model, row in zip("abc", rows, strict=False))
    return f"target,model,{header}\n" + "".join(lines)


def test_another_file_changes_the_truth_only_when_told_to(load, query):
    load({"field.csv": table("gdt_ts", 0.1234)})
    load({"rounded.csv": table("gdt_ts", 0.12)})
    with pytest.raises(UsageError, match=r"1 true gdt_ts values of .*rounded\.csv"):
        load({"mine.csv": table("GDT", 0.5, target="t1")})
    with pytest.raises(UsageError, match="1 true gdt_ts"):
        load({"mine.csv": table("GDT", -1, 0.5)})
    assert query(TRUTH) == [("gdt_ts", "a", 0.12)]
    load({"mine.csv": table("GDT", 0.5)}, columns={"GDT": "gdt_ts"})
    assert query(TRUTH) == [("gdt_ts", "a", 0.5)]


def test_a_method_needs_predictions_to_name(load):
    with pytest.raises(UsageError, match="NAME=predicted"):
        load({"mine.csv": table("lddt", 0.5)}, method="Mine")


def test_files_of_one_name_do_not_overwrite_each_other(load, query):
    load({"A/scores.csv": table("score", 0.1)})
    with pytest.raises(UsageError, match="--method NAME"):
        load({"B/scores.csv": table("score", 0.9)})
    load({"B/scores.csv": table("score", 0.9)}, method="B")
    assert query(SCORES) == [("imported/B", "a", 0.9), ("imported/scores", "a", 0.1)]


@pytest.mark.parametrize("rows", [[0.1], [0.1, ""]])
def test_a_new_version_of_a_file_is_not_blended_with_the_old(load, query, rows):
    load({"mine.csv": table("My", 0.1, 0.2)})
    load({"mine.csv": table("My", *rows)})
    assert query(SCORES) == [("imported/My", "a", 0.1)]


def test_another_batch_or_method_in_the_same_file_drops_nothing(load, query, caplog):
    load({"mine.csv": table("My", 0.1, 0.2)}, dataset="d")
    load({"mine.csv": table("My", 0.3, target="T2")}, dataset="d")
    load({"mine.csv": table("My", 0.4)}, dataset="d", method="My-2")
    load({"patch.csv": table("My", 0.5)}, dataset="d")
    assert sorted(score for *_, score in query(SCORES)) == [0.2, 0.3, 0.4, 0.5]
    assert "older values, which the new files lack, remain" in caplog.text


def test_settling_a_column_undoes_its_first_reading(load, query):
    files = {"f.csv": table("gdt_ts,lddt,junk", "0.1,0.2,0.3")}
    load(files)
    load(files, columns={"lddt": "predicted", "junk": "ignore"})
    assert query(SCORES) == [("imported/lddt", "a", 0.2)]
    assert query(TRUTH) == [("gdt_ts", "a", 0.1)]


def test_whole_tables_stay_apart_and_say_how_to_join_them(load, query, caplog):
    caplog.set_level("INFO")
    load({"casp/results.csv": table("gdt_ts,A", "0.1,0.2")})
    load({"cameo/results.csv": table("gdt_ts,A", "0.3,0.4", target="X1")})
    summary = load({"mine.csv": table("gdt_ts,My", "0.1,0.5") + "t1,b,0.2,0.6\n"})
    assert query("SELECT DISTINCT dataset FROM model_scores ORDER BY 1") == [
        ("cameo-results",),
        ("mine",),
        ("results",),
    ]
    assert "give --dataset 'results'" in caplog.text
    assert summary["targets"].to_list() == [1, 1]


def test_a_rounded_copy_of_the_truth_is_no_contradiction(load, query):
    load({"a.csv": table("gdt_ts", 0.1234, 0.2), "b.csv": table("gdt_ts", 0.12, 0.3)}, dataset="d")
    assert query(TRUTH) == [("gdt_ts", "a", 0.1234)]
