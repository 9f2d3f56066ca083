"""All methods on one target, which can be measured on any part of its models."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np


@dataclass(frozen=True, eq=False, kw_only=True)
class Trial(ABC):
    """M methods on the n models of one target, judged by K measures.

    Attributes
    ----------
    shares : ndarray, shape (M, n)
        How much of each model a method scored, from 0 to 1; 0 if it was trained on the target.
    trained_on : ndarray of bool, shape (M,)
    fewest : int
        The fewest models that can be measured.
    """

    target: str
    shares: np.ndarray
    trained_on: np.ndarray
    fewest: int = 1
    _pairs: dict[tuple[int, int], np.ndarray] = field(default_factory=dict, init=False, repr=False)

    @abstractmethod
    def measure(self, methods: np.ndarray, models: np.ndarray) -> np.ndarray:
        """Return the measures, shape (K, len(methods)), on a mask of models that all scored."""

    @abstractmethod
    def worst(self) -> np.ndarray:
        """Return the measures, shape (K, M), with every gap counted against the method."""

    @cached_property
    def has(self) -> np.ndarray:
        """Which models each method scored, shape (M, n)."""
        return self.shares > 0

    @cached_property
    def likes(self) -> np.ndarray:
        """For each method, the first that scored the same models."""
        first: dict[bytes, int] = {}
        return np.array([first.setdefault(row.tobytes(), m) for m, row in enumerate(self.has)])

    def own(self) -> np.ndarray:
        """Return the measures, shape (K, M), of each method on the models that it scored."""
        found, *others = (self.on_shared(like, like) for like in set(self.likes.tolist()))
        return np.fmax.reduce([found, *others]) if others else found

    def on_shared(self, first: int, second: int) -> np.ndarray:
        """Return the measures, shape (K, M), of two of `likes` on the models that both scored."""
        if (key := (min(first, second), max(first, second))) not in self._pairs:
            methods = (self.likes == first) | (self.likes == second)
            self._pairs[key] = self.among(methods, self.has[first] & self.has[second])
        return self._pairs[key]

    @property
    @abstractmethod
    def measures(self) -> tuple[str, ...]:
        """The names of the K measures."""

    def among(self, methods: np.ndarray, models: np.ndarray) -> np.ndarray:
        """Return `measure` for a mask of methods, shape (K, M); NaN for the others."""
        found = np.full((len(self.measures), len(methods)), np.nan)
        if np.count_nonzero(models) >= self.fewest:
            found[:, methods] = self.measure(np.flatnonzero(methods), models)
        return found
