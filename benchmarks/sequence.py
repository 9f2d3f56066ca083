"""ESM-2's pass against `transformers` on torch, and what a small pool costs `rank` a second time.

The peer is not a dependency: ``pip install torch transformers``.
"""

import logging
from collections.abc import Iterator
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

import foldgauge
from benchmarks.harness import Row, cpu_seconds
from foldgauge.fitted import load_weights
from foldgauge.methods.features.sequence import checkpoint, prediction
from foldgauge.methods.features.sequence.esm import language_model
from foldgauge_ingest.targets.pools import read_pool
from training.families import unpacked


def measure() -> Iterator[Row]:
    yield from passes()
    yield from small_pool()


def passes() -> Iterator[Row]:
    """Both run on one core, and both give the attention maps, which the heads need."""
    import torch
    import transformers

    torch.set_num_threads(1)
    source = {
        "pretrained_model_name_or_path": checkpoint.REPOSITORY,
        "revision": checkpoint.REVISION,
    }
    tokenizer = transformers.AutoTokenizer.from_pretrained(**source)
    peer = transformers.EsmForMaskedLM.from_pretrained(**source, attn_implementation="eager").eval()
    letters = read_pool([unpacked("pools") / "T0912-D1"]).target.sequence * 2
    projection = load_weights(prediction.WEIGHTS_FILE)["projection"]
    with threadpool_limits(1), torch.inference_mode():
        for size in (100, 300, 1000):
            tokens = tokenizer(letters[:size], return_tensors="pt")
            works = (
                partial(language_model().read, letters[:size], np.arange(size), projection),
                partial(peer, **tokens, output_attentions=True),
            )
            ours, theirs = (cpu_seconds(work, repeats=1) for work in works)
            yield Row(f"ESM-2's pass, {size} residues", ours, "s", "transformers", theirs)


def small_pool() -> Iterator[Row]:
    logging.getLogger("foldgauge").setLevel(logging.ERROR)
    models = sorted((unpacked("pools") / "T0951" / "models").iterdir())[:10]
    what = "rank, ten models of 276 residues, in a warm process, from the cache"
    yield Row(what, cpu_seconds(partial(foldgauge.rank, models)))
