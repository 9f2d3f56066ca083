"""`foldgauge.view`: a model in 3D, for a notebook."""

import numpy as np

from foldgauge.api.rank import Ranker
from foldgauge.api.select import ranked_in_store
from foldgauge.evaluation.study import resolve
from foldgauge.options import Reading, with_shared_options
from foldgauge.output.export.model_files import ModelFile
from foldgauge.output.ranking.picks import model_files
from foldgauge.output.ranking.ranked_pool import RankedPool
from foldgauge.output.report.viewer import ModelView, viewer_page
from foldgauge.pipeline.notes import report_rejections
from foldgauge.selection.similarity import fit_on
from foldgauge.structure_files import structure_text
from foldgauge_ingest.files.given import source_of, sources_of
from foldgauge_ingest.structures.chains import FileChains
from foldgauge_ingest.targets.catalogue import Choices
from foldgauge_ingest.targets.native_pairing import NativePairing
from foldgauge_ingest.targets.pools import read_pool
from foldgauge_ingest.targets.reader import read_native
from foldgauge_schemas.errors import UsageError
from foldgauge_schemas.records import Estimate
from foldgauge_schemas.store import StorePath


@with_shared_options
def view(
    models: object = None,
    model: str | None = None,
    *,
    native: object = None,
    method: str | None = None,
    reading: Reading,
    target: str | None = None,
    dataset: str | None = None,
    pool: str | None = None,
    store: StorePath = None,
) -> ModelView:
    """Return a model in 3D, coloured by error. It shows in Jupyter, and needs no network.

    Parameters
    ----------
    models
        One model or a pool, in any form that `rank` takes.
    model
        The name of the one to show. By default the best.
    native
        Show the model over this structure, coloured by its true error. A pool then needs `model`.
    method
        Whose predicted errors to show. By default gauge; in a store, as for `select`.
    target, dataset, pool, store
        In place of `models`: a pool that is scored in the store.

    Examples
    --------
    >>> shown = foldgauge.view("my_targets/T0759", method="apollo")
    >>> shown.save("best.html")
    """
    if (models is None) == (target is None) or (native is not None and models is None):
        raise UsageError("Give either models, perhaps with a native, or the target= of a store.")
    if native is not None:
        return _over_native(models, model, native, Choices(**vars(reading)))
    if target is not None:
        ranked = ranked_in_store(target, dataset, pool, method, store, with_combinations=False)
        return _predicted(ranked, model, {})
    ranker = Ranker(models, reading, method or "gauge")
    if len(ranker.targets) > 1:
        raise UsageError(f"The models are of {len(ranker.targets)} targets. Give those of one.")
    ranking = ranker.only_ranking(with_combinations=False)
    report_rejections(ranking.rejected)
    return _predicted(
        ranking.pool, model, dict(ranking.table["model", "same_as"].drop_nulls().rows())
    )


def _predicted(pool: RankedPool, model: str | None, copies: dict[str, str]) -> ModelView:
    name = pool.names[0] if model is None else resolve("model", model, [*pool.names, *copies])
    (file,), source = model_files(pool, [pool.names.index(copies.get(name, name))])
    caption = f"{name}, scored {file.estimate.score:.3f} by {pool.label}. Errors are from {source}."
    return ModelView(caption, viewer_page(file.plain_text(), None, "Predicted error"))


def _over_native(models: object, model: str | None, native: object, choices: Choices) -> ModelView:
    loaded = read_pool(sources_of(models), choices)
    if model is None and len(loaded.names) > 1:
        raise UsageError(f"Name the model to show, such as model={loaded.names[0]!r}.")
    name = resolve("model", model or loaded.names[0], loaded.names)
    pairing = NativePairing(read_native(source_of(native, "native")), choices)
    own, theirs = pairing.pair(FileChains(loaded.paired[loaded.names.index(name)].file_chains, ""))
    structure, truth = own.as_model(), theirs.as_native()
    reference = truth.structure if structure.chains else truth.on_target(structure.sequence)
    fit = fit_on(structure, reference, truth.positions)
    is_placed = own.pairing.positions >= 0
    first = int((own.chain.numbers - own.pairing.positions)[is_placed][0])
    file = ModelFile(name, structure, Estimate(np.nan, errors=fit.distances), "", first, fit=fit)
    behind = structure_text(reference, file_format="cif")
    caption = f"{name} over the native, coloured by each residue's distance from it."
    return ModelView(caption, viewer_page(file.plain_text(), behind, "True error"))
