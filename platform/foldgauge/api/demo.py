"""`foldgauge demo`."""

import logging
import tempfile
from pathlib import Path

import polars as pl

from foldgauge.api.run import ingest_and_score
from foldgauge.methods.registry import built_in_methods
from foldgauge.options import Reading, Scoring
from foldgauge.pipeline.choosing import choose_methods
from foldgauge.simulation import simulate_complex, write_dataset, write_target
from foldgauge_schemas.store import StorePath, read_frame, store_path

DATASET = "simulated"
_TARGETS, _MODELS, _LENGTHS = 10, 40, (60, 150)
_COMPLEXES = {"SIM-dimer": "C2", "SIM-trimer": "C3"}
log = logging.getLogger("foldgauge")


def demo(*, workers: int | None = None, store: StorePath = None) -> pl.DataFrame:
    """Simulate ten chains and two complexes of 40 models each, and return their leaderboard.

    They form the dataset `simulated`; their files go to `foldgauge-demo` beside the store. No
    network is used, so methods that need sequence predictions are left out. A second call
    computes nothing new.
    """
    folder = demo_folder(store)
    if not folder.exists():
        log.info(
            "Simulating %d targets with %d models each, in %s",
            _TARGETS + len(_COMPLEXES),
            _MODELS,
            folder,
        )
        folder.parent.mkdir(parents=True, exist_ok=True)
        # Made aside and then renamed, so that an interrupted demo leaves no half of a dataset.
        with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".demo-") as aside:
            draft = Path(aside) / folder.name
            write_dataset(draft, targets=_TARGETS, models=_MODELS, lengths=_LENGTHS)
            for name, group in _COMPLEXES.items():
                write_target(simulate_complex(name, group=group, models=_MODELS), draft)
            draft.rename(folder)
    offline = [
        name
        for name in built_in_methods()
        if not any(method.needs_sequence for method in choose_methods([name]))
    ]
    scoring = Scoring(methods=offline, workers=workers)
    ingest_and_score(
        folder, scoring, command="demo", dataset=DATASET, reading=Reading(), store=store
    )
    log.info(
        "These proteins and models are simulated: the figures show how foldgauge works, not which "
        "method is best. The demo uses no network, so it leaves out the %d methods that need the "
        "protein language model, among them gauge and multicom.",
        len(built_in_methods()) - len(offline),
    )
    return read_frame(store, "FROM method_summary WHERE dataset = ?", DATASET)


def demo_folder(store: StorePath) -> Path:
    """Return where the demo's files are kept."""
    return store_path(store).parent / "foldgauge-demo"
