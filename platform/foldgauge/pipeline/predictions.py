"""Sequence predictions: made once for each protein of a target, and kept in the store.

They are made by the coordinator and travel with the tasks, so no worker needs ESM-2's weights.
"""

from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from typing import TYPE_CHECKING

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
_MOST_AHEAD = 32


class Predictions:
    """Predicts in the background, ahead of the plan that is asked for. Close it after use."""

    def __init__(self, run: Run, plans: Sequence[Plan], cores: int) -> None:
        self._run = run
        stored = set(run.query("SELECT input_key FROM sequence_predictions")["input_key"])
        needed = {
            prediction_key(protein): replace(plan, target=protein)
            for plan in plans
            if plan.needs_sequence
            for protein in protein_targets(plan.target).values()
        }
        self._missing = {key: plan for key, plan in needed.items() if key not in stored}
        self._failure: CannotScore | None = None
        self._begun: dict[str, tuple[Plan, Future[bytes | None]]] = {}
        threads = max(min(cores, _MOST_THREADS, len(self._missing)), 1)
        self._threads = ThreadPoolExecutor(threads)
        self._cores = cores // threads

    def close(self) -> None:
        self._threads.shutdown(cancel_futures=True)

    def get(self, plan: Plan) -> "Predicted | None":
        """Return a target's prediction, the cause of having none, or None if it needs none."""
        return predict_proteins(plan.target, self._of_protein) if plan.needs_sequence else None

    def _of_protein(self, protein: Target) -> "SequencePrediction | CannotScore":
        from foldgauge.methods.features.sequence.prediction import SequencePrediction

        key = prediction_key(protein)
        while self._missing and (key in self._missing or len(self._begun) < _MOST_AHEAD):
            plan = self._missing.pop(following := next(iter(self._missing)))
            self._begun[following] = plan, self._threads.submit(self._predict, plan.target)
        if key in self._begun:
            with self._run.step("predict from sequences"):
                plan, coming = self._begun.pop(key)
                if made := coming.result():
                    save_prediction(self._run, plan, key, made)
                    return SequencePrediction.from_bytes(made)
        query = "SELECT arrays FROM sequence_predictions WHERE input_key = ? LIMIT 1"
        for arrays in self._run.query(query, key)["arrays"]:
            return SequencePrediction.from_bytes(arrays)
        return self._failure or TryAgain("nothing was predicted from its sequence")

    def _predict(self, protein: Target) -> bytes | None:
        # One failure, such as no network, stands for all: each could take a long time-out.
        found = self._failure or try_prediction(protein, cores=self._cores)
        if isinstance(found, CannotScore):
            self._failure = found
            return None
        return found.to_bytes()
