"""Comparing two stores by what users see of them."""

from polars.testing import assert_frame_equal

import foldgauge

VIEWS = (
    "model_scores",
    "residue_scores",
    "model_truth",
    "residue_truth",
    "method_summary",
    "model_similarity",
    "decisions",
    "not_run",
)


def assert_same_scores(store, other):
    for view in VIEWS:
        ours, theirs = (foldgauge.sql(f"FROM {view} ORDER BY ALL", store=s) for s in (store, other))
        assert_frame_equal(ours, theirs, abs_tol=1e-6)
