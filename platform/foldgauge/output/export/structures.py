"""Models with a method's predicted error in the B-factor column, and scripts that open them."""

import logging
import math
from collections.abc import Iterator, Mapping
from pathlib import Path

from foldgauge.names import method_label
from foldgauge.output.export.files import OutputFolder, method_folder, safe_name, whole_file
from foldgauge.output.export.model_files import ModelFile
from foldgauge.output.export.originals import Original, read_again
from foldgauge.output.export.scope import Connection, Scope
from foldgauge.output.export.scripts import CHIMERAX, PYMOL, viewer_scripts
from foldgauge.store.coordinates import load_structures, load_target
from foldgauge.store.estimates import load_estimates
from foldgauge.structure_files import FileFormat
from foldgauge_schemas.columns import column_arrays
from foldgauge_schemas.errors import UsageError
from foldgauge_schemas.records import Estimate
from foldgauge_schemas.store import fetch_frame

log = logging.getLogger("foldgauge")
_PREFERRED_METHODS = ("gauge", "gauge-single")
_MODELS_AT_ONCE = 500
_BEST_FIRST = """
SELECT model, origin, score, errors, path, note
FROM (FROM residue_rows WHERE dataset = ? AND target = ? AND pool = ? AND method = ?)
JOIN predicted_scores USING (dataset, target, pool, model, method)
JOIN (SELECT dataset, target, model, path, note FROM models WHERE problem IS NULL)
    USING (dataset, target, model)
LEFT JOIN method_records USING (method)
ORDER BY score DESC, model
"""


def write_structures(
    connection: Connection, scope: Scope, out: Path, kind: FileFormat, top: int | None
) -> Iterator[Path]:
    """Write OUT/dataset/method/target.pool/model.pdb, for the `top` models of each pool or all.

    A model that PDB cannot hold is written as ModelCIF. The scripts' paths are not yielded.
    """
    condition, parameters = scope.where()
    output = OutputFolder(out)
    found = fetch_frame(
        connection,
        "SELECT DISTINCT dataset, target, pool, method FROM predicted_residues SEMI JOIN "
        f"(FROM models WHERE problem IS NULL) USING (dataset, target, model) WHERE {condition}",
        *parameters,
    )
    methods = _methods(sorted(set(found["method"])), scope)
    for dataset, target, pool, method in sorted(key for key in found.rows() if key[3] in methods):
        folder = safe_name(dataset) / method_folder(method)
        folder /= f"{safe_name(target)}.{safe_name(pool)}"
        paths = {}
        for file in _best_models(connection, (dataset, target, pool, method), top):
            ending = file.plainest_format if kind == "pdb" else kind
            if ending != kind:
                log.warning(
                    "PDB cannot hold %s of %s, so it is written as mmCIF.", file.name, target
                )
            paths[file.name] = output.place(folder / f"{safe_name(file.name)}.{ending}")
            _write({paths[file.name]: file.text(ending, _remarks(file, target))})
        scripts = viewer_scripts([path.name for path in paths.values()], are_superposed=False)
        _write({output.place(folder / name): text for name, text in scripts.items()})
        yield from (paths[model] for model in sorted(paths))
    log.info("%s and %s, in each pool's folder, open its best models.", PYMOL, CHIMERAX)


def _best_models(
    connection: Connection, key: tuple[str, str, str, str], top: int | None
) -> Iterator[ModelFile]:
    dataset, target, _, method = key
    first_residue = load_target(connection, dataset, target).first_residue
    estimates = load_estimates(connection, *key)
    for rows in fetch_frame(connection, _BEST_FIRST, *key)[:top].iter_slices(_MODELS_AT_ONCE):
        structures = load_structures(connection, dataset, target, rows["model"].to_list())
        files = rows["model", "path", "note"].rows()
        contents = read_again({model: Original(path, note) for model, path, note in files})
        label = method_label(method, rows["origin"][0])
        for model, errors in zip(rows["model"], column_arrays(rows["errors"]), strict=True):
            # An imported file may give residues' errors, and no score.
            estimate = estimates.get(model) or Estimate(math.nan, errors=errors)
            yield ModelFile(
                model, structures[model], estimate, label, first_residue, contents.get(model)
            )


def _remarks(file: ModelFile, target: str) -> list[str]:
    score = "none" if math.isnan(file.estimate.score) else f"{file.estimate.score:.4f}"
    return [
        f"Model {file.name} of {target}. Score by {file.label}: {score}",
        "The B-factor is the predicted CA error in Angstroms; 999.99 if there is none.",
    ]


def _write(texts: Mapping[Path, str]) -> None:
    for path, text in texts.items():
        with whole_file(path) as draft:
            draft.write_text(text, encoding="utf-8")


def _methods(available: list[str], scope: Scope) -> list[str]:
    """Return the methods asked for, or the one that a user would want."""
    asked = scope.names.get("method")
    if lacking := sorted(set(asked or ()) - set(available)):
        raise UsageError(f"{lacking[0]} has no per-residue errors for models with coordinates.")
    if not available:
        raise UsageError("No method has per-residue errors for models with coordinates here.")
    chosen = asked or [name for name in _PREFERRED_METHODS if name in available][:1]
    if not chosen and len(available) > 1:
        raise UsageError(f"Choose whose errors to write with --methods: {', '.join(available)}.")
    return chosen or available
