"""ModelEvaluator: an SVM on how a model agrees with the structure predicted from its sequence.

The predictions are ESM-2's, not SCRATCH's, and strand pairing is seen only through the contacts.
"""

import numpy as np

from foldgauge.methods.base import Model, shared
from foldgauge.methods.features import agreement
from foldgauge.methods.features.agreement import correlation, cosine
from foldgauge.methods.features.learnt import Machine, learnt_method
from foldgauge.methods.features.pair_agreement import pair_sums


@shared
def inputs(model: Model) -> np.ndarray:
    """Five measures each for secondary structure, burial, and contacts at 8 Å and at 12 Å."""
    residues, pairs = agreement.residues(model), pair_sums(model)
    has = residues.present
    buried = residues.buried[has]
    return np.array(
        [
            *_classes_alike(np.eye(3)[residues.states[has]], residues.predicted_states[has]),
            *_classes_alike(np.c_[buried, 1 - buried], residues.burial_chance[has] <= 0.5),
            pairs.foreseen.sum() / (pairs.contacts.sum() + 1),
            *_counts_alike(pairs.contacts[has], pairs.expected_contacts[has]),
            *_counts_alike(pairs.order[has], pairs.expected_order[has]),
            pairs.wide_foreseen.sum() / (pairs.wide_contacts.sum() + 1),
            *_counts_alike(pairs.wide_contacts[has], pairs.expected_wide_contacts[has]),
            *_counts_alike(pairs.wide_order[has], pairs.expected_wide_order[has]),
        ]
    )


def _classes_alike(observed: np.ndarray, predicted: np.ndarray) -> list[float]:
    """Take each residue's share in k classes, shape (n, k), and its predicted class."""
    chosen = predicted[:, None] == np.arange(observed.shape[1])
    ours, theirs = observed.mean(axis=0), chosen.mean(axis=0)
    gaussian = np.exp(-np.linalg.norm(ours - theirs))
    return [
        observed[chosen].mean(),
        *_counts_alike(ours, theirs),
        gaussian,
        ours.dot(theirs),
    ]


def _counts_alike(observed: np.ndarray, predicted: np.ndarray) -> tuple[float, float]:
    return cosine(observed, predicted), correlation(observed, predicted)


MACHINE = Machine("modelevaluator", inputs)
score = shared(MACHINE.predict_gdt_ts)
METHOD = learnt_method(
    "modelevaluator",
    "ModelEvaluator: agreement with predicted structure",
    "Wang, Tegge and Cheng (2009), Proteins 75, 638-647",
    score,
)
