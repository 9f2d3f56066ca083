"""What the words on a ranking's page mean, for a reader who is new to them."""

from collections.abc import Iterable

HEADINGS = {
    "target": "Target",
    "rank": "Rank",
    "model": "Model",
    "score": "Score",
    "score_low": "90% from",
    "score_high": "to",
    "lddt": "Predicted lDDT",
    "interface_score": "Interface score",
    "cluster": "Cluster",
    "top_five": "Top five",
    "coverage": "Coverage",
    "predictor": "Predictor",
    "plddt": "Its pLDDT",
    "ptm": "Its pTM",
    "iptm": "Its ipTM",
    "own_score": "Its ranking score",
    "own_error": "Its error, Å",
    "same_as": "Same as",
    "note": "Note",
    "models": "Models",
    "verdict": "Verdict",
    "chains": "Chains",
    "residues": "Residues in contact",
    "pair_score": "Pair's score",
    "pair_iptm": "Its pair ipTM",
    "pair_pae": "Its PAE, Å",
}
"""The columns that a page shows."""
_ALWAYS = {
    "GDT-TS": "How close a whole model is to the experimental structure, from 0 to 1: roughly, the "
    "share of its residues that are in the right place.",
    "CA": "The alpha carbon, which stands for the place of a residue.",
    "Predicted error": "How far a residue is expected to lie from its place in the experimental "
    "structure, in ångströms (Å). Neighbouring residues are 3.8 Å apart.",
    "Pool": "All the models that were ranked together.",
    "Re-derived": "Marks a method that was rebuilt from its paper. It is not the original program.",
}
_OF_CHAINS = {
    "Combined model": "A chosen model (the seed) averaged with similar good ones (the templates): "
    "as a whole (global) or stretch by stretch (local). If none fits, the seed is kept.",
}
_OF_COMPLEXES = {
    "TM-score": "How close a whole complex is to the experimental structure, from 0 to 1. It can "
    "be high though a small chain is misplaced.",
    "Interface": "The residues by which two chains touch: their CB atoms are within 8 Å, "
    "or a nucleotide's atoms within 5 Å.",
    "DockQ": "How right an interface is, from 0 to 1. Under 0.23 it is wrong, and from 0.49 good.",
    "QS-global": "The share of the contacts between chains that two models have in common.",
}
_OF_COLUMNS = {
    "Score": "The ranking method's estimate of a model's quality. Higher is better.",
    "90% from": "The start of the 90% interval, which is meant to hold the real value for nine "
    "models in ten. Models whose intervals overlap widely cannot be told apart.",
    "Predicted lDDT": "The share of the distances between nearby atoms that are expected to be "
    "right, from 0 to 1. It judges local structure, and forgives a misplaced domain.",
    "Interface score": "The method's estimate of all the interfaces together. gauge's predicts "
    "their DockQ.",
    "Pair's score": "The same for the interface between two chains.",
    "Its pair ipTM": "The predictor's own confidence in how two chains fit together, from 0 to 1.",
    "Its PAE, Å": "The mean error that the predictor expects across the interface, in the place "
    "of a residue of one chain as seen from the other.",
    "Cluster": "Models of one cluster have a similar shape or, in a complex, bind in the same way.",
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


def terms_for(headings: Iterable[str], of_complexes: bool) -> dict[str, str]:
    """Return the meanings of the page's words, and of those `headings` that need one."""
    words = _ALWAYS | (_OF_COMPLEXES if of_complexes else _OF_CHAINS)
    return words | {name: _OF_COLUMNS[name] for name in headings if name in _OF_COLUMNS}
