"""What the words on a ranking's page mean, for a reader who is new to them."""

from collections.abc import Iterable

_ALWAYS = {
    "GDT-TS": "How close a whole model is to the experimental structure, from 0 to 1: roughly, the "
    "share of its residues that are in the right place.",
    "CA": "The alpha carbon, which stands for the place of a residue.",
    "Predicted error": "How far a residue is expected to lie from its place in the experimental "
    "structure, in ångströms (Å). Neighbouring residues are 3.8 Å apart.",
    "Pool": "All the models that were ranked together.",
    "Combined model": "A chosen model (the seed) averaged with similar good ones (the templates): "
    "as a whole (global) or stretch by stretch (local). If none fits, the seed is kept.",
    "Re-derived": "Marks a method that was rebuilt from its paper. It is not the original program.",
}
_OF_COLUMNS = {
    "Score": "The ranking method's estimate of a model's quality. Higher is better.",
    "90% from": "The start of the 90% interval, which is meant to hold the real value for nine "
    "models in ten. Models whose intervals overlap widely cannot be told apart.",
    "Predicted lDDT": "The share of the distances between nearby atoms that are expected to be "
    "right, from 0 to 1. It judges local structure, and forgives a misplaced domain.",
    "Cluster": "Models of one cluster have a similar shape.",
    "Top five": "The place among the models to look at, which are chosen to be good and unlike "
    "each other, so that they are not all wrong in the same way.",
    "Coverage": "The share of the sequence that the model has.",
    "Its pLDDT": "The predictor's own estimate of lDDT, from 0 to 100.",
    "Its pTM": "The predictor's own confidence in the whole fold, from 0 to 1.",
    "Its ipTM": "The predictor's own confidence in how the chains fit together, from 0 to 1.",
    "Its ranking score": "What the predictor ranks by. It cannot be compared between predictors.",
    "Its error, Å": "The mean error that the predictor itself expects.",
    "Same as": "The model of which this one is an exact copy.",
}


def terms_for(headings: Iterable[str]) -> dict[str, str]:
    """Return the meanings of the page's words, and of those `headings` that need one."""
    return _ALWAYS | {name: _OF_COLUMNS[name] for name in headings if name in _OF_COLUMNS}
