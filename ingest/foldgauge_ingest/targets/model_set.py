"""Whatever a user points `rank` at, read as the distinct models of one protein."""

import hashlib
import logging
import os
import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from foldgauge_ingest import limits
from foldgauge_ingest.confidence.b_factors import (
    Declaration,
    own_confidence,
    read_declaration,
)
from foldgauge_ingest.confidence.predictors import (
    WORKING_FOLDER,
    Prediction,
    PredictorFiles,
    is_confidence_file,
)
from foldgauge_ingest.files.sources import Entry, printable, walk
from foldgauge_ingest.structures.chains import FileChains
from foldgauge_ingest.targets.catalogue import Item, name_models, read_items
from foldgauge_ingest.targets.layout import NATIVE_FILE
from foldgauge_ingest.targets.pairing import MIN_IDENTITY
from foldgauge_ingest.targets.sequences import read_fasta
from foldgauge_ingest.targets.target_folder import LoadedTarget, load_items, pool_too_large
from foldgauge_schemas.errors import InputError
from foldgauge_schemas.records import Confidence

log = logging.getLogger("foldgauge")
_SURELY_DNA = 30
_BACKUP = re.compile(r"#.*#|.*(~|\.bak|\.orig)")
# A file with such an ending, or with none, as CASP's have, was meant to hold models.
_MODEL_ENDING = re.compile(
    r"|\.(pdb\w*|ent|b?cif|mmcif|pqr|gro|ts|gz|bz2|xz|zst|tar|tgz|zip|7z|rar|.*[\d_].*)", re.I
)


@dataclass(frozen=True)
class ModelSet:
    """The usable models of `loaded`, with one entry a model in each sequence.

    Attributes
    ----------
    originals : sequence of int
        The model that stands for this one: itself, unless it is a copy.
    is_own_copy : sequence of bool
        It is a predictor's second file of one prediction, such as the unrelaxed model.
    """

    loaded: LoadedTarget
    confidences: Sequence[Confidence]
    originals: Sequence[int]
    is_own_copy: Sequence[bool]


def read_model_set(
    paths: Sequence[Path],
    *,
    sequence: Path | None = None,
    profile: Path | None = None,
    chain: str | None = None,
    min_identity: float | None = None,
    b_factors: str | None = None,
) -> ModelSet:
    """Read files, folders and archives. Of a target's folder, the native is never opened."""
    files, declarations = PredictorFiles(), dict[str, Declaration | None]()
    frames: dict[str, FileChains] = {}
    items = read_items(_sifted(paths, files, declarations), frames)
    models = _models_among(items, files, declarations)
    name = _target_name(paths)
    _check_chain(chain, [frames[model.structure] for model in models if model.structure])
    fasta = _text(sequence, "fasta", items)
    alignment = _text(profile, "profile", items)
    loaded = load_items(
        name,
        dict(zip(name_models(models), models, strict=True)),
        frames,
        sequence=_letters(fasta, name) if fasta else None,
        profile=alignment.text if alignment else None,
        chain=chain,
        min_identity=MIN_IDENTITY if min_identity is None else min_identity,
        single_chains=True,
    )
    loaded = _numbered_as_models(loaded)
    predictions = [files.prediction(item) for item in loaded.items]
    confidences = [
        own_confidence(
            paired,
            prediction,
            declarations.get(item.path),
            b_factors,
            only_chain=len(frames[item.structure or ""].chains) == 1,
        )
        for item, paired, prediction in zip(loaded.items, loaded.paired, predictions, strict=True)
    ]
    originals = _originals(loaded, predictions)
    is_own_copy = [
        model != original and predictions[model] is not None and predictions[original] is not None
        for model, original in enumerate(originals)
    ]
    return ModelSet(loaded, confidences, originals, is_own_copy)


def _target_name(paths: Sequence[Path]) -> str:
    """Name the target after the one path given, or after the folder that holds them all."""
    common = Path(os.path.commonpath([path.resolve() for path in paths]))
    return printable((common.parent if common.name == "models" else common).name) or "target"


def _sifted(
    paths: Sequence[Path], files: PredictorFiles, declarations: dict[str, Declaration | None]
) -> Iterator[Entry]:
    """Walk `paths` once, noting confidence on the way and passing over natives."""
    # Models that are named one by one, as a shell's *.pdb does, still have theirs beside them.
    folders = dict.fromkeys(path.parent for path in paths if path.is_file())
    beside = [file for f in folders for file in f.glob("*") if is_confidence_file(file.name)]
    for entry in (entry for path in dict.fromkeys([*paths, *beside]) for entry in walk(path)):
        if is_confidence_file(entry.parts[-1]):
            files.add(entry)
        elif len(entry.parts) > 1 and NATIVE_FILE.fullmatch(entry.parts[-1]):
            log.info("Left out %s: ranking uses no native. To rank it too, name it.", entry.path)
        else:

            def read(entry: Entry = entry) -> bytes:
                data = entry.read()
                declarations[entry.path] = read_declaration(data)
                return data

            yield replace(entry, read=read)


