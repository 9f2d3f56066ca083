import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from foldgauge.geometry.pair_search import search_pairs
from foldgauge.geometry.superposition import superpose, tm_scales
from training.targets import compare_pool

MEASURES = ("gdt_ts", "gdt_ha", "tm_score", "maxsub")


def by_file(pool):
    return {item.parts[-1]: s for item, s in zip(pool.items, pool.structures, strict=True)}


def assert_matches_program(results, expected):
    assert len(results) == expected.height > 1000
    for measure in MEASURES:
        gaps = np.abs(
            [getattr(result, measure) for result in results] - expected[measure].to_numpy()
        )
        # A residue on a threshold can fall either way in float32.
        assert (gaps <= 1e-4).mean() >= 0.99, measure
        assert gaps.max() <= 0.01, measure
    assert [result.rmsd for result in results] == pytest.approx(
        expected["rmsd"].to_list(), abs=2e-3
    )


def test_models_against_natives_match_the_tmscore_program(data, load_pool):
    expected = pl.read_csv(data / "reference/truth.csv")
    results = []
    for target, model in expected.select("target", "model").rows():
        pool = load_pool(target)
        rows = pool.whole_native.rows_of(by_file(pool)[model])
        results.append(superpose(rows.ca, pool.whole_native.structure.ca))
    assert_matches_program(results, expected)


def test_pairs_of_models_match_the_tmscore_program(data, load_pool):
    expected = pl.read_csv(data / "reference/pairs.csv")
    results = []
    for target, a, b in expected.select("target", "model_a", "model_b").rows():
        models = by_file(load_pool(target))
        results.append(superpose(models[a].ca, models[b].ca))
    assert_matches_program(results, expected)


def plain_search(model, reference):
    """The program's search, one fit at a time."""
    length = np.isfinite(reference[:, 0]).sum()
    shared = np.isfinite(model[:, 0] + reference[:, 0])
    x, y, n = model[shared], reference[shared], shared.sum()
    d0, cutoff = tm_scales(length)
    best = np.zeros(5)
    for size in {n >> k for k in range(5) if n >> k > 4} | {min(4, n)}:
        for start in range(n - size + 1):
            chosen = np.arange(start, start + size)
            for iteration in range(21):
                xc, yc = x - x[chosen].mean(0), y - y[chosen].mean(0)
                u, _, vt = np.linalg.svd(xc[chosen].T @ yc[chosen])
                u[:, -1] *= np.linalg.det(u @ vt)
                d = np.linalg.norm(xc @ u @ vt - yc, axis=1)
                scores = [(1 / (1 + (d / d0) ** 2)).sum(), *((d <= t).sum() for t in (1, 2, 4, 8))]
                best = np.maximum(best, scores)
                limit = cutoff + (1 if iteration else -1)
                while (d < limit).sum() < 3:
                    limit += 0.5
                previous, chosen = chosen, np.flatnonzero(d < limit)
                if iteration and np.array_equal(previous, chosen):
                    break
    return best[0] / length, best[1:].mean() / length


def random_walk(rng, length):
    steps = rng.normal(size=(length, 3))
    return np.cumsum(3.8 * steps / np.linalg.norm(steps, axis=1, keepdims=True), axis=0)


@given(st.integers(0, 10_000), st.integers(8, 40), st.floats(0.1, 6))
def test_search_equals_its_plain_twin(seed, length, noise):
    rng = np.random.default_rng(seed)
    reference = random_walk(rng, length)
    model = reference + rng.normal(scale=noise, size=reference.shape)
    model[rng.integers(length)] = reference[rng.integers(length)] = np.nan
    result = superpose(model, reference)
    assert (result.tm_score, result.gdt_ts) == pytest.approx(
        plain_search(model, reference), abs=1e-4
    )


@pytest.mark.parametrize("length", [1, 2, 3, 4, 5, 31, 32, 33, 64, 700])
@pytest.mark.parametrize("turn", [[0, 0, 0], [np.pi, 0, 0], [0, np.pi, 0], [1, 2, -0.5]])
@pytest.mark.parametrize("collinear", [False, True])
def test_rigid_motion_is_undone(length, turn, collinear):
    reference = random_walk(np.random.default_rng(length), length)
    if collinear:
        reference = np.outer(np.arange(length), [0, 0, 3.8])
    model = Rotation.from_rotvec(turn).apply(reference) + 500
    result = superpose(model, reference)
    assert (result.gdt_ha, result.tm_score) == pytest.approx((1, 1), abs=1e-4)
    assert result.move(model) == pytest.approx(reference, abs=0.02)
    assert np.linalg.det(result.rotation) == pytest.approx(1, abs=1e-5)


def test_mirror_image_is_a_wrong_fold(load_pool):
    native = load_pool("T1006").native.ca
    assert superpose(native * [1, 1, -1], native).tm_score < 0.4


def test_collapsed_model_scores_low_but_finite(load_pool):
    native = load_pool("T1006").native.ca
    assert 0 < superpose(np.zeros_like(native), native).tm_score < 0.2


def test_no_shared_residue_scores_zero():
    model, reference = np.ones((2, 10, 3))
    model[:5] = reference[5:] = np.nan
    result = superpose(model, reference)
    assert result.gdt_ts == result.tm_score == 0
    assert np.isnan(result.rmsd)


def test_pool_table_equals_single_searches_in_both_directions(load_pool):
    structures = sorted(load_pool("T0644").structures, key=lambda s: s.present.sum())
    ca = np.array([s.ca for s in [*structures[:45:5], *structures[-2:], structures[-1]]])
    table = compare_pool(ca)
    for i, model in enumerate(ca):
        results = [superpose(model, reference) for reference in ca]
        lengths = np.isfinite(ca[:, :, 0]).sum(axis=1)
        assert table.tm_score[i] == pytest.approx([r.tm_score for r in results], abs=2e-4)
        assert table.gdt_ts[i] == pytest.approx(
            [r.gdt_ts for r in results] * lengths / ca.shape[1], abs=2e-3
        )
        distances = np.ma.masked_invalid([r.distances for j, r in enumerate(results) if j != i])
        assert table.mean_distances()[i] == pytest.approx(
            distances.mean(axis=0).filled(np.nan), abs=0.02, nan_ok=True
        )


@pytest.mark.parametrize("length", [60, 200])  # The directions share a search only when short.
def test_one_direction_alone_equals_its_row_among_both(length):
    rng = np.random.default_rng(length)
    ca = np.array([random_walk(rng, length) for _ in range(2)])
    ca[1, :20] = np.nan
    keys, wanted = np.arange(2), np.array([[0, 1], [1, 0]])
    both = search_pairs(keys, ca, wanted).values
    assert not np.array_equal(*both)
    for pair, row in zip(wanted, both, strict=True):
        assert np.array_equal(search_pairs(keys, ca, pair[None]).values[0], row)
