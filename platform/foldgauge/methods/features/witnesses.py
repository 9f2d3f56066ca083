"""What the other models of a pool say of each one, for `gauge`.

Each model is compared with the others as if they were the native. They count by how far
`gauge-single` trusts them, not by how many they are, and near-copies share one vote.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from foldgauge.geometry.local_agreement import local_agreement
from foldgauge.geometry.pairs import PairTable
from foldgauge.methods.features.calibration import error_share
from foldgauge_schemas.records import Structure

SHARPNESS = 8.0
"""A model that is thought 0.1 better counts e^0.8 times as much as a witness."""
BROAD_SHARPNESS = 4.0
"""The same for the first round, which only asks how widely a model is agreed with."""
LEADER_SHARPNESS = 80.0
"""The same for the chance of being the best."""
AGREEMENT_WORTH = 0.5
LOCAL_WITNESSES = 8
GOOD, SAMPLES = (0.5, 0.7), 5
SAME_MODEL = 0.02  # Å
LAYOUTS = {"pool-whole": (11, 14), "pool-residues": (15, 0)}
"""How many of each calibration's inputs are context, and how many are merits."""


@dataclass(frozen=True, eq=False)
class Singles:
    """What `gauge-single` says of N models, as if they lacked nothing. NaN where it failed.

    Attributes
    ----------
    gdt_ts, lddt, coverage, built : ndarray, shape (N,)
    sureness : ndarray, shape (N,)
        The predictor's mean confidence; NaN if there is none.
    blind_lddt : ndarray, shape (N,)
        `lddt` without that confidence.
    errors, lddts : ndarray, shape (N, L)
    """

    gdt_ts: np.ndarray
    lddt: np.ndarray
    coverage: np.ndarray
    built: np.ndarray
    sureness: np.ndarray
    blind_lddt: np.ndarray
    errors: np.ndarray
    lddts: np.ndarray

    @property
    def quality(self) -> np.ndarray:
        """GDT-TS over the whole judged range; 0 where there is none."""
        return np.asarray(np.nan_to_num(self.gdt_ts * self.coverage))

    @property
    def lead(self) -> np.ndarray:
        """The same for the mean of GDT-TS and lDDT, which says best which model is the best."""
        return np.asarray(np.nan_to_num(self.coverage * (self.gdt_ts + self.lddt) / 2))


@dataclass(frozen=True, eq=False)
class Votes:
    """How the N models of a pool, of which R are references, bear on each one.

    Attributes
    ----------
    voters : ndarray, shape (N, R)
        How many other models each reference stands for.
    vote : ndarray, shape (N,)
        Each model's share of the votes of its near-copies.
    trust : ndarray, shape (N,)
    plain, broad, trusted : ndarray, shape (N, R)
        Three weighings of the other models, each adding up to 1: by their votes; by their votes and
        a little by their scores, without the model's copies; and by trust.
    own : ndarray, shape (N,)
        The model's own part of the trust of all.
    agreement : ndarray, shape (N,)
        With the models that are not its copies.
    variety : float
        1 if a model has an independent witness; 0 if the pool is copies of one model.
    """

    voters: np.ndarray
    vote: np.ndarray
    trust: np.ndarray
    plain: np.ndarray
    broad: np.ndarray
    trusted: np.ndarray
    own: np.ndarray
    agreement: np.ndarray
    variety: float