def _models_among(
    items: Sequence[Item], files: PredictorFiles, declarations: Mapping[str, Declaration | None]
) -> list[Item]:
    """Return the structures, less those in a folder that are plainly not models to be ranked."""
    structures = list(dict.fromkeys(item for item in items if item.role == "structure"))
    homes = {i.parts[: i.parts.index("models", 1)] for i in items if "models" in i.parts[1:-1]}
    predicted = set(filter(files.prediction, structures))
    results = {i for i in structures if (found := declarations.get(i.path)) and found.is_result}
    has_others = any(item.structure and item not in results for item in structures)
    usable_endings = {PurePosixPath(item.parts[-1]).suffix for item in structures if item.structure}

    def why_not(item: Item) -> str | None:
        folders = item.parts[1:-1]
        if len(item.parts) == 1 or item in predicted:
            return None
        if item in results and has_others:
            return "results of an earlier ranking"
        if predicted and any(map(WORKING_FOLDER.fullmatch, folders)):
            return "the predictor's working files"
        if _BACKUP.fullmatch(item.parts[-1]):
            return "backups"
        ending = PurePosixPath(item.parts[-1]).suffix
        if item.problem and not (_MODEL_ENDING.fullmatch(ending) or ending in usable_endings):
            return "not structures"
        in_a_home = any(item.parts[:depth] in homes for depth in range(1, len(item.parts)))
        return "outside the folder models/" if in_a_home and "models" not in folders else None

    sorted_out = defaultdict(list)
    for item in structures:
        sorted_out[why_not(item)].append(item)
    models = sorted_out.pop(None, [])
    for reason, left_out in sorted_out.items():
        more = f" and {len(left_out) - 1} more" if len(left_out) > 1 else ""
        log.info("Left out, as %s: %s%s", reason, left_out[0].path, more)
    if len(models) > limits.MAX_POOL_MODELS:
        raise InputError(pool_too_large(len(models)))
    return models


def _text(given: Path | None, role: str, items: Sequence[Item]) -> Item | None:
    """Return the file that the user gave, else a target folder's `sequence.*` of that role."""
    if given is not None:
        if not os.path.isfile(given):  # noqa: PTH113 - Path fails on a pasted sequence's length.
            option = (
                "--sequence takes a FASTA file" if role == "fasta" else "--profile takes a file"
            )
            raise InputError(f"{given}: there is no such file. {option}.")
        try:
            texts = [entry.read().decode("utf-8-sig", "replace") for entry in walk(given)]
        except InputError as error:
            raise InputError(f"{given}: {error}") from None
        return Item(str(given), given.parts, text="\n".join(texts))
    found = [i for i in items if i.role == role and i.parts[-1].lower().startswith("sequence.")]
    if len({item.text for item in found}) > 1:
        raise InputError(
            f"{found[0].path} and {found[-1].path} differ. Rank one target at a time, or give "
            "--sequence."
        )
    return found[0] if found else None


def _letters(fasta: Item, target: str) -> str:
    try:
        letters = read_fasta(fasta.text or "", target)
    except InputError as error:
        raise InputError(f"{fasta.path}: {error}") from None
    if len(letters) >= _SURELY_DNA and set(letters) <= set("ACGTN"):
        raise InputError(f"{fasta.path}: it is DNA or RNA. Give the protein's sequence.")
    return letters


def _check_chain(wanted: str | None, frames: Sequence[FileChains]) -> None:
    """A lone chain is scored whatever its ID, but a chain that no file has is a mistake."""
    found = sorted({chain.name for frame in frames for chain in frame.chains})
    if wanted is not None and found and wanted not in found:
        listed = ", ".join(name or "blank" for name in found)
        raise InputError(f"No model has a chain {wanted}. They have: {listed}.")


def _numbered_as_models(loaded: LoadedTarget) -> LoadedTarget:
    """Keep the residue numbers on which all models agree, and say so where some must change."""
    starts = [
        set((model.chain.numbers - model.pairing.positions)[model.pairing.positions >= 0].tolist())
        for model in loaded.paired
    ]
    shared = set[int]().union(*starts)
    first = min(shared) if len(shared) == 1 and min(shared) > 0 else loaded.target.first_residue
    if others := [name for name, own in zip(loaded.names, starts, strict=True) if own != {first}]:
        log.info(
            "The results number the sequence from %d. That differs from the residue numbers in "
            "%d model(s), such as %s.",
            first,
            len(others),
            others[0],
        )
    return replace(loaded, target=replace(loaded.target, first_residue=first))


def _originals(loaded: LoadedTarget, predictions: Sequence[Prediction | None]) -> list[int]:
    """Join models with equal atoms, and the files of one prediction."""
    groups: dict[Hashable, list[int]] = defaultdict(list)
    for model, prediction in enumerate(predictions):
        groups[hashlib.sha256(loaded.structures[model].atoms.tobytes()).digest()].append(model)
        if prediction:
            groups[prediction.key].append(model)

    def standing(model: int) -> tuple[bool, bool, bool, int, int]:
        """A relaxed model stands for its stages, and a sample for the copy of the best one."""
        path = PurePosixPath(loaded.items[model].path)
        is_renamed = path.name.startswith("ranked_")
        return not predictions[model], "unrelaxed" in path.name, is_renamed, -len(path.parts), model

    parents = list(range(len(predictions)))

    def root(model: int) -> int:
        while parents[model] != model:
            model = parents[model]
        return model

    for members in groups.values():
        roots = {root(model) for model in members}
        best = min(roots, key=standing)
        for other in roots:
            parents[other] = best
    return [root(model) for model in range(len(parents))]
