"""Where ESM-2's weights come from: the Hugging Face cache, or one download into it."""

import logging
import os
from collections.abc import Callable
from pathlib import Path

import numpy as np

from foldgauge_schemas.errors import FoldgaugeError

REPOSITORY = "facebook/esm2_t30_150M_UR50D"
REVISION = "a695f6045e2e32885fa60af20c13cb35398ce30c"
FILE = "model.safetensors"
FOLDER_VARIABLE = "FOLDGAUGE_ESM"


def checkpoint_path() -> Path:
    """Return the checkpoint's file. The network is used only if it is not on this computer."""
    if folder := os.environ.get(FOLDER_VARIABLE):
        return Path(folder).expanduser() / FILE

    import huggingface_hub

    cached = huggingface_hub.try_to_load_from_cache(REPOSITORY, FILE, revision=REVISION)
    if isinstance(cached, str):
        return Path(cached)
    logging.getLogger("foldgauge").warning("Downloading %s (595 MB), once.", REPOSITORY)
    try:
        return Path(huggingface_hub.hf_hub_download(REPOSITORY, FILE, revision=REVISION))
    except Exception as error:  # The hub's transports share no base class for their errors.
        raise FoldgaugeError(
            f"The ESM-2 weights ({REPOSITORY}) could not be downloaded: {error} Connect to the "
            f"internet once, or set {FOLDER_VARIABLE} to a folder that holds their {FILE}."
        ) from error


def open_checkpoint(path: Path) -> Callable[[str], np.ndarray]:
    """Return a function that reads one tensor by name, so that few are in memory at once."""
    from safetensors import SafetensorError, safe_open

    try:
        read: Callable[[str], np.ndarray] = safe_open(path, framework="np").get_tensor
        read("esm.encoder.layer.29.output.dense.bias").reshape(640)
    except (OSError, SafetensorError, ValueError) as error:
        raise FoldgaugeError(
            f"{path} is not the checkpoint of {REPOSITORY}: {error}. Replace or delete it."
        ) from error
    return read
