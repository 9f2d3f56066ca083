"""Whether a protein is one of those that `gauge` was fitted on, for complexes."""

from foldgauge.fitted import load_weights
from foldgauge.methods.features.complex_combiner import WEIGHTS_FILE
from foldgauge.methods.features.training_record import is_among
from foldgauge.methods.single import gauge_single


def trained_on(sequence: str) -> bool:
    """Say whether the combiner's complexes hold this protein, or the chains' networks saw it."""
    record, as_chain = load_weights(WEIGHTS_FILE), gauge_single.METHOD.trained_on
    in_complexes = is_among((record["words"], record["sizes"]), sequence)
    return in_complexes or (callable(as_chain) and as_chain(sequence))
