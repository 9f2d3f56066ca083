"""Sequence predictions: made once for each protein of a target, and kept in the store.

They are made by the coordinator and travel with the tasks, so no worker needs ESM-2's weights.
"""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from threadpoolctl import threadpool_limits

from foldgauge.methods.applying import protein_targets
from foldgauge.methods.base import CannotScore, TryAgain
from foldgauge.pipeline.in_memory import predict_proteins, try_prediction
from foldgauge.store.runs import Run
from foldgauge.store.saving import save_prediction
from foldgauge.store.staleness import Plan, prediction_key
from foldgauge_schemas.records import Target

if TYPE_CHECKING:
    from foldgauge.methods.features.sequence.prediction import SequencePrediction
    from foldgauge.pipeline.tasks import Predicted

_MOST_THREADS = 4  # Each may take half a GiB.
_TARGETS_A_THREAD = 4


class Predictions:
    """Predicts a little ahead of the plan that is asked for, so that several cores have work."""

    def __init__(self, run: Run, plans: Sequence[Plan], cores: int) -> None:
        self._run, self._cores, self._threads = run, cores, min(cores, _MOST_THREADS)
        stored = set(run.query("SELECT input_key FROM sequence_predictions")["input_key"])
        needed = {
            prediction_key(protein): replace(plan, target=protein)
            for plan in plans
            if plan.needs_sequence
            for protein in protein_targets(plan.target).values()
        }
        self._missing = {key: plan for key, plan in needed.items() if key not in stored}
        self._failure: CannotScore | None = None

    def get(self, plan: Plan) -> "Predicted | None":
        """Return a target's prediction, the cause of having none, or None if it needs none."""
        return predict_proteins(plan.target, self._of_protein) if plan.needs_sequence else None

    def _of_protein(self, protein: Target) -> "SequencePrediction | CannotScore":
        from foldgauge.methods.features.sequence.prediction import SequencePrediction

        key = prediction_key(protein)
        # One failure, such as no network, stands for all: each could take a long time-out.
        while key in self._missing and self._failure is None:
            self._predict_next()
        query = "SELECT arrays FROM sequence_predictions WHERE input_key = ? LIMIT 1"
        for arrays in self._run.query(query, key)["arrays"]:
            return SequencePrediction.from_bytes(arrays)
        return self._failure or TryAgain("nothing was predicted from its sequence")

    def _predict_next(self) -> None:
        keys = list(self._missing)[: self._threads * _TARGETS_A_THREAD]
        plans = {key: self._missing.pop(key) for key in keys}
        keys.sort(key=lambda key: -len(plans[key].target.sequence))
        threads = ThreadPoolExecutor(self._threads)
        try:
            with self._run.step("predict from sequences"), threadpool_limits(1):
                predict = partial(try_prediction, cores=max(self._cores // len(keys), 1))
                results = threads.map(predict, [plans[key].target for key in keys])
                for key, result in zip(keys, results, strict=True):
                    if isinstance(result, CannotScore):
                        self._failure = result
                        break
                    save_prediction(self._run, plans[key], key, result.to_bytes())
        finally:
            threads.shutdown(cancel_futures=True)
