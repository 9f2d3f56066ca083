"""Segment overlap of two secondary structures."""

import numpy as np


def sov(reference: np.ndarray, compared: np.ndarray) -> float:
    """Return the segment overlap score, on 0-1. It is not symmetric.

    Parameters
    ----------
    reference, compared : ndarray of int, shape (L,)
        A state for each residue. Negative marks a missing one, which overlaps nothing.

    References
    ----------
    Zemla, Venclovas, Fidelis and Rost (1999), Proteins 34, 220-223.
    """
    if reference.shape != compared.shape:
        raise ValueError(
            f"Expected two arrays of one length, got {reference.shape} and {compared.shape}."
        )
    if not (reference >= 0).any():
        return 0.0
    ours, theirs = _segment_numbers(reference), _segment_numbers(compared)
    sizes = np.bincount(ours)
    # Two segments overlap in one unbroken run, along which the sum of their numbers is constant.
    agreeing = np.flatnonzero((reference == compared) & (reference >= 0))
    _, first, overlap = np.unique((ours + theirs)[agreeing], return_index=True, return_counts=True)
    paired = ours[agreeing[first]]
    size, other_size = sizes[paired], np.bincount(theirs)[theirs[agreeing[first]]]
    span = size + other_size - overlap
    allowance = np.min([span - overlap, overlap, size // 2, other_size // 2], axis=0)
    unpaired = (reference >= 0).sum() - sizes[np.unique(paired)].sum()
    return float((size * (overlap + allowance) / span).sum() / (size.sum() + unpaired))


def _segment_numbers(states: np.ndarray) -> np.ndarray:
    return np.concatenate([[0], np.cumsum(states[1:] != states[:-1])])
