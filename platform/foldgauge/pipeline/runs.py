"""Every command that changes the store does so inside `tracked_run`."""

from functools import partial
from typing import Any

from foldgauge.store.leaderboards import Leaderboards
from foldgauge.store.runs import open_run


def _judge(*arguments: Any) -> Leaderboards:
    from foldgauge.evaluation.snapshot import judge_dataset  # Slow, and an idle run needs none.

    return judge_dataset(*arguments)


tracked_run = partial(open_run, judge=_judge)
"""`open_run`, with leaderboards that follow the scores."""
