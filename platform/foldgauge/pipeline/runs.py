"""Every command that changes the store does so inside `tracked_run`."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from foldgauge.store.leaderboards import Leaderboards
from foldgauge.store.runs import open_run


def _judge(*arguments: Any) -> Leaderboards:
    from foldgauge.evaluation.snapshot import judge_dataset  # Slow, and an idle run needs none.

    return judge_dataset(*arguments)


tracked_run = partial(open_run, judge=_judge)
"""`open_run`, with leaderboards that follow the scores."""


@contextmanager
def rare_collections() -> Iterator[None]:
    """Wrap a step that makes many small records and keeps them.

    Python would search them for cycles again and again, which takes a quarter of an idle run.
    """
    usual = gc.get_threshold()
    gc.set_threshold(usual[0] and 100_000)
    try:
        yield
    finally:
        gc.set_threshold(*usual)
