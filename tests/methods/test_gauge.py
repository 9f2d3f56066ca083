"""gauge and gauge-single, on real pools."""

from dataclasses import replace

import numpy as np
import pytest

import foldgauge
from foldgauge.methods.base import CannotScore
from foldgauge.methods.registry import built_in_methods
from foldgauge.pipeline.in_memory import score_pool
from foldgauge_ingest.targets.pools import read_pool
from foldgauge_schemas.records import Confidence
from training import variants

METHODS = built_in_methods()
alone = METHODS["gauge-single"].score


def test_the_mirror_image_is_a_wrong_fold(best, with_atoms):
    assert alone(with_atoms(best, -best.structure.atoms)).score < alone(best).score - 0.2


def test_a_model_without_side_chains_has_a_low_lddt(best, with_atoms, outcomes):
    atoms = best.structure.atoms.copy()
    atoms[:, 4:] = np.nan

    whole, bare = outcomes("gauge", [best, with_atoms(best, atoms)])

    assert bare.details["lddt"] < 0.4 * whole.details["lddt"]


def test_gauge_finds_the_one_good_model_where_consensus_fails(known, scores):
    pool = known("T0860-D1")
    models = pool.models

    assert pool.gdt_ts[scores("apollo", models).argmax()] < 0.2
    assert scores("gauge", models).argmax() == pool.gdt_ts.argmax()


def test_near_copies_of_a_poor_model_hardly_move_gauge(domain, with_atoms, scores):
    models, random = domain.models, np.random.default_rng(0)
    poor = models[np.argsort(domain.gdt_ts)[5]]
    shifts = random.normal(0, 0.15, (40, len(poor.structure.atoms), 1, 3))
    flooded = [*models, *(with_atoms(poor, poor.structure.atoms + shift) for shift in shifts)]

    after = scores("gauge", flooded)

    assert after[: len(models)] == pytest.approx(scores("gauge", models), abs=0.02)
    assert after.argmax() == domain.gdt_ts.argmax()
    assert flooded[scores("apollo", flooded).argmax()].name == poor.name


@pytest.mark.parametrize("copies", [1, 5])
def test_gauge_on_one_model_or_its_copies_is_gauge_single(copies, best, outcomes):
    single = alone(best)

    for estimate in outcomes("gauge", [best] * copies):
        assert estimate.score == pytest.approx(single.score, abs=1e-4)
        assert estimate.details == pytest.approx(single.details, abs=1e-4)


def test_gauge_keeps_a_failure_and_puts_each_estimate_inside_its_interval(
    domain, best, with_atoms, outcomes
):
    collapsed = with_atoms(best, best.structure.atoms * 0)

    failure, *estimates = outcomes("gauge", [collapsed, *domain.models])

    assert isinstance(failure, CannotScore)
    for estimate in estimates:
        details, (low, high) = estimate.details, estimate.error_bounds[:, domain.target.modelled]
        errors = estimate.errors[domain.target.modelled]
        assert 0 <= details["score_low"] <= estimate.score <= details["score_high"] <= 1
        assert 0 <= details["lddt_low"] <= details["lddt"] <= details["lddt_high"] <= 1
        assert ((low <= errors) & (errors <= high)).all()


def test_many_good_models_that_agree_are_not_called_perfect(known, outcomes):
    pool = known("T0951")
    good = [model for model, true in zip(pool.models, pool.gdt_ts, strict=True) if true > 0.9]

    top = max(outcomes("gauge", good[::2]), key=lambda estimate: estimate.score)

    assert top.score < 0.99
    assert top.details["score_low"] < pool.gdt_ts.max()


def sure_of(model, **values):
    rows = {name: np.where(model.structure.present, v, np.nan) for name, v in values.items()}
    return replace(model, confidence=Confidence(**rows))


def test_confidence_moves_the_score_its_way_as_plddt_or_as_an_error(best):
    doubtful, sure = (alone(sure_of(best, plddts=plddt)) for plddt in (35, 95))
    far, near = (alone(sure_of(best, own_errors=error)) for error in (8, 0.5))

    assert doubtful.score + 0.1 < sure.score
    assert far.score + 0.1 < near.score
    assert np.nanmean(doubtful.lddts) + 0.1 < np.nanmean(sure.lddts)


def test_confidence_alone_does_not_lift_a_wrong_fold_over_a_right_one(domain, scores):
    worst = domain.gdt_ts.argmin()
    models = [sure_of(m, plddts=90) if k == worst else m for k, m in enumerate(domain.models)]

    assert domain.gdt_ts[scores("gauge", models).argmax()] > domain.gdt_ts.max() - 0.05


