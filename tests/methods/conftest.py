import functools
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from foldgauge.geometry.superposition import superpose
from foldgauge.methods.base import CannotScore, Model, Pool
from foldgauge.methods.features.sequence.prediction import predict_sequence
from foldgauge.methods.registry import built_in_methods
from foldgauge_schemas.records import Structure
from training.targets import compare_pool


@pytest.fixture(scope="session")
def known(load_pool):
    """A CASP pool's models as methods see them, with their GDT-TS and their residues' distances."""

    @functools.cache
    def pool(name):
        loaded = load_pool(name)
        target, prediction = loaded.target, predict_sequence(loaded.target)
        fits = [superpose(model.ca, loaded.native.ca) for model in loaded.structures]
        return SimpleNamespace(
            target=target,
            models=[
                Model(target=target, prediction=prediction, name=name, structure=structure)
                for name, structure in zip(loaded.names, loaded.structures, strict=True)
            ],
            gdt_ts=np.array([fit.gdt_ts for fit in fits]),
            distances=np.array([fit.distances[target.modelled] for fit in fits]),
        )

    return pool


@pytest.fixture
def domain(known):
    return known("T0893-D2")


@pytest.fixture
def best(domain):
    return domain.models[domain.gdt_ts.argmax()]


@pytest.fixture(scope="session")
def with_atoms():
    def changed(model, atoms):
        structure = Structure(model.target.sequence, np.array(atoms, dtype=np.float32))
        return replace(model, structure=structure, memo={})

    return changed


@pytest.fixture(scope="session")
def pool_of():
    def outcome(name, model):
        try:
            return built_in_methods()[name].score(model)
        except CannotScore as cause:
            return cause

    return lambda models, needs: Pool(
        target=models[0].target,
        prediction=models[0].prediction,
        names=[model.name for model in models],
        structures=[model.structure for model in models],
        pair_table=compare_pool(np.array([model.structure.ca for model in models])),
        estimates={name: [outcome(name, model) for model in models] for name in needs},
    )


@pytest.fixture(scope="session")
def outcomes(pool_of):
    def of(name, models):
        method = built_in_methods()[name]
        return method.score(pool_of(models, method.needs)).outcomes

    return of


@pytest.fixture(scope="session")
def scores(outcomes):
    return lambda name, models: np.array([estimate.score for estimate in outcomes(name, models)])
