"""Rebuild the weights: ``python -m training``, or ``python -m training STAGE...`` for some."""

import argparse
import functools
import time
from collections.abc import Mapping

import numpy as np
from threadpoolctl import threadpool_limits

from foldgauge.fitted import load_weights
from foldgauge.geometry import stereochemistry
from foldgauge.methods.features import calibration, held_out, learnt
from foldgauge.methods.features.sequence import prediction
from foldgauge_schemas.errors import FoldgaugeError
from training import potentials
from training.calibrations import fit_calibrations
from training.corpus import KnownPool, held_out_record, real_pools, simulated_pools
from training.data import WEIGHTS, split_by_family, training_chains
from training.embeddings import embed_all, fit_projection
from training.gauge import fit_judges
from training.learnt import fit_machines, fit_qprob
from training.sequence_heads import fit_heads, head_accuracy
from training.stereochemistry import fit_tables


def _save(name: str, arrays: Mapping[str, np.ndarray]) -> None:
    partial = WEIGHTS / f"{name}.partial.npz"
    np.savez_compressed(partial, allow_pickle=False, **arrays)
    partial.replace(WEIGHTS / f"{name}.npz")
    load_weights.cache_clear()


def _heads() -> None:
    training, validation = split_by_family()
    projection = fit_projection(training)
    embed_all([*training, *validation], projection)
    weights = fit_heads(training, projection)
    _save(prediction.WEIGHTS_FILE, weights)
    for measure, value in head_accuracy(validation, weights).items():
        print(f"  {measure}: {value:.3f}")


@functools.cache
def _pools() -> list[KnownPool]:
    real = real_pools()
    _save(held_out.WEIGHTS_FILE, held_out_record(real))
    return simulated_pools(load_weights(prediction.WEIGHTS_FILE)["projection"]) + real


def _learnt() -> None:
    machines = fit_machines(_pools())
    _save(learnt.WEIGHTS_FILE, machines)  # Qprob reads ModelEvaluator's score.
    _save(learnt.WEIGHTS_FILE, machines | {"qprob": fit_qprob(_pools(), machines)})


def _gauge() -> None:
    networks = fit_judges([pool for pool in _pools() if pool.protein is None])
    arrays = fit_calibrations(_pools(), networks)
    for member, network in enumerate(networks):
        arrays |= network.arrays(f"judge{member}")
    _save(calibration.WEIGHTS_FILE, arrays)


def _stereochemistry() -> None:
    structures = [chain.structure for chain in training_chains()]
    _save(stereochemistry.WEIGHTS_FILE, fit_tables(structures))


STAGES = {
    "potentials": potentials.train,
    "heads": _heads,
    "learnt": _learnt,
    "gauge": _gauge,
    "stereochemistry": _stereochemistry,
}


def main() -> None:
    """Run the chosen stages, in the order in which they depend on each other."""
    parser = argparse.ArgumentParser(prog="python -m training", description=__doc__)
    parser.add_argument("stages", nargs="*", metavar="STAGE", help=", ".join(STAGES))
    chosen = parser.parse_args().stages or list(STAGES)
    if unknown := set(chosen) - set(STAGES):
        parser.error(f"there is no stage {unknown.pop()}; choose from {', '.join(STAGES)}")
    try:
        with threadpool_limits(1):
            for name in filter(chosen.__contains__, STAGES):
                start = time.process_time()
                STAGES[name]()
                print(f"{name}: {time.process_time() - start:.0f} s of CPU", flush=True)
    except FoldgaugeError as error:
        parser.exit(1, f"{error}\n")


if __name__ == "__main__":
    main()