def count_votes(pairs: PairTable, singles: Singles) -> Votes:
    """Weigh the models of a pool, whose references are all its models or a panel of them."""
    quality, references, scored = singles.quality, pairs.references, np.isfinite(singles.gdt_ts)
    panel = pairs.panel
    voters = pairs.others * scored[references] * (panel.stands_for if panel else 1.0)
    better = np.maximum(quality[:, None], quality[references])
    copies = copies_among(pairs.rmsd, better, voters)
    vote = scored / (1 + copies.sum(axis=1))
    if panel:
        # Every model has met the references, so their copies are counted, not estimated.
        theirs = copies_among(pairs.rmsd.T, better.T, pairs.others.T * scored)
        vote = panel.votes.copy()
        vote[references] = 1 / (1 + theirs.sum(axis=1))

    # What models agree on without being copies is likely to be true, whatever their scores.
    independent = vote[references] * (voters - copies)
    count = independent.sum(axis=1)
    broad = _shares(independent * np.exp(BROAD_SHARPNESS * quality[references]))
    agreement = (broad * pairs.gdt_ts).sum(axis=1) / _own_shares(pairs) * count / (1 + count)
    trust = vote * np.exp(SHARPNESS * (quality + AGREEMENT_WORTH * agreement))
    own = trust / (trust + voters @ trust[references] + 1e-30)
    plain, trusted = (_shares(voters * weights[references]) for weights in (vote, trust))
    return Votes(
        voters, vote, trust, plain, broad, trusted, own, agreement, min(float(np.median(count)), 1)
    )


class Testimony:
    """The inputs of `gauge`'s calibrations: `whole`, of shape (N, k), and `residues`."""

    def __init__(self, pairs: PairTable, structures: Sequence[Structure], singles: Singles) -> None:
        self._singles, references, has = singles, pairs.references, np.isfinite(pairs.ca[:, :, 0])
        self.votes = votes = count_votes(pairs, singles)
        chosen = np.argsort(-votes.trust[references], kind="stable")[:LOCAL_WITNESSES]
        local = local_agreement(structures, has, references[chosen], votes.trusted[:, chosen])
        self._local = np.where(np.isnan(local), singles.lddts[..., None], local)
        self._apart = pairs.mean_distances(votes.trusted)
        known = votes.trusted @ np.isfinite(singles.errors[references]) + 1e-30
        self._their_errors, self._their_lddts = (
            votes.trusted @ np.nan_to_num(values[references]) / known
            for values in (singles.errors, singles.lddts)
        )

        merits = _merits(pairs, singles, votes)
        mean_local = np.nansum(self._local, axis=1) / np.maximum(has.sum(axis=1), 1)[:, None]
        merits["local"], merits["side chains"] = mean_local.T
        # Each merit is taken from its mean over the pool, so all models share one context.
        weights = votes.vote * np.exp(BROAD_SHARPNESS * singles.quality)
        mean = {k: _shares(weights * np.isfinite(m)) @ np.nan_to_num(m) for k, m in merits.items()}
        smallness, is_sure = 1 / (1 + votes.vote.sum()), np.isfinite(singles.sureness)
        built, sure = np.nan_to_num([singles.built, is_sure]) @ _shares(votes.vote)
        levels = [mean[name] for name in ("gdt_ts", "lddt")]
        context = [mean[name] for name in ("supported", "broad", "plainly close", "side chains")]
        context += [smallness, built, sure, sure * (mean["sureness"] - mean["lddt"])]
        context.append(_roughness(pairs, singles, votes))
        self.whole = np.column_stack(
            [
                np.tile([*levels, *levels, *context], (len(has), 1)),
                *(np.nan_to_num(merit - mean[name]) for name, merit in merits.items()),
                np.c_[is_sure, singles.built, np.full(len(has), smallness)],
            ]
        )
        about = [singles.gdt_ts, singles.lddt, merits["broad"], votes.own, singles.built, is_sure]
        self._about_models = np.column_stack([*about, np.full(len(has), smallness)])

    def residues(self, rows: np.ndarray) -> np.ndarray:
        """Return some models' inputs for each residue, shape (n, L, k); NaN where one has none."""
        alone, lddts, apart = (
            self._singles.errors[rows],
            self._singles.lddts[rows],
            self._apart[rows],
        )
        unseen, theirs = np.isnan(apart), self._their_errors[rows]
        # The distance from a witness and the witness's own error add up like independent ones.
        distances = [np.where(unseen, alone, d) for d in (apart, np.hypot(apart, theirs), theirs)]
        columns = [
            *(error_share(alone), lddts) * 2,
            *map(error_share, distances),
            *np.moveaxis(self._local[rows], -1, 0),
            np.where(unseen, lddts, self._their_lddts[rows]),
            *self._about_models[rows].T[..., None],
        ]
        return np.stack(np.broadcast_arrays(*columns), axis=-1)


