"""What each method would cost if it ran alone, although the methods share their inputs."""

import time
from collections import defaultdict


class Meter:
    """The CPU time of each step of scoring one model or pool, and which steps each one used."""

    def __init__(self) -> None:
        self._seconds: defaultdict[object, float] = defaultdict(float)
        self._used: defaultdict[object, set[object]] = defaultdict(set)
        self._running: list[object] = [None]
        self._starts: list[float] = []

    def timing(self, step: object) -> "Meter":
        """Charge the time inside the `with` block to `step`, and not to the step around it."""
        self._running.append(step)
        return self

    def __enter__(self) -> None:
        self._starts.append(time.thread_time())

    def __exit__(self, *_: object) -> None:
        spent = time.thread_time() - self._starts.pop()
        self._seconds[self._running.pop()] += spent
        self.add(-spent)

    def add(self, seconds: float) -> None:
        """Charge the running step with time that was spent elsewhere."""
        self._seconds[self._running[-1]] += seconds

    def use(self, step: object) -> None:
        """Note that the running step needs `step`."""
        if step not in (used := self._used[self._running[-1]]):
            used.add(step)
            used |= self._used[step]

    def cost(self, step: object) -> float:
        """Return the seconds of `step` and all that it used."""
        return sum(map(self._seconds.__getitem__, self._used[step] | {step}))
