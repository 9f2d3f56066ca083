"""Which methods run on which targets, and the one way in which a chain's method sees a complex."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from foldgauge.methods.base import (
    CannotScore,
    Method,
    Model,
    PoolMethod,
    SingleMethod,
    shared,
)
from foldgauge_schemas.records import Confidence, Estimate, Target

CHAINS_ALONE = "chains_alone"
"""A detail of each estimate that says nothing of how the chains bind."""
BY_CHAINS_ALONE = (
    "made for single chains. The score of a complex is the mean over its protein chains, each "
    "taken alone, and says nothing of how they bind."
)


def methods_for(target: Target, methods: Iterable[Method]) -> list[Method]:
    """Return what runs on this target, of methods that each come after those that they need."""
    applying: dict[str, Method] = {}
    for method in methods:
        variant = method.on_complexes if target.chains and method.on_complexes else method
        needs = variant.needs if isinstance(variant, PoolMethod) else ()
        if not misfit(method, target) and all(need in applying for need in needs):
            applying[method.name] = variant
    return list(applying.values())


def misfit(method: Method, target: Target) -> str | None:
    """Say why a method is not run on a target, and what to use; None if it is run."""
    if method.judges == "complexes" and not target.chains:
        return f"{method.name} judges complexes, not single chains. Use gauge or plddt."
    if method.judges == "chains" and target.chains and not method.on_complexes:
        return (
            f"{method.name} judges single chains, not complexes. Use gauge, consensus-tm or "
            "consensus-qs, or pick a chain with --chain."
        )
    return None


def caution(method: Method, target: Target) -> str | None:
    """Say so if a method scores this target through `chain_by_chain`."""
    if not (target.chains and method.judges == "chains" and method.on_complexes):
        return None
    return f"{method.name}: {BY_CHAINS_ALONE}"


def chain_by_chain(method: Method) -> Method:
    """Let a single-model method for chains run on each protein chain of a complex.

    This is done only for methods that the user names, since the score ignores the interfaces.
    Any other kind of method is returned as it is.
    """
    if method.judges != "chains" or not isinstance(method, SingleMethod):
        return method
    adapted = replace(method, judges="complexes", score=partial(score_chains, method.score))
    return replace(method, on_complexes=adapted)


def protein_targets(target: Target) -> dict[int, Target]:
    """Return each protein of a complex as a target of its own, by entity; a chain as it is."""
    proteins = {} if target.chains else {0: target}
    for chain in target.chains:
        letters, modelled = target.sequence[chain.rows], target.modelled[chain.rows]
        if chain.entity in proteins:
            modelled = modelled | proteins[chain.entity].modelled
        if not letters.islower() and modelled.any():
            profile = None if target.profile is None else target.profile[chain.rows]
            proteins[chain.entity] = Target(
                target.name, letters, modelled, profile, chain.first_residue
            )
    return proteins


def was_trained_on(method: Method, target: Target) -> bool:
    """Say whether a method's weights were fitted on a chain, or on all proteins of a complex."""
    knows, proteins = method.trained_on, protein_targets(target).values()
    return callable(knows) and bool(proteins) and all(knows(p.sequence) for p in proteins)


@shared
def chain_models(model: Model) -> dict[int, Model]:
    """Each protein chain that a model of a complex has, as a model by itself; by slot."""
    proteins, present = protein_targets(model.target), model.structure.present
    return {
        slot: Model(
            target=proteins[chain.entity],
            prediction=model.chain_predictions.get(chain.entity),
            meter=model.meter,
            name=model.name,
            structure=model.structure.chain(slot),
            confidence=_confidence_in(model.confidence, chain.rows),
        )
        for slot, chain in enumerate(model.target.chains)
        if chain.entity in proteins
        and (present[chain.rows] & proteins[chain.entity].modelled).any()
    }


def _confidence_in(confidence: Confidence, rows: slice) -> Confidence:
    plddts, errors = (
        None if values is None or np.isnan(values[rows]).all() else values[rows]
        for values in (confidence.plddts, confidence.own_errors)
    )
    plddt, error = (None if own is None else float(np.nanmean(own)) for own in (plddts, errors))
    return Confidence(
        confidence.predictor, plddt=plddt, own_error=error, plddts=plddts, own_errors=errors
    )


def score_chains(score: Callable[[Model], Estimate], model: Model) -> Estimate:
    """Score each protein chain of a complex alone, and join the results.

    The score is the chains' mean, weighted by length. A chain that the model lacks counts as 0.
    The errors are those under a fit of each chain by itself.
    """
    chains, target = chain_models(model), model.target
    if not chains:
        raise CannotScore("it judges proteins, and the model has none")
    estimates = {slot: score(chain) for slot, chain in chains.items()}
    for outcome in estimates.values():
        if isinstance(outcome, CannotScore):  # A plug-in may return its cause.
            raise outcome
    lengths = {
        slot: int(chains[slot].target.modelled.sum())
        if slot in chains
        else int(target.modelled[chain.rows].sum())
        for slot, chain in enumerate(target.chains)
        if target.sequence[chain.start].isupper()
    }
    total = sum(each.score * lengths[slot] for slot, each in estimates.items())

    def joined(arrays: Sequence[np.ndarray | None]) -> np.ndarray | None:
        if any(array is None for array in arrays):
            return None
        whole = np.full((*np.asarray(arrays[0]).shape[:-1], len(target.sequence)), np.nan)
        for slot, array in zip(estimates, arrays, strict=True):
            whole[..., target.chains[slot].rows] = array
        return whole

    return Estimate(
        total / sum(lengths.values()),
        errors=joined([each.errors for each in estimates.values()]),
        error_bounds=joined([each.error_bounds for each in estimates.values()]),
        lddts=joined([each.lddts for each in estimates.values()]),
        details={CHAINS_ALONE: 1.0},
        parts={(slot, None): each.score for slot, each in estimates.items()},
    )
