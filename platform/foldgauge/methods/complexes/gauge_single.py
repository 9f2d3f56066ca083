"""gauge-single on a complex: TM-score, DockQ-wave, and each chain, interface and residue.

Each interface's DockQ comes from its packing, its chains' own quality and the predictor's belief.
The other outputs follow from those.
"""

from dataclasses import replace

import numpy as np

from foldgauge.fitted import load_weights
from foldgauge.methods.base import Model
from foldgauge.methods.features.complex_combiner import (
    WEIGHTS_FILE,
    Arrays,
    Combiner,
    as_parts,
    assembly,
    interval_details,
)
from foldgauge.methods.features.complex_record import trained_on
from foldgauge.methods.features.interface_evidence import (
    COLUMNS,
    ComplexEvidence,
    complex_evidence,
    with_beliefs,
)
from foldgauge.methods.single import gauge_single as of_chains
from foldgauge.network import logit, sigmoid
from foldgauge_schemas.records import Estimate

JOINED, LARGEST, COVERAGE = "joined", "largest_chain_share", "covered"
BELIEF, IF_ORDINARY = "belief", "interface_score_if_believed"
"""The predictor's belief; without one, the interface score that a belief of 0 would give."""
DISBELIEVED = "confidence_ignored"
"""A detail of each model whose confidence is higher than any predictor states."""


def _interfaces(combiner: Combiner, seen: ComplexEvidence) -> tuple[np.ndarray, float]:
    """Return each interface's DockQ, and DockQ-wave."""
    parts = sigmoid(combiner.line("interface", seen.columns))
    return parts, seen.layout.joined * float(seen.layout.shares @ parts)


def fold_inputs(combiner: Combiner, seen: ComplexEvidence) -> np.ndarray:
    """Return the inputs of the line of TM-score."""
    joins = assembly(seen.layout.chain_shares.max(), _interfaces(combiner, seen)[1])
    return logit(np.array([seen.chain_quality, joins]))


def _fold(combiner: Combiner, seen: ComplexEvidence) -> float:
    """Return TM-score, as if the model lacked no residue."""
    return float(sigmoid(combiner.line("fold", fold_inputs(combiner, seen))))


def error_inputs(combiner: Combiner, seen: ComplexEvidence) -> np.ndarray:
    """Return the inputs of the line of errors, shape (L, k).

    A fit lies on the large chains and the middle, so a poor assembly shows in the small and far.
    """
    alone, doubt = np.log1p(seen.errors), 1 - _fold(combiner, seen)
    outweighed = 1 - seen.layout.chain_shares / seen.layout.chain_shares.max()
    return np.asarray(
        np.c_[alone, doubt * np.c_[np.ones(len(alone)), alone, seen.reaches, outweighed]]
    )


def chance_inputs(combiner: Combiner, seen: ComplexEvidence) -> np.ndarray:
    """Return the inputs of the line of interface chances, shape (L, k); NaN outside interfaces."""
    facing = seen.layout.facing
    best = logit((facing * _interfaces(combiner, seen)[0]).max(axis=1, initial=0))
    return np.where(facing.any(axis=1, keepdims=True), np.c_[best, np.log1p(seen.burials)], np.nan)


def _belief_details(combiner: Combiner, seen: ComplexEvidence) -> dict[str, float]:
    """Return the model's `BELIEF`, or else its `IF_ORDINARY`."""
    beliefs = seen.columns[:, COLUMNS.index("belief")]
    if seen.has_belief:
        return {BELIEF: float(seen.layout.shares @ beliefs)}
    stated = replace(seen, columns=with_beliefs(seen.columns, np.zeros(len(beliefs))))
    return {IF_ORDINARY: _interfaces(combiner, stated)[1]}


def estimate(arrays: Arrays, seen: ComplexEvidence) -> Estimate:
    """Weigh a model's evidence with the given lines."""
    combiner, layout = Combiner(arrays, "single"), seen.layout
    parts, whole = _interfaces(combiner, seen)
    interface = combiner.scores("interface", whole)
    fold = combiner.scores("fold", seen.coverage * _fold(combiner, seen))
    errors = combiner.errors(error_inputs(combiner, seen))
    details = {JOINED: layout.joined, LARGEST: layout.chain_shares.max(), COVERAGE: seen.coverage}
    details |= {} if seen.is_credible else {DISBELIEVED: 1.0}
    return Estimate(
        float(fold[0]),
        errors=errors[0],
        error_bounds=errors[1:],
        details=details | _belief_details(combiner, seen) | interval_details(fold, interface),
        interface_score=float(interface[0]),
        parts={**seen.chains.parts, **as_parts(layout.interfaces, parts)},
        interface_chances=sigmoid(combiner.line("chance", chance_inputs(combiner, seen))),
    )


def score(model: Model) -> Estimate:
    return estimate(load_weights(WEIGHTS_FILE), complex_evidence(model))


METHOD = replace(
    of_chains.METHOD,
    judges="complexes",
    version=f"{of_chains.METHOD.version}.1",
    needs_confidence=True,
    trained_on=trained_on,
    score=score,
)
