"""Models with a method's predicted error in the B-factor column."""

from collections.abc import Iterator
from pathlib import Path

from foldgauge.names import method_label
from foldgauge.output.export.files import OutputFolder, method_folder, safe_name, whole_file
from foldgauge.output.export.scope import Connection, Scope
from foldgauge.store.coordinates import load_structures, load_target
from foldgauge.structure_files import FileFormat, structure_text
from foldgauge_schemas.columns import column_arrays
from foldgauge_schemas.errors import UsageError
from foldgauge_schemas.store import fetch_frame

_PREFERRED_METHODS = ("gauge", "gauge-single")
_ESTIMATES = """
SELECT pool, method, model, origin, score, errors
FROM (FROM predicted_residues WHERE dataset = $1 AND target = $2 AND method IN $3 AND pool IN $4)
JOIN predicted_scores USING (dataset, target, pool, model, method)
SEMI JOIN (FROM models WHERE problem IS NULL) USING (dataset, target, model)
LEFT JOIN method_records USING (method)
QUALIFY $5 IS NULL OR $5 >= row_number() OVER (PARTITION BY pool, method ORDER BY score DESC, model)
ORDER BY pool, method, model
"""


def write_structures(
    connection: Connection, scope: Scope, out: Path, kind: FileFormat, top: int | None
) -> Iterator[Path]:
    """Write OUT/dataset/method/target.pool/model.pdb, for the `top` models of each pool or all."""
    condition, parameters = scope.where()
    output = OutputFolder(out)
    found = fetch_frame(
        connection,
        "SELECT DISTINCT dataset, target, pool, method FROM predicted_residues SEMI JOIN "
        f"(FROM models WHERE problem IS NULL) USING (dataset, target, model) WHERE {condition}",
        *parameters,
    )
    methods = _methods(sorted(set(found["method"])), scope)
    for (dataset, name), group in found.sort(found.columns).group_by(
        "dataset", "target", maintain_order=True
    ):
        target = load_target(connection, dataset, name)
        pools = group["pool"].unique().to_list()
        rows = fetch_frame(connection, _ESTIMATES, dataset, name, methods, pools, top)
        structures = load_structures(connection, dataset, name, rows["model"].to_list())
        for row, errors in zip(
            rows.drop("errors").rows(), column_arrays(rows["errors"]), strict=True
        ):
            pool, method, model, origin, score = row
            shown = "none" if score is None else f"{score:.4f}"
            remarks = [
                f"Model {model} of {name}. Score by {method_label(method, origin)}: {shown}",
                "The B-factor is the predicted CA error in Angstroms; 999.99 if there is none.",
            ]
            text = structure_text(
                structures[model],
                b_factors=errors,
                first_residue=target.first_residue,
                file_format=kind,
                remarks=remarks,
            )
            folder = safe_name(dataset) / method_folder(method)
            folder /= f"{safe_name(name)}.{safe_name(pool)}"
            path = output.place(folder / f"{safe_name(model)}.{kind}")
            with whole_file(path) as draft:
                draft.write_text(text, encoding="ascii")
            yield path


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
