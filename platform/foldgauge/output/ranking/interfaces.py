"""The interfaces of one model of a complex, and which of them to believe."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from foldgauge.geometry.complex_pairs import comparable
from foldgauge.geometry.interface_scores import faces
from foldgauge.methods.features.interfaces import binding_contacts
from foldgauge.output.ranking.ranked_pool import RankedPool

# The DockQ of CAPRI's acceptable and medium models: Basu and Wallner (2016), PLoS ONE 11, e0161879.
ACCEPTABLE, MEDIUM = 0.23, 0.49
LIKELY, UNCERTAIN, UNLIKELY = "probably right", "uncertain", "probably wrong"
DO_NOT_BIND = "These chains probably do not bind as shown"
_MOST_NAMED = 8
_PAIR_COLUMNS = {
    "chains": pl.String,
    "residues": pl.Int64,
    "pair_score": pl.Float64,
    "verdict": pl.String,
    "pair_iptm": pl.Float64,
    "pair_pae": pl.Float64,
}


@dataclass(frozen=True, eq=False)
class Interface:
    """Two chains that touch, by their slots, and the rows of their residues that do.

    There is a `belief` only where the method predicts DockQ.
    """

    slots: tuple[int, int]
    name: str
    rows: np.ndarray
    score: float | None
    belief: str | None


def interfaces_of(pool: RankedPool, model: int) -> list[Interface]:
    """Return a model's interfaces, the best first, and the larger of equals."""
    structure, parts = pool.structures[model], pool.estimates[model].parts
    if not structure.chains or (prepared := comparable(structure)) is None:
        return []
    faced, own, found = faces(prepared, binding_contacts(prepared))[:-1], prepared.chain_of, []
    for a, b in np.argwhere(np.triu(prepared.by_chain(faced))).tolist():
        rows = np.flatnonzero((faced[:, b] & (own == a)) | (faced[:, a] & (own == b)))
        name, score = f"{structure.chains[a].name}:{structure.chains[b].name}", parts.get((a, b))
        belief = _belief(score) if pool.is_calibrated and score is not None else None
        # Short strands get a low ipTM however well they pair, and gauge has little else to go by.
        is_doubted = belief == UNLIKELY and bool(prepared.nucleic[rows].all())
        found.append(Interface((a, b), name, rows, score, UNCERTAIN if is_doubted else belief))
    return sorted(found, key=lambda each: (-(each.score or 0), -len(each.rows)))


def chain_pair_rows(pool: RankedPool, model: int, pae: np.ndarray | None) -> pl.DataFrame:
    """Return a row for each of `interfaces_of`, with what the predictor says of it."""
    slots, iptms, rows = pool.target.chains, pool.confidence(model).chain_pair_iptm, []
    for each in interfaces_of(pool, model):
        a, b = each.slots
        own, theirs = np.split(each.rows, [np.searchsorted(each.rows, slots[b].start)])
        across = np.ix_(own, theirs)
        error = None if pae is None else float(np.mean([pae[across], pae.T[across]]))
        iptm = None if iptms is None else float(iptms[a, b] + iptms[b, a]) / 2
        rows.append((each.name, len(each.rows), each.score, each.belief, iptm, error))
    return pl.DataFrame(rows, _PAIR_COLUMNS, orient="row").fill_nan(None)


def _belief(dockq: float) -> str:
    return LIKELY if dockq >= MEDIUM else UNCERTAIN if dockq >= ACCEPTABLE else UNLIKELY


def bound_groups(pool: RankedPool, model: int, interfaces: Sequence[Interface]) -> list[str]:
    """Return the groups of a model's chains, such as A+B, that interfaces not in doubt hold."""
    structure = pool.structures[model]
    group_of = {
        at: at for at, slot in enumerate(structure.chains) if structure.present[slot.rows].any()
    }
    for a, b in (each.slots for each in interfaces if each.belief != UNLIKELY):
        group_of = {at: group_of[a] if own == group_of[b] else own for at, own in group_of.items()}
    return [
        "+".join(structure.chains[at].name for at, own in group_of.items() if own == group)
        for group in dict.fromkeys(group_of.values())
    ]


def interface_verdict(pool: RankedPool, model: int) -> list[str]:
    """Say whether a model's chains bind as shown, and which of its interfaces to believe."""
    interfaces = interfaces_of(pool, model)
    groups, said = bound_groups(pool, model, interfaces), []
    if len(groups) > 1:
        cause = "no interface that can be believed joins" if interfaces else "nothing joins"
        said.append(f"{DO_NOT_BIND}: {cause} {_listed(groups)}.")
    for belief in (LIKELY, UNCERTAIN, UNLIKELY):
        if alike := [each for each in interfaces if each.belief == belief]:
            said.append(f"{belief.capitalize()}, by predicted DockQ: {_scored(alike)}.")
    if interfaces and not pool.is_calibrated:
        if scored := [each for each in interfaces if each.score is not None]:
            said.append(f"The scores of its interfaces: {_scored(scored)}.")
        said.append("This method does not say which interfaces to believe; gauge does.")
    return said


def _scored(interfaces: Sequence[Interface]) -> str:
    listed = _listed([f"{each.name} ({each.score:.2f})" for each in interfaces])
    return f"interface{'s' * (len(interfaces) > 1)} {listed}"


def _listed(words: Sequence[str]) -> str:
    if len(words) > _MOST_NAMED:
        words = [*words[: _MOST_NAMED - 1], f"{len(words) - _MOST_NAMED + 1} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))