def test_no_confidence_gives_the_scores_of_models_that_have_none(modern, tmp_path):
    target, store = modern / "anti_crispr" / "6IUF_A", tmp_path / "store.duckdb"

    def run(**options):
        foldgauge.run(target, methods="gauge", store=store, **options)
        query = "SELECT score FROM model_scores WHERE method = 'gauge' ORDER BY score DESC"
        return foldgauge.sql(query, store=store)["score"].to_list()

    plain = foldgauge.rank(target)["score"].to_list()
    blind = foldgauge.rank(target, b_factors="plddt", no_confidence=True)["score"].to_list()
    informed = run(b_factors="plddt")

    assert blind == plain
    assert informed != pytest.approx(plain, abs=1e-3)
    assert run(no_confidence=True) == pytest.approx(plain, abs=1e-3)
    assert run() == informed
    lddts = foldgauge.sql("SELECT lddt FROM residue_scores", store=store)["lddt"]
    assert lddts.is_between(0, 1).all() and not lddts.null_count()


@pytest.mark.parametrize(
    ("finish", "most"), [(variants.stretched, 0.002), (variants.relaxed, 0.01)]
)
def test_bond_lengths_and_relaxation_earn_little(finish, most, modern):
    changes = []
    for target in ("T1104-D1", "T1106s1-D1", "T1120-D1"):
        pool = read_pool([modern / "casp15" / target])
        before, after = (
            score_pool(pool.target, pool.names, models, ["gauge-single"])["gauge-single"].outcomes
            for models in (pool.structures, [*map(finish, pool.structures)])
        )
        changes += [new.score - old.score for old, new in zip(before, after, strict=True)]

    assert len(changes) > 10
    assert abs(np.mean(changes)) < most


def test_one_full_length_model_leaves_a_pool_of_domain_models_as_it_was(pools):
    domain = [pools / "T0759-D1" / "models"]
    whole = sorted((pools / "T0759" / "models").iterdir())[0]
    fasta = pools / "T0759" / "sequence.fasta"

    before, after = (foldgauge.rank(paths, sequence=fasta) for paths in (domain, [*domain, whole]))

    both = before.join(after, on="model")
    assert after.height == before.height + 1
    assert both["score_right"].to_list() == pytest.approx(both["score"].to_list(), abs=0.03)


def test_a_narrower_range_judges_the_models_as_if_they_were_cut_to_it(known, with_atoms):
    pool = known("T0759")
    inside = np.arange(len(pool.target.sequence)) < 45
    target, models = replace(pool.target, modelled=inside), pool.models[:6]
    cut = [
        with_atoms(m, np.where(inside[:, None, None], m.structure.atoms, np.nan)) for m in models
    ]

    whole, only = (
        score_pool(target, list("abcdef"), [m.structure for m in each], ["gauge", "proq2", "dope"])
        for each in (models, cut)
    )

    for name, result in only.items():
        found = [estimate.score for estimate in whole[name].outcomes]
        assert found == pytest.approx([e.score for e in result.outcomes], abs=0.002), name


def test_gauge_picks_better_than_consensus_where_the_best_is_not_in_the_middle(modern):
    losses = {"gauge": 0, "apollo": 0}
    for target in sorted((modern / "3drobot").iterdir())[:4]:
        truth = foldgauge.compare(target / "models", native=target / "native.pdb")
        for method in losses:
            ranked = foldgauge.rank(target, method=method).join(truth, on="model")
            losses[method] += truth["gdt_ts"].max() - ranked.sort("score")["gdt_ts"][-1]

    assert losses["gauge"] < losses["apollo"] / 2


@pytest.mark.parametrize(
    "damage",
    [
        lambda atoms, random: atoms + random.normal(0, 2.5, (len(atoms), 1, 3)),
        lambda atoms, random: atoms + random.normal(0, 20, (len(atoms), 1, 3)),
        lambda atoms, random: atoms + random.normal(0, 3, atoms.shape),
        lambda atoms, _: 1.5 * atoms,
        lambda atoms, _: 10 * atoms,
        lambda atoms, _: 0.6 * atoms,
    ],
    ids=["shaken", "scattered", "atoms shaken", "swollen", "ten times", "squeezed"],
)
def test_a_broken_chain_is_not_taken_for_a_good_model(damage, domain, with_atoms):
    for row, most in ((domain.gdt_ts.argmin(), 0.3), (domain.gdt_ts.argmax(), 0.6)):
        model = domain.models[row]
        broken = with_atoms(model, damage(model.structure.atoms, np.random.default_rng(0)))

        assert alone(broken).score < most
        assert alone(sure_of(broken, plddts=95)).score < 0.75