def _merits(pairs: PairTable, singles: Singles, votes: Votes) -> dict[str, np.ndarray]:
    quality, own, shares = singles.quality, votes.own, _own_shares(pairs)[:, None]
    alike, close = pairs.gdt_ts / shares, pairs.s_score / shares
    backing = (1 - own[:, None]) * votes.trusted * alike
    return {
        "gdt_ts": singles.gdt_ts,
        "lddt": singles.lddt,
        "blind lddt": singles.blind_lddt,
        "sureness": singles.sureness,
        # A model is one of its own witnesses, so a good one among bad ones keeps its place.
        "supported": own + backing.sum(axis=1),
        "vouched": own * quality + backing @ quality[pairs.references],
        "near the leader": _near_leader(pairs, votes, alike, singles.lead),
        "near the favourite": _near_leader(pairs, votes, alike, singles.lead + votes.agreement / 2),
        "broad": (votes.broad * alike).sum(axis=1),
        "broadly close": (votes.broad * close).sum(axis=1),
        "plain": (votes.plain * alike).sum(axis=1),
        "plainly close": (votes.plain * close).sum(axis=1),
    }


def _near_leader(pairs: PairTable, votes: Votes, alike: np.ndarray, lead: np.ndarray) -> np.ndarray:
    """Return each model's likeness to whichever is best, by each one's chance of being so.

    Agreement with many finds the poor models, but the best is seldom in the middle.
    """
    chances = votes.vote * np.exp(LEADER_SHARPNESS * (lead - lead.max()))
    theirs = votes.voters * chances[pairs.references]
    return np.asarray((chances + (theirs * alike).sum(1)) / (chances + theirs.sum(1) + 1e-300))


def _roughness(pairs: PairTable, singles: Singles, votes: Votes) -> float:
    """Return how much `gauge-single`'s scores differ, for how much the models do. Much is noise."""
    weights, quality = _shares(votes.vote)[:, None] * votes.plain, singles.quality
    unlike = 1 - pairs.gdt_ts / _own_shares(pairs)[:, None]
    gaps = np.abs(quality[:, None] - quality[pairs.references])
    return float((weights * gaps).sum() / ((weights * unlike).sum() + 0.03))


def _own_shares(pairs: PairTable) -> np.ndarray:
    """Return the share of the target that each model has, to restate scores over its residues."""
    return np.asarray(np.maximum(np.isfinite(pairs.ca[:, :, 0]).mean(axis=1), 1e-9))


def _shares(weights: np.ndarray) -> np.ndarray:
    return np.asarray(weights / (weights.sum(axis=-1, keepdims=True) + 1e-30))


def copies_among(rmsd: np.ndarray, quality: np.ndarray, voters: np.ndarray) -> np.ndarray:
    """Return how many of `voters` are copies of each row's model; all of shape (N, R).

    Poor models are close only by a common origin, and share one vote. Good ones are close because
    both are right, and a predictor's samples agree when it is sure, so they share up to five.
    """

    def within(half: np.ndarray | float) -> np.ndarray:
        return np.asarray(np.fmax(1 / (1 + np.square((rmsd / half) ** 2)), 0) * voters)

    close = within(0.3 + 1.5 * (1 - quality) ** 2)
    others = close.sum(axis=1, keepdims=True) + 1e-9
    votes = np.interp(quality, GOOD, (1, SAMPLES))
    return np.asarray(np.maximum(within(SAME_MODEL), close * ((1 + others) / votes - 1) / others))
