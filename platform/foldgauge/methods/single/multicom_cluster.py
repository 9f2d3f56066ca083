"""MULTICOM-CLUSTER of CASP10: SMOQ on the sequence. Despite its name, it does not cluster."""

import functools

from foldgauge.methods.features import smoq
from foldgauge.methods.features.learnt import learnt_method

METHOD = learnt_method(
    "multicom-cluster",
    "MULTICOM-CLUSTER: per-residue SVM on the sequence",
    smoq.CITATION,
    functools.partial(smoq.estimate, smoq.BASIC),
)
