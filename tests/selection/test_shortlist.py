import numpy as np
import polars as pl
import pytest

from foldgauge.selection.clustering import cluster_models
from foldgauge.selection.redundancy import find_redundant
from foldgauge.selection.shortlist import make_shortlist
from foldgauge.selection.top_five import diverse_top_five
from foldgauge.simulation import simulate_target
from foldgauge_schemas.casp_names import submission_of
from foldgauge_schemas.records import Structure
from foldgauge_schemas.writing import write_store


@pytest.fixture(scope="module")
def folds():
    """Six unrelated folds of one length."""
    return [simulate_target(length=60, models=1, seed=seed).native for seed in range(6)]


def without(structure, residues):
    atoms = structure.atoms.copy()
    atoms[residues] = np.nan
    return Structure(structure.sequence, atoms)


def test_names_give_the_same_predictor_as_the_sql_view(tmp_path, pools):
    names = {file.name.removesuffix(".pdb") for file in pools.glob("*/models/*")}
    names |= {"T0283AL123_1u", "3D-JIGSAW_V5-0_TS1", "a_TS1_TS2.x", "x_TS12", "ranked_0"}
    with write_store(tmp_path / "store") as writer:
        rows = pl.DataFrame({"dataset": "d", "target": "t", "model": sorted(names)})
        writer.append("models", rows)
        viewed = writer.connection.sql("SELECT model, predictor FROM model_predictors").fetchall()

    assert {name: (submission_of(name) or [None])[0] for name in names} == dict(viewed)


def test_only_a_repeat_within_one_server_or_family_is_redundant(folds):
    a, b = folds[:2]
    pool = {
        "MULTICOM-NOVEL_TS1": a,
        "MULTICOM-CLUSTER_TS1": a,
        "QUARK_TS1": without(a, slice(30)),
        "QUARK_TS2": a,
        "QUARK_TS3": b,
        "QUARK_TS4": b,
        "model_1": a,
        "model_2": a,
    }

    twins, decisions = find_redundant(list(pool), list(pool.values()))

    assert twins == {0: 1, 5: 4}
    assert decisions[0].reason == "GDT-TS 1.000 to MULTICOM-CLUSTER_TS1, of the same server"


def test_a_cluster_keeps_copies_together_whatever_their_frame_or_gaps(folds):
    turned = Structure(folds[0].sequence, folds[0].atoms[..., [1, 2, 0]] + 20)
    many = [folds[0]] * 20 + [turned, without(folds[0], slice(5))]

    labels = cluster_models([*many, *(s for fold in folds[1:] for s in [fold] * 3)])

    assert set(labels[:20]) == {1}
    assert all(len(set(group)) == 1 for group in labels[22:].reshape(-1, 3))
    assert 1 not in cluster_models([folds[0]] * 3 + folds[1:5])[3:]


@pytest.mark.parametrize(
    ("clusters", "doubted", "expected"),
    [
        ([1, 1, 1, 2, 2, 3, 4, 5], "", [0, 1, 3, 5, 6]),
        ([1, 1, 1, 2, 2, 3, 4, 5], "adf", [0, 1, 4, 6, 7]),
        ([1, 1, 1, 1, 1, 1, 2], "", [0, 1, 6, 2, 3]),
        ([1, 1, 1], "c", [0, 1, 2]),
    ],
)
def test_top_five_keeps_two_then_takes_new_clusters_then_fills_up(clusters, doubted, expected):
    ranking, doubts = range(len(clusters)), dict.fromkeys(doubted, "doubted")

    chosen, decisions = diverse_top_five("abcdefgh", ranking, np.array(clusters), doubts)

    assert chosen == expected
    five = [(d.position, d.model) for d in decisions if d.step == "top five"]
    assert five == [(place, "abcdefgh"[model]) for place, model in enumerate(expected, 1)]


def test_a_copy_never_takes_a_second_place(folds):
    shortlist = make_shortlist("abc", [folds[0], folds[0], folds[1]], np.array([0.9, 0.9, 0.1]))

    assert shortlist.chosen == [0, 2]
    assert shortlist.clusters[0] == shortlist.clusters[1]


def test_a_model_with_no_score_is_never_chosen(folds):
    shortlist = make_shortlist("abc", folds[:3], np.array([0.1, np.nan, 0.5]))

    assert shortlist.chosen == [2, 0]
    assert set(shortlist.clusters) == {0, 2}
