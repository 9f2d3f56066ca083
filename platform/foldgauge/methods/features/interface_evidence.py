"""All that `gauge-single` knows of a model of a complex, before its fitted combiner weighs it."""

from dataclasses import dataclass, replace

import numpy as np

from foldgauge.fitted import load_weights
from foldgauge.geometry.contacts import PreparedComplex
from foldgauge.geometry.frames import lengths
from foldgauge.geometry.interface_scores import faces
from foldgauge.geometry.neighbours import NearPairs
from foldgauge.methods import features
from foldgauge.methods.applying import chain_models, score_chains
from foldgauge.methods.base import Model
from foldgauge.methods.features import interface_physics
from foldgauge.methods.features.interface_confidence import believable, interface_beliefs
from foldgauge.methods.features.interfaces import (
    binding_contacts,
    close_contacts,
    interface_means,
    prepared,
)
from foldgauge.methods.single import gauge_single
from foldgauge_schemas.records import Estimate, Target

COLUMNS = (
    "physics",
    "physics_beside_belief",
    "clashes",
    "smallness",
    "asymmetry",
    "chain_error",
    "belief",
    "nucleic",
    "basic",
)
"""What is known of each interface. Each is about 0 for an ordinary one, and 0 if it is unknown."""

_CLASH = 2.0  # Å between heavy atoms; a disulphide bond is longer.
_USUAL_CONTACTS = 40
_USUAL_ERROR = 1.2  # Å
_UNJUDGED_SCORE, _UNJUDGED_ERROR = 0.6, 2.0  # For DNA and RNA, which no network here has seen.


@dataclass(frozen=True, eq=False)
class Layout:
    """Which chains of a model touch. It has I interfaces, and its target has L residues.

    Attributes
    ----------
    interfaces : ndarray, shape (I, 2)
        The chains that have `binding_contacts`, the lower slot first.
    shares : ndarray, shape (I,)
        Each one's share of the contacts, as DockQ-wave weighs them.
    joined : float
        The joins between chains, over those that would hold the target's chains together.
    chain_shares : ndarray, shape (L,)
        The share of the model that each residue's chain is.
    facing : ndarray of bool, shape (L, I)
        The residues of each, as CASP counts them: those with a CB within 8 Å of the other chain.
    """

    interfaces: np.ndarray
    shares: np.ndarray
    joined: float
    chain_shares: np.ndarray
    facing: np.ndarray


@dataclass(frozen=True, eq=False)
class ComplexEvidence:
    """One model, as the combiner sees it.

    Attributes
    ----------
    columns : ndarray, shape (I, len(COLUMNS))
    chains : Estimate
        `gauge-single`'s verdict on each protein chain alone.
    chain_quality : float
        Their mean GDT-TS, as if the model lacked no residue.
    errors, reaches, burials : ndarray, shape (L,)
        Each residue's error in its own chain, in Å; its distance from the centre, over the mean;
        and the summed weight of its contacts with other chains. The first two are NaN for gaps.
    has_belief, is_credible : bool
        Whether a confidence was used, and whether all that the predictor stated was.
    """

    layout: Layout
    columns: np.ndarray
    chains: Estimate
    chain_quality: float
    coverage: float
    errors: np.ndarray
    reaches: np.ndarray
    burials: np.ndarray
    has_belief: bool
    is_credible: bool


def layout_of(model: PreparedComplex, target: Target) -> Layout:
    """Find a model's interfaces."""
    from scipy.sparse.csgraph import connected_components

    touching = np.triu(model.by_interface(binding_contacts(model)))[:-1, :-1]
    interfaces = np.argwhere(touching)
    first, second = interfaces.T
    weights = touching[first, second]
    joins = len(touching) - connected_components(touching, directed=False)[0]
    wanted = max(sum(not chain.is_spare for chain in target.chains), len(model.chains_in_order))
    faced, own = faces(model, close_contacts(model))[:-1], model.chain_of[:, None]
    return Layout(
        interfaces,
        shares=weights / max(weights.sum(), 1e-9),
        joined=joins / max(wanted - 1, 1),
        chain_shares=(model.sizes / model.sizes.sum())[model.chain_of],
        facing=(faced[:, second] & (own == first)) | (faced[:, first] & (own == second)),
    )


