"""The held-out accuracy on complexes, as Markdown tables: ``python -m training.complexes``."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
from sklearn.metrics import roc_auc_score

from foldgauge.methods.base import CannotScore, SingleMethod
from foldgauge.methods.registry import built_in_methods
from foldgauge_schemas.records import Estimate
from training.complexes.combiner import MEASURES, in_true_interface
from training.complexes.held_out import STAGES, Scored, as_pool
from training.complexes.pools import RealPool, true_interfaces

PEERS = ("consensus-qs", "consensus-tm", "plddt", "pdockq", "iptm", "ipsae", "pdockq2", "lis")
FEWEST_MODELS = 5
_LEAST_COVER = 0.8  # CASP's rule for a method to count on a target
_WIDE_RANGE = 0.2  # A correlation means little in a pool whose models differ by less.

Estimates = Sequence[Estimate | None]


def peer_estimates(name: str, pool: RealPool) -> Estimates:
    """Run a consensus or confidence method. It gives None where it cannot score."""
    method = built_in_methods()[name]
    if not isinstance(method, SingleMethod):
        outcomes = method.score(as_pool(pool, {})).outcomes
        return [each if isinstance(each, Estimate) else None for each in outcomes]
    estimates: list[Estimate | None] = [None] * len(pool.models)
    for row, model in enumerate(pool.models):
        with suppress(CannotScore):
            estimates[row] = method.score(replace(model, memo={}))
    return estimates


def _values(estimates: Estimates, name: str) -> np.ndarray:
    field = "score" if name == "fold" else "interface_score"
    return np.array([getattr(each, field, None) for each in estimates], dtype=float)


def loss(pool: RealPool, estimates: Estimates, name: str) -> float:
    """Return the best true score less the first pick's; NaN if too few models were scored."""
    values, true = _values(estimates, name), pool.true(MEASURES[name])
    if np.isfinite(values).mean() < _LEAST_COVER:
        return np.nan
    return float(true.max() - true[values == np.nanmax(values)].mean())


def _pearson(pool: RealPool, estimates: Estimates, name: str) -> float:
    values, true = _values(estimates, name), pool.true(MEASURES[name])
    known = np.isfinite(values)
    if known.mean() < _LEAST_COVER or np.ptp(true) < _WIDE_RANGE:
        return np.nan
    return float(np.corrcoef(values[known], true[known])[0, 1])


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    def cell(value: object) -> str:
        return (
            ("" if np.isnan(value) else f"{value:.3f}") if isinstance(value, float) else str(value)
        )

    for row in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(map(cell, row))} |")
    print()


def _rankings(scored: Sequence[Scored]) -> None:
    pools = [each.pool for each in scored]
    by_method: Mapping[str, Sequence[Estimates]] = {
        **{
            STAGES[stage]: [each.estimates[stage] for each in scored]
            for stage in ("pool", "single")
        },
        **{name: [peer_estimates(name, pool) for pool in pools] for name in PEERS},
    }
    figures = {
        method: np.array(
            [
                [figure(pool, own, name) for name in MEASURES for figure in (loss, _pearson)]
                for pool, own in zip(pools, estimates, strict=True)
            ]
        )
        for method, estimates in by_method.items()
    }
    rows = []
    for method, own in figures.items():
        both = np.stack([own, np.where(np.isnan(own), np.nan, figures["gauge"])])
        means = np.ma.masked_invalid(both).mean(axis=1).filled(np.nan).T
        cells = [f"{theirs:.3f} / {ours:.3f}" for theirs, ours in means]
        rows.append([f"`{method}`", np.isfinite(own[:, 0]).sum(), *cells])
    print("Each cell is the method's mean / gauge's on the same pools.\n")
    _table(["Method", "Pools", "DockQ-wave loss", "r", "TM-score loss", "r"], rows)
    _table(
        ["DockQ-wave loss", *figures],
        [[p.target.name, *(f[k, 0] for f in figures.values())] for k, p in enumerate(pools)],
    )


def _calibration(scored: Scored, stage: str) -> list[float]:
    """Return the errors, the intervals' cover and width, and the local figures of one pool."""
    pool, estimates, figures = scored.pool, scored.estimates[stage], []
    for name, prefix in (("interface", "interface_score"), ("fold", "score")):
        true = pool.true(MEASURES[name])
        low, high = (
            np.array([each.details[f"{prefix}_{end}"] for each in estimates])
            for end in ("low", "high")
        )
        # Nothing is bounded by less than the rounding of a published score.
        inside = (low - 0.005 <= true) & (true <= high + 0.005)
        figures += [
            np.abs(_values(estimates, name) - true).mean(),
            inside.mean(),
            (high - low).mean(),
        ]

    distances = np.minimum(np.hstack([truth.distances for truth in pool.truths]), 60)
    errors = np.hstack(
        [np.vstack([np.asarray(e.errors), np.asarray(e.error_bounds)]) for e in estimates]
    )
    known = np.isfinite(distances + errors[0])
    distances, (error, low, high) = distances[known], errors[:, known]
    figures += [np.corrcoef(np.log1p([error, distances]))[0, 1]]
    figures += [((low <= distances) & (distances <= high)).mean()]

    chances = np.hstack([np.asarray(each.interface_chances) for each in estimates])
    inside = np.hstack([in_true_interface(truth) for truth in pool.truths])
    known = np.isfinite(chances + inside)
    figures += [roc_auc_score(inside[known], chances[known]) if np.ptp(inside[known]) else np.nan]

    misses = [
        np.array([each.parts[a, b] for a, b in pairs.tolist()]) - true_interfaces(truth, pairs)
        for each, seen, truth in zip(estimates, pool.evidence, pool.truths, strict=True)
        for pairs in [seen.layout.interfaces]
    ]
    return [*figures, np.nanmean(np.abs(np.hstack(misses)))]


_CALIBRATION = (
    *(
        f"{of}: {what}"
        for of in ("DockQ-wave", "TM-score")
        for what in ("mean error", "cover", "width")
    ),
    "Residue errors: r of log(1 + Å)",
    "Residue errors: cover",
    "Interface chances: area under the ROC curve",
    "DockQ of each interface: mean error",
)


def print_accuracy(scored: Sequence[Scored]) -> None:
    """Print the rankings of the larger pools, and the calibration on all."""
    _rankings([each for each in scored if len(each.pool.models) >= FEWEST_MODELS])
    means = [np.nanmean([_calibration(each, stage) for each in scored], axis=0) for stage in STAGES]
    _table(
        [f"Mean of {len(scored)} pools", *STAGES.values()], zip(_CALIBRATION, *means, strict=True)
    )
