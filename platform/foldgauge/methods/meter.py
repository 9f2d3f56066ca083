"""What each method would cost if it ran alone, although the methods share their inputs."""

import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager


class Meter:
    """The CPU time of each step of scoring one model or pool, and which steps each one used."""

    def __init__(self) -> None:
        self._seconds: defaultdict[object, float] = defaultdict(float)
        self._used: defaultdict[object, set[object]] = defaultdict(set)
        self._running: list[object] = [None]

    @contextmanager
    def timing(self, step: object) -> Iterator[None]:
        """Charge the time inside to `step`, and not to the step around it."""
        self._running.append(step)
        start = time.thread_time()
        try:
            yield
        finally:
            spent = time.thread_time() - start
            self._seconds[self._running.pop()] += spent
            self.add(-spent)

    def add(self, seconds: float) -> None:
        """Charge the running step with time that was spent elsewhere."""
        self._seconds[self._running[-1]] += seconds

    def use(self, step: object) -> None:
        """Note that the running step needs `step`."""
        self._used[self._running[-1]] |= {step, *self._used[step]}

    def cost(self, step: object) -> float:
        """Return the seconds of `step` and all that it used."""
        return sum(self._seconds[part] for part in {step, *self._used[step]})