def complex_evidence(model: Model) -> ComplexEvidence:
    """Gather the evidence. A confidence that no predictor would state is left out of all of it."""
    complex_, confidence = prepared(model), believable(model)
    if not (credible := confidence is model.confidence):
        model = replace(model, confidence=confidence, memo={})
    layout, present = layout_of(complex_, model.target), model.structure.present
    chains, quality = Estimate(_UNJUDGED_SCORE), _UNJUDGED_SCORE
    if proteins := chain_models(model):
        chains = score_chains(gauge_single.score, model)
        whole = [
            chains.parts[slot, None] / features.coverage(own) for slot, own in proteins.items()
        ]
        quality = min(1.0, float(np.average(whole, weights=complex_.sizes[list(proteins)])))
    errors = np.full(len(present), np.nan) if chains.errors is None else chains.errors
    errors = np.where(present & complex_.nucleic, _UNJUDGED_ERROR, errors)
    reaches = lengths(model.structure.ca - model.structure.ca[present].mean(axis=0))
    beliefs = interface_beliefs(model, layout.interfaces)
    return ComplexEvidence(
        layout,
        with_beliefs(_columns(model, layout.interfaces, errors), beliefs),
        chains,
        quality,
        coverage=min(1.0, present.sum() / model.target.modelled.sum()),
        errors=errors,
        reaches=reaches / max(reaches[present].mean(), 1e-9),
        burials=_burials(complex_, complex_.cb_contacts, complex_.cb_weights),
        has_belief=bool(np.isfinite(beliefs).any()),
        is_credible=credible,
    )


def _columns(model: Model, interfaces: np.ndarray, errors: np.ndarray) -> np.ndarray:
    complex_, at = prepared(model), tuple(interfaces.T)
    binding = binding_contacts(complex_)
    contacts = complex_.by_interface(binding)[at]
    clashes = complex_.by_interface(complex_.residues_within(_CLASH))[at] / (contacts + 10)
    nucleic = complex_.nucleic[complex_.starts][interfaces].any(axis=1)
    odds = interface_physics.binding_odds(
        load_weights(interface_physics.WEIGHTS_FILE), interface_physics.interface_sums(complex_)[at]
    )
    letters = np.array(list(model.target.sequence))
    charges = np.isin(letters, ["K", "R"]) * 1.0 - np.isin(letters, ["D", "E"])
    # Chains that pass through each other earn nothing by the many contacts that this makes.
    physics = np.minimum(odds, odds * np.exp(-8 * clashes)) * ~nucleic
    columns = dict.fromkeys(COLUMNS, np.zeros(len(interfaces))) | {
        "physics": physics,
        "clashes": np.sqrt(np.minimum(clashes, 1)),
        "smallness": np.log1p(_USUAL_CONTACTS / (contacts + 5)) - np.log(2),
        "asymmetry": _asymmetries(complex_, interfaces),
        "chain_error": interface_means(complex_, binding, np.log1p(errors))[at]
        - np.log1p(_USUAL_ERROR),
        "nucleic": nucleic,
        "basic": interface_means(complex_, binding, charges)[at] * nucleic,
    }
    return np.asarray(np.nan_to_num(np.column_stack([columns[name] for name in COLUMNS])))


def with_beliefs(columns: np.ndarray, beliefs: np.ndarray) -> np.ndarray:
    """Add the beliefs that are not NaN to columns that have none.

    A predictor's belief already holds much of the physics, which then has a weight of its own.
    """
    alone, beside, belief = map(COLUMNS.index, ("physics", "physics_beside_belief", "belief"))
    known, added = np.isfinite(beliefs), columns.copy()
    added[known, beside], added[known, belief] = columns[known, alone], beliefs[known]
    added[known, alone] = 0
    return added


def _burials(model: PreparedComplex, contacts: NearPairs, weights: np.ndarray) -> np.ndarray:
    ends = np.r_[contacts.first, contacts.second]
    return np.bincount(ends, np.r_[weights, weights], len(model.cb))


def _asymmetries(model: PreparedComplex, interfaces: np.ndarray) -> np.ndarray:
    """Return how differently the copies of a protein meet each other, on 0-1, for each interface.

    Nearly all homomers are symmetric. It is 0 for an interface between different sequences.
    """
    contacts, entity_of = model.cb_contacts, model.entities[model.chain_of]
    like = (entity_of[contacts.first] == entity_of[contacts.second]) & ~model.nucleic[
        contacts.first
    ]
    burials = _burials(model, contacts, model.cb_weights * like)
    by_entity = np.zeros(model.entities.max() + 1)
    for entity in np.unique(model.entities[model.sizes > 0]):
        slots = np.flatnonzero((model.entities == entity) & (model.sizes > 0))
        copies = np.array([burials[model.structure.chains[slot].rows] for slot in slots])
        by_entity[entity] = np.abs(copies - copies.mean(axis=0)).sum() / max(copies.sum(), 1e-9)
    first, second = model.entities[interfaces.T]
    return np.asarray(np.minimum(by_entity[first], 1) * (first == second))
