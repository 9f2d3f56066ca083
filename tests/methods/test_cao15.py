from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats

from foldgauge.geometry.dssp import assign_secondary_structure
from foldgauge.methods.base import CannotScore, Pool, PoolMethod
from foldgauge.methods.features.cao15 import FOURTEEN, SIX
from foldgauge.methods.registry import built_in_methods
from foldgauge.simulation import simulate_target
from foldgauge_schemas.records import Estimate
from training.targets import compare_pool

METHODS = built_in_methods()


def make_pool(simulated, models, **scores):
    """Real pairwise scores, and for the other members random ones or those in `scores`."""
    structures = list(models.values())
    pool = Pool(
        target=simulated.target,
        names=list(models),
        structures=structures,
        pair_table=compare_pool(np.array([structure.ca for structure in structures])),
        estimates={},
    )
    for member in sorted(FOURTEEN, key=lambda name: isinstance(METHODS[name], PoolMethod)):
        if isinstance(METHODS[member], PoolMethod):
            pool.estimates[member] = METHODS[member].score(pool).outcomes
        else:
            draws = (np.random.default_rng(list((member + n).encode())).random() for n in models)
            pool.estimates[member] = [Estimate(draw) for draw in draws]
    pool.estimates.update({m.replace("_", "-"): list(map(Estimate, s)) for m, s in scores.items()})
    return pool


def scores_of(result):
    return np.array([outcome.score for outcome in result.outcomes])


def decided(result, step):
    return [decision for decision in result.decisions if decision.step == step]


@pytest.fixture(scope="module")
def easy():
    return simulate_target(length=60, models=60, difficulty=0.4)


@pytest.fixture(scope="module")
def models(easy):
    return dict(list(zip(easy.names, easy.structures, strict=True))[::5])


@pytest.mark.parametrize(("method", "members"), [("consensus-6", SIX), ("consensus-14", FOURTEEN)])
def test_a_consensus_is_the_average_rank_of_its_members(easy, models, method, members):
    pool = make_pool(easy, models)

    ranks = [stats.rankdata(-pool.scores(member)) - 1 for member in members]
    expected = 1 - np.mean(ranks, axis=0) / len(models)
    assert scores_of(METHODS[method].score(pool)) == pytest.approx(expected)


def test_a_server_that_repeats_itself_changes_no_other_score(easy, models):
    repeats = {f"Sim-Alder_TS{k}": models["Sim-Alder_TS1"] for k in range(2, 6)}
    plain = scores_of(METHODS["consensus-14"].score(make_pool(easy, models)))

    result = METHODS["consensus-14"].score(make_pool(easy, models | repeats))

    assert scores_of(result)[:-4] == pytest.approx(plain)
    assert all(plain[0] - 1e-5 < score < plain[0] for score in scores_of(result)[-4:])
    assert [decision.model for decision in decided(result, "redundancy")] == list(repeats)


def test_a_pool_of_one_servers_repeats_is_still_ranked(easy):
    pool = make_pool(easy, {f"a_TS{k}": easy.native for k in (1, 2, 3)})

    result = METHODS["consensus-6"].score(pool)

    assert len(set(scores_of(result))) > 1
    assert [decision.outcome for decision in result.decisions] == ["not applied"]


@pytest.mark.parametrize("method", ["consensus-6", "consensus-14", "mean-score", "mean-z"])
def test_a_member_that_could_not_run_stops_the_consensus_and_a_gap_is_recorded(
    easy, models, method
):
    pool = make_pool(easy, models)
    pool.estimates["opus-psp"][3] = CannotScore("it has no side chains")
    (gap,) = decided(METHODS[method].score(pool), "members")
    assert (gap.model, gap.reason) == (pool.names[3], "no score from opus-psp")

    pool.estimates["opus-psp"] = [CannotScore("it has no side chains")] * len(models)
    with pytest.raises(CannotScore, match=r"opus-psp could not run .*no side chains"):
        METHODS[method].score(pool)


def test_baselines_are_the_means_of_scores_and_of_z_scores(easy, models):
    pool = make_pool(easy, models)
    members = np.array([pool.scores(member) for member in FOURTEEN])

    assert scores_of(METHODS["mean-score"].score(pool)) == pytest.approx(members.mean(axis=0))
    raw_scores = [outcome.raw_score for outcome in METHODS["mean-z"].score(pool).outcomes]
    assert raw_scores == pytest.approx(stats.zscore(members, axis=1, ddof=1).mean(axis=0))


@pytest.mark.parametrize(("best", "expected"), [(0.19, "proq2"), (0.21, "apollo")])
def test_the_switch_uses_proq2_only_on_a_hard_target(easy, models, best, expected):
    pool = make_pool(easy, models, apollo=np.linspace(0.1, best, len(models)))

    assert scores_of(METHODS["proq2-apollo"].score(pool)) == pytest.approx(pool.scores(expected))


def rankings(size, top_of_six, top_of_fourteen):
    six, fourteen = np.linspace(0.5, 0.1, size), np.linspace(0.1, 0.5, size)
    six[top_of_six] = fourteen[top_of_fourteen] = 1
    return {"consensus_6": six, "consensus_14": fourteen}


@pytest.mark.parametrize("like_apollo", ["consensus-6", "consensus-14", "both"])
def test_multicom_takes_the_ranking_whose_top_is_like_apollos(easy, models, like_apollo):
    apollo = make_pool(easy, models).scores("apollo")
    centre, outlier = apollo.argmax(), apollo.argmin()
    tops = {"consensus-6": (centre, outlier), "consensus-14": (outlier, centre), "both": (3, 3)}
    pool = make_pool(easy, models, **rankings(len(models), *tops[like_apollo]))

    result = METHODS["multicom"].score(pool)

    expected = like_apollo.replace("both", "consensus-6")
    assert decided(result, "ranking")[0].outcome == expected
    assert scores_of(result) == pytest.approx(pool.scores(expected), abs=1e-5)
    assert [decision.position for decision in decided(result, "top five")] == [1, 2, 3, 4, 5]
    assert len(decided(result, "combination")) == 5
    (doubted,) = decided(result, "single-model check")
    assert doubted.model == pool.names[pool.scores("qprob").argmin()]


def test_a_leading_server_nearer_to_apollos_top_is_moved_to_first_place(easy, models):
    order = make_pool(easy, models).scores("apollo").argsort()
    joined = models | {"Zhang-Server_TS1": list(models.values())[order[-1]]}
    pool = make_pool(easy, joined, **rankings(len(joined), order[0], order[1]))

    result = METHODS["multicom"].score(pool)

    assert pool.names[scores_of(result).argmax()] == "Zhang-Server_TS1"
    assert decided(result, "top five")[0].model == "Zhang-Server_TS1"
    assert decided(result, "top five")[1].model in {pool.names[model] for model in order[:2]}


def test_on_a_hard_target_secondary_structure_decides(easy, models):
    hard = {"apollo": np.full(len(models), 0.2), **rankings(len(models), 0, 5)}
    pool = make_pool(easy, models, **hard)
    states = assign_secondary_structure(pool.structures[5]).three_states
    prediction = SimpleNamespace(residues=np.arange(60), secondary=np.eye(3)[states])

    (choice,) = decided(METHODS["multicom"].score(replace(pool, prediction=prediction)), "ranking")

    assert choice.outcome == "consensus-14"
    assert "secondary structure" in choice.reason
