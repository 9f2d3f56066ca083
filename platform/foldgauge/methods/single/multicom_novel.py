"""MULTICOM-NOVEL of CASP10: SMOQ on the profile. The CASP11 method of this name is `qprob`."""

import functools

from foldgauge.methods.features import smoq
from foldgauge.methods.features.learnt import learnt_method

METHOD = learnt_method(
    "multicom-novel",
    "MULTICOM-NOVEL: per-residue SVM on the profile",
    smoq.CITATION,
    functools.partial(smoq.estimate, smoq.PROFILE),
)
