"""From what is stated of a model to its `Confidence`, on the target's residues and chain slots."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from foldgauge_ingest.confidence.aligned_errors import AlignedErrors
from foldgauge_ingest.confidence.documents import square
from foldgauge_ingest.confidence.statements import Statement
from foldgauge_schemas.records import Chain, ChainSlot, Confidence

_ROUNDING = 0.06  # Between a pLDDT in a confidence file and the same as a B-factor.


@dataclass(frozen=True, eq=False)
class Placed:
    """A file's chains, and their place on a target of `length` residues.

    `positions` has a row of the target, or a negative number, for each residue of all the chains.
    """

    chains: Sequence[Chain]
    positions: np.ndarray
    length: int
    slots: Sequence[ChainSlot]

    @cached_property
    def lengths(self) -> list[int]:
        return [len(chain.sequence) for chain in self.chains]

    @cached_property
    def scored(self) -> np.ndarray:
        return np.flatnonzero(self.positions >= 0)

    def on_target(self, values: np.ndarray, missing: float = np.nan) -> np.ndarray:
        """Lay out values that are one a residue of the file."""
        laid_out = np.full(self.length, missing, np.float32 if np.isnan(missing) else np.int32)
        laid_out[self.positions[self.scored]] = values[self.scored]
        return laid_out

    def mean(self, values: np.ndarray) -> float:
        return float(values[self.scored].mean(dtype=np.float64))


def own_confidence(stated: Statement, model: Placed, meaning: str | None) -> Confidence:
    """Gather what is known of a model, whose B-factors have the given `meaning`."""
    b_factors = np.concatenate([chain.b_factors for chain in model.chains])
    scale = {"plddt": 1, "plddt-0-1": 100}.get(meaning or "", np.nan)
    sources = [*_plddt_tables(stated, model), scale * b_factors]
    whole = [source for source in sources if not np.isnan(source[model.scored]).any()]
    plddts = next((source for source in whole if _is_on_scale(source[model.scored])), None)
    notes = ["its pLDDT is off the stated scale and left out"] if whole and plddts is None else []

    given = {name: values[0] for name, values in stated.figures.items() if values}
    is_complex = len(model.chains) > 1 or bool(model.slots)
    own = Confidence(
        predictor=stated.predictor,
        plddt=given.get("plddt") if model.slots or not is_complex else None,
        ptm=given.get("ptm"),
        iptm=given.get("iptm") if is_complex else None,
        own_score=given.get("own_score"),
        chain_pair_iptm=_pair_iptms(stated, model) if model.slots else None,
    )
    if plddts is not None:
        own = replace(own, plddt=model.mean(plddts), plddts=model.on_target(plddts))
        of_cb = scale * np.array(stated.cb_b_factors)
        if model.slots and len(of_cb) == len(plddts) and _is_on_scale(of_cb):
            own = replace(own, cb_plddts=model.on_target(of_cb))
    if meaning == "error" and not np.isnan(b_factors[model.scored]).any():
        own = replace(own, own_error=model.mean(b_factors), own_errors=model.on_target(b_factors))
    if stated.pae:
        if (tokens := _tokens(stated, model, stated.pae.size)) is None:
            notes.append(f"its PAE, of {stated.pae.size} tokens, does not fit it and is left out")
        else:
            file = replace(stated.pae, path=os.path.abspath(stated.pae.path), labels="")  # noqa: PTH100
            own = replace(own, pae=AlignedErrors(file, model.on_target(tokens, missing=-1)))
    return replace(own, note="; ".join(notes))


def _is_on_scale(plddts: np.ndarray) -> bool:
    return bool(plddts.min() >= 0 and 1 < plddts.max() <= 100.001)


def _plddt_tables(stated: Statement, model: Placed) -> list[np.ndarray]:
    """Return the pLDDT of the confidence file and of the model's own table, where they fit."""
    tables = []
    listed = np.array(stated.figures.get("plddts", []))
    if len(listed) and (tokens := _tokens(stated, model, len(listed))) is not None:
        tables.append(listed[tokens])
    if stated.chain_plddts:
        given = [stated.chain_plddts.get(chain.name, []) for chain in model.chains]
        pairs = zip(given, model.lengths, strict=True)
        tables.append(np.concatenate([own if len(own) == n else [np.nan] * n for own, n in pairs]))
    return tables


def _tokens(stated: Statement, model: Placed, size: int) -> np.ndarray | None:
    """Return the token of each of the file's residues, in a table of `size` tokens."""
    if stated.pae and stated.pae.size == size and stated.pae.labels:
        labels = stated.pae.labels.split()
        first = dict(zip(reversed(labels), reversed(range(size)), strict=False))
        own = [first.get(f"{c.name}:{n}", -1) for c in model.chains for n in c.numbers.tolist()]
        if min(own) >= 0 and len(set(own)) == len(own):
            for row, before, _ in stated.tokens.modified:
                own[row] += before * (labels[min(own[row] + before, size - 1)] == labels[own[row]])
            return np.array(own)
    counted = stated.tokens.of_residues(sum(model.lengths), size)
    return _tokens_by_plddt(stated, model, size) if counted is None else counted


def _tokens_by_plddt(stated: Statement, model: Placed, size: int) -> np.ndarray | None:
    """Find a model that lacks some residues, such as ColabFold's X, in the list of all pLDDTs."""
    listed, found = np.array(stated.figures.get("plddts", [])), []
    for chain in model.chains if len(listed) == size else ():
        steps = chain.numbers - chain.numbers.min()
        starts = np.flatnonzero(np.abs(listed - chain.b_factors[0]) < _ROUNDING) - steps[0]
        fitting = [
            start + steps
            for start in starts[(starts >= 0) & (starts + steps.max() < size)]
            if (np.abs(listed[start + steps] - chain.b_factors) < _ROUNDING).all()
        ]
        if len(fitting) != 1:
            return None
        found += fitting
    return np.concatenate(found) if found else None


def _pair_iptms(stated: Statement, model: Placed) -> np.ndarray | None:
    figures = stated.figures
    if figures.get("pair_iptm"):
        table, places = square(np.array(figures["pair_iptm"])), None
        if not stated.pair_names:
            places = stated.tokens.of_chains(model.lengths, len(table))
        elif all(chain.name in stated.pair_names for chain in model.chains):
            places = np.array([stated.pair_names.index(chain.name) for chain in model.chains])
    elif "iptm" in figures and len(model.chains) == 2 and not stated.tokens.ligands:
        table, places = np.full((2, 2), figures["iptm"][0]), np.arange(2)
    else:
        return None
    if places is None:
        return None
    of_rows = model.on_target(np.repeat(places, model.lengths), missing=-1)
    of_slots = np.array([of_rows[slot.rows].max() for slot in model.slots])
    laid_out: np.ndarray = table[np.ix_(of_slots, of_slots)].astype(np.float32)
    is_known = np.outer(of_slots >= 0, of_slots >= 0) & (of_slots[:, None] != of_slots)
    laid_out[~is_known | (laid_out < 0)] = np.nan
    return laid_out
