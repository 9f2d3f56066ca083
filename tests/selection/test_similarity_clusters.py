"""Clusters and the top five of `rank` mean what they say, on real pools."""

import numpy as np
import pytest

from foldgauge.geometry.superposition import superpose
from foldgauge.pipeline.choosing import choose_methods
from foldgauge.pipeline.in_memory import Unscored, score_pools
from foldgauge.selection import similarity
from foldgauge.selection.shortlist import make_shortlist
from foldgauge.selection.similarity import Likeness


def by_true_score(pool, count=None):
    names, structures = pool.names[:count], pool.structures[:count]
    scores = np.array([superpose(model.ca, pool.native.ca).gdt_ts for model in structures])
    likeness = Likeness(pool.target, structures)
    return scores, make_shortlist(
        names, structures, scores, likeness=likeness, with_combinations=False
    )


@pytest.mark.parametrize("references", [100, 8])
def test_unlike_models_share_no_cluster_and_twins_are_not_split(load_pool, monkeypatch, references):
    monkeypatch.setattr(similarity, "_FRESH_REFERENCES", references)
    pool = load_pool("T0951")
    models = range(min(len(pool.names), 40))

    _, shortlist = by_true_score(pool, len(models))

    alike = Likeness(pool.target, pool.structures).between(models, models)
    clusters = np.array([shortlist.clusters[model] for model in models])
    together = clusters[:, None] == clusters
    assert alike.min() < 0.2 < 0.5 < alike[together].min()
    assert alike[~together].max() < 0.95


def test_poor_models_are_not_offered_to_make_up_five(load_pool):
    scores, shortlist = by_true_score(load_pool("T0912-D1"))

    offered = scores[list(shortlist.chosen)]
    assert scores.min() < 0.1 < 0.75 * scores.max() <= offered.min()
    assert offered.tolist() == sorted(offered, reverse=True)


@pytest.mark.parametrize(("target", "method"), [("T0759", "apollo"), ("H1072", "consensus-qs")])
def test_the_pairs_of_scoring_are_used_again(load_pool, complexes, monkeypatch, target, method):
    from foldgauge_ingest.targets.pools import read_pool

    pool = load_pool(target) if method == "apollo" else read_pool([complexes / target])
    given, models = Unscored(pool.target, pool.names, pool.structures), range(len(pool.names))
    (scored,) = score_pools([given], choose_methods([method]), len(models), workers=1)
    fresh = Likeness(pool.target, pool.structures).between(models, models)

    monkeypatch.delattr(Likeness, "_compared")
    reused = Likeness(pool.target, pool.structures, scored.searches).between(models, models)

    np.testing.assert_allclose(reused, fresh, atol=1e-6)
