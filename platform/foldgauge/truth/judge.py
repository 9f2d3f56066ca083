"""The one way to true scores, for a chain or a complex. `compare` and the workers both take it."""

import functools
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from foldgauge.geometry.contacts import PreparedComplex
from foldgauge.truth.chain import ChainJudge
from foldgauge.truth.complex import ComplexJudge
from foldgauge.truth.cutting import fitting_copies, keep_chains
from foldgauge.truth.result import Truth
from foldgauge_schemas.records import Native, Structure

VERSION = "2"


def judge_of(
    native: Native, measures: Collection[str] | None = None, *, whole_native: bool = False
) -> Callable[[Structure], Truth]:
    """Prepare a native once, and return the function that judges a model of its target.

    Parameters
    ----------
    native
        A complex if its structure has `chains`; the models must then have theirs.
    measures
        The measures of the whole that are wanted. By default all.
    whole_native
        Judge on all the native's chains, as OpenStructure does. By default a native with more
        chains than the target is cut to the copies that fit each model best.
    """
    if not native.structure.chains:
        return ChainJudge(native, measures).truth
    whole = PreparedComplex(native.structure, native.positions)

    @functools.lru_cache(maxsize=8)
    def judge(slots: frozenset[int]) -> ComplexJudge:
        return ComplexJudge(keep_chains(whole, slots), measures, lacking_counts=not whole_native)

    def truth(structure: Structure) -> Truth:
        model = PreparedComplex(structure)
        slots = frozenset(whole.chains_in_order) if whole_native else fitting_copies(whole, model)
        return judge(slots).truth(model)

    return truth


def judge_models(
    native: Native, models: Mapping[str, Structure], whole_native: bool = False
) -> dict[str, Truth]:
    """Return the truth of a batch of models by name, with the arrays over the target's residues."""
    judge = judge_of(native, whole_native=whole_native)
    return {name: _on_target(judge(model), native, model) for name, model in models.items()}


def _on_target(truth: Truth, native: Native, model: Structure) -> Truth:
    if not model.chains:
        return truth
    rows = native.target_rows(model.chains, truth.mapping)
    moved: dict[str, Any] = {}
    for name, values in vars(truth).items():
        if isinstance(values, np.ndarray):
            moved[name] = np.full(
                len(model.sequence), values.dtype != bool and np.nan, values.dtype
            )
            moved[name][rows[rows >= 0]] = values[rows >= 0]
    return replace(truth, **moved)
