import pytest

import foldgauge
from foldgauge_schemas.errors import UsageError


def test_a_draw_keeps_proteins_whole_and_follows_its_seed(own_casp16):
    def drawn(name, seed):
        rows = foldgauge.split(name, draw=0.5, seed=seed, rest=f"not-{name}", store=own_casp16)
        assert rows.height == 39
        assert rows.group_by("protein").n_unique()["split"].max() == 1
        return rows.filter(split=name).select("target", "protein")

    first, again, other = drawn("a", 1), drawn("b", 1), drawn("c", 2)

    assert first["protein"].n_unique() == 18  # Of 37: T1249 and T1294 have two targets each.
    assert first.equals(again)
    assert not first.equals(other)


def test_a_split_is_listed_shown_never_replaced_and_removed(own_casp16):
    store = {"store": own_casp16}
    made = foldgauge.split("held", targets="t1249v1o,H120*", exclude="H1204", rest="rest", **store)

    assert made.filter(split="held")["target"].to_list() == ["H1202", "H1208", "T1249v1o"]
    assert "T1249v2o" not in made["target"]
    assert foldgauge.split(**store).select("split", "targets").rows() == [("held", 3), ("rest", 35)]
    with pytest.raises(UsageError, match="already a split held"):
        foldgauge.split("held", targets="H1204", **store)
    assert foldgauge.split("HELD", **store).equals(made.filter(split="held"))
    assert foldgauge.split("held", remove=True, **store)["split"].to_list() == ["rest"]


def test_a_condition_chooses_the_targets_of_a_split(own_casp16):
    found = foldgauge.split("hard", where="best_dockq_wave < 0.5", store=own_casp16)
    query = "SELECT target FROM target_truth WHERE measure = 'dockq_wave' GROUP BY 1 HAVING "
    expected = foldgauge.sql(query + "max(value) < 0.5", store=own_casp16)["target"]

    assert 0 < found.height < 39
    assert set(found["target"]) == set(expected)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"targets": "H9999"}, "no target 'H9999'"),
        ({"draw": 25}, "between 0 and 1"),
        ({"where": "dockq_wave > 0.5"}, "whole targets"),
        ({"where": "false"}, "No target meets"),
        ({"targets": "*", "rest": "train"}, "No protein is left"),
    ],
)
def test_a_split_that_cannot_be_made_says_why(own_casp16, options, message):
    with pytest.raises(UsageError, match=message):
        foldgauge.split("test", **options, store=own_casp16)
    assert foldgauge.split(store=own_casp16).is_empty()
