"""Rebuild the weights: ``python -m training``, or ``python -m training STAGE...`` for some."""

import argparse
import functools
import time

from threadpoolctl import threadpool_limits

from foldgauge.geometry import stereochemistry
from foldgauge.methods.features import (
    calibration,
    complex_combiner,
    interface_physics,
    inverse_folding,
    learnt,
    training_record,
)
from foldgauge.methods.features.sequence import prediction
from foldgauge_schemas.errors import FoldgaugeError
from training import potentials
from training.complexes.held_out import Fits
from training.complexes.physics import fit_physics
from training.complexes.pools import real_pools as complex_pools
from training.corpus import KnownPool, real_pools, simulated_pools, trained_proteins
from training.cross_validation import fold_folder
from training.data import save_weights, split_by_family, training_chains
from training.embeddings import embed_all, fit_projection
from training.families import CASP
from training.learnt import fit_machines, fit_qprob
from training.sequence_heads import fit_heads, head_accuracy
from training.stereochemistry import fit_tables


def _heads() -> None:
    training, validation = split_by_family()
    projection = fit_projection(training)
    embed_all([*training, *validation], projection)
    weights = fit_heads(training, projection)
    save_weights(prediction.WEIGHTS_FILE, weights)
    for measure, value in head_accuracy(validation, weights).items():
        print(f"  {measure}: {value:.3f}")


def _inverse_folding() -> None:
    from training.inverse_folding import fit_inverse_folding, recovery

    training, validation = ([chain.structure for chain in side] for side in split_by_family())
    save_weights(inverse_folding.WEIGHTS_FILE, fit_inverse_folding(training))
    print(f"  residue types guessed: {recovery(validation):.3f}")


@functools.cache
def _pools() -> list[KnownPool]:
    pools = real_pools() + simulated_pools()
    save_weights(training_record.WEIGHTS_FILE, trained_proteins(pools))
    return pools


def _learnt() -> None:
    pools = [pool for pool in _pools() if pool.kind != CASP]
    machines = fit_machines(pools)
    save_weights(learnt.WEIGHTS_FILE, machines)  # Qprob reads ModelEvaluator's score.
    save_weights(learnt.WEIGHTS_FILE, machines | {"qprob": fit_qprob(pools)})


def _gauge() -> None:
    from training.gauge import fit_gauge

    shipped, by_fold = fit_gauge(_pools())
    save_weights(calibration.WEIGHTS_FILE, shipped)
    for fold, arrays in enumerate(by_fold):
        save_weights(calibration.WEIGHTS_FILE, arrays, fold_folder(fold))


def _stereochemistry() -> None:
    structures = [chain.structure for chain in training_chains()]
    save_weights(stereochemistry.WEIGHTS_FILE, fit_tables(structures))


def _docking() -> None:
    save_weights(interface_physics.WEIGHTS_FILE, fit_physics())


def _complexes() -> None:
    save_weights(complex_combiner.WEIGHTS_FILE, Fits(complex_pools()).shipped())


STAGES = {
    "potentials": potentials.train,
    "heads": _heads,
    "inverse-folding": _inverse_folding,
    "learnt": _learnt,
    "gauge": _gauge,
    "docking": _docking,
    "complexes": _complexes,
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
