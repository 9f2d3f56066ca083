"""What methods add to an average-rank consensus: ablation, subset search and a builder."""

import logging
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from foldgauge.evaluation.fairness import DEFAULT, SHARED, GapRule
from foldgauge.evaluation.judging import ModelResults, judge
from foldgauge.evaluation.measures import FIVE_MEASURES, PICK_MEASURES, pick_values, picks
from foldgauge.evaluation.reader import NotAvailable, remembered
from foldgauge.evaluation.scores import PoolScores, direction
from foldgauge.evaluation.statistics import holm, mean_with_interval, wilcoxon
from foldgauge.evaluation.study import Focus, Study
from foldgauge.evaluation.subsets import MAX_MEMBERS, held_out_losses, subset_losses
from foldgauge.methods.features.cao15 import FOURTEEN
from foldgauge.methods.registry import REPACK
from foldgauge.selection.consensus import RULES, merge
from foldgauge.selection.ranks import tied_ranks

OWN_CONSENSUS = "your consensus"
log = logging.getLogger("foldgauge")


@dataclass(frozen=True, eq=False)
class _Members:
    """K methods on T shared targets: their `ranks` (K, n) and the `truth` (n,) on each."""

    names: list[str]
    proteins: np.ndarray
    ranks: list[np.ndarray]
    truth: list[np.ndarray]


def _voting(study: Study) -> GapRule:
    """Members are cut down to the models that they share, the only ones that all can vote on."""
    return SHARED if study.shared else replace(DEFAULT, in_common=True)


@remembered
def default_members(study: Study) -> tuple[str, ...]:
    """Return the chosen methods; else the 14 of Cao15; else up to 14 that are not combinations.

    Coverage and name decide among more, since accuracy would leak into the cross-validation.
    """
    if study.methods is not None:
        return tuple(study.need_scores().methods)
    pool, kinds = study.need_scores(), study.kinds()
    scored = (~np.isnan(pool.scores) & ~pool.trained_on & ~np.isnan(pool.truth)).sum(axis=1)
    fullest = np.argsort(-scored, kind="stable")
    names = [
        pool.methods[m] for m in fullest if scored[m] >= _voting(study).kept_share * scored.max()
    ]
    if set(FOURTEEN) <= set(names):
        return tuple(sorted(FOURTEEN))
    basic = [n for n in names if kinds.get(n) != "combination" and not n.endswith(REPACK)]
    if len(basic) > len(FOURTEEN):
        log.info("The consensus is of 14 of the %d methods. --methods chooses others.", len(basic))
    return tuple(sorted(basic[: len(FOURTEEN)]))


@remembered
def member_verdicts(study: Study) -> ModelResults:
    members, rule = default_members(study), _voting(study)
    verdicts = judge(study.need_scores().select(members), rule) if len(members) > 1 else None
    if verdicts is None or verdicts.compared.sum() < 2:
        raise NotAvailable(
            "A consensus needs two methods that share targets. Run `foldgauge score`."
        )
    return verdicts


@remembered
def _members(study: Study) -> _Members:
    verdicts = member_verdicts(study)
    pools = list(verdicts.shared_pools())
    return _Members(
        [verdicts.methods[m] for m in np.flatnonzero(verdicts.compared)],
        verdicts.shared_proteins,
        [tied_ranks(scores[verdicts.compared]) for *_, scores in pools],
        [verdicts.pool.truth[at] for _, at, _ in pools],
    )


def ablation(study: Study, focus: Focus) -> pl.DataFrame:
    """Return the consensus of all members, then of all but each. `p` is on Z, against all."""
    members = _members(study)
    worth = []
    for ranks, truth in zip(members.ranks, members.truth, strict=True):
        sums = ranks.sum(axis=0) - np.vstack([np.zeros(len(truth)), ranks])
        worth.append(pick_values(truth) @ picks(-sums).T)
    found = dict(zip(PICK_MEASURES, np.stack(worth, axis=1), strict=True))
    found["top_true"] *= direction(study.yardstick)
    columns = {"targets": np.full(len(members.names) + 1, len(members.truth))}
    for name in ("top_z", "top_true", "loss"):
        columns |= mean_with_interval(name, found[name], proteins=members.proteins)
    change = found["top_z"] - found["top_z"][:, :1]
    p = np.r_[np.nan, wilcoxon(change[:, 1:], members.proteins)]
    columns |= mean_with_interval("z_change", change, proteins=members.proteins)
    columns |= {"p": p, "p_holm": holm(p)}
    table = pl.DataFrame({"without": [None, *members.names], **columns}, nan_to_null=True)
    return table.sort(pl.col("without").is_not_null(), "z_change", "without")


@remembered
def _losses(study: Study) -> np.ndarray:
    members = _members(study)
    if len(members.names) > MAX_MEMBERS:
        raise NotAvailable(
            f"The subset search takes up to {MAX_MEMBERS} methods, not {len(members.names)}. "
            "Choose some with --methods."
        )
    pools = zip(members.ranks, members.truth, strict=True)
    return np.array([subset_losses(ranks, truth.max() - truth) for ranks, truth in pools])


def subsets(study: Study, focus: Focus) -> pl.DataFrame:
    """Return the best subset of any size and of each, with its in-sample and held-out loss."""
    members, losses = _members(study), _losses(study)
    sizes = np.bitwise_count(np.arange(losses.shape[1]))
    proteins = members.proteins
    searches = {"any": np.argsort(sizes, kind="stable")[1:]}
    searches |= {str(k): np.flatnonzero(sizes == k) for k in range(1, len(members.names) + 1)}
    best, held_out = [], []
    for among in searches.values():
        searched = losses.take(among, axis=1)
        best.append(among[searched.sum(axis=0).round(9).argmin()])
        held_out.append(held_out_losses(searched, proteins))
    return pl.DataFrame(
        {
            "size": list(searches),
            "subsets": [len(among) for among in searches.values()],
            "targets": len(losses),
            **mean_with_interval("in_sample_loss", losses[:, best], proteins=proteins),
            **mean_with_interval(
                "cross_validated_loss", np.stack(held_out, axis=1), proteins=proteins
            ),
            "members": [
                ", ".join(
                    study.label(name) for m, name in enumerate(members.names) if subset >> m & 1
                )
                for subset in best
            ],
        },
        nan_to_null=True,
    )


def contributions(study: Study, focus: Focus) -> pl.DataFrame:
    """Return the loss that a method saves, on average, by joining a subset that lacks it."""
    members, losses = _members(study), _losses(study)
    index, bits = np.arange(1, losses.shape[1])[:, None], 1 << np.arange(len(members.names))
    signs = np.where(index & bits, -1.0, 1.0) * (index != bits)
    saved = losses[:, 1:] @ signs / (losses.shape[1] // 2 - 1)
    columns = {"method": members.names, "targets": len(losses)}
    means = mean_with_interval("loss_saved", saved, proteins=members.proteins)
    table = pl.DataFrame({**columns, **means}, nan_to_null=True)
    return table.sort(-pl.col("loss_saved"), "method")


def _judged_with(study: Study, others: PoolScores, rules: dict[str, str]) -> ModelResults:
    """Judge `others` and, under each name of `rules`, that rule's consensus of the members.

    As in the store, a consensus has no score in a pool where a member scored nothing.
    """
    members = study.need_scores().select(default_members(study))
    if len(members.methods) < 2:
        raise NotAvailable("A consensus needs two methods. Run `foldgauge score`.")
    merged = np.full((len(rules), members.models.height), np.nan)
    for _, at in members.spans():
        if np.isfinite(scores := members.scores[:, at]).any(axis=1).all():
            merged[:, at] = [merge(rule, scores)[0] for rule in rules.values()]
    if np.isnan(merged).all():
        raise NotAvailable("No pool was scored by all the members.")
    together = replace(
        others,
        methods=[*rules, *others.methods],
        scores=np.vstack([merged, others.scores]),
        trained_on=np.vstack(
            [members.trained_on.any(axis=0) & ~np.isnan(merged), others.trained_on]
        ),
    )
    return judge(together, study.rule)


@remembered
def beside_members(study: Study) -> ModelResults:
    """Return the results of the members, and of their consensus under each rule."""
    members = replace(study, methods=default_members(study)).verdicts().pool
    rules = {f"{rule} of these {len(members.methods)}": rule for rule in RULES}
    return _judged_with(study, members, rules)


@remembered
def _in_field(study: Study, rule: str) -> ModelResults:
    return _judged_with(study, replace(study, methods=None).verdicts().pool, {OWN_CONSENSUS: rule})


def _rule(focus: Focus) -> str:
    return focus.rule or next(iter(RULES))


def in_field(study: Study, focus: Focus) -> ModelResults:
    """Return the results of all the pool's methods, and of the members' consensus."""
    return _in_field(study, _rule(focus))


def builder(study: Study, focus: Focus) -> pl.DataFrame:
    return beside_members(study).leaderboard(FIVE_MEASURES, "loss", intervals=True)


def field(study: Study, focus: Focus) -> pl.DataFrame:
    table = in_field(study, focus).leaderboard(FIVE_MEASURES, "loss", intervals=True)
    return table.with_columns(rule=pl.lit(_rule(focus)))
