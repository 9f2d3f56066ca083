import json
from pathlib import Path

import numpy as np
import pytest

from foldgauge.methods.features.sequence import checkpoint, esm_layer
from foldgauge.methods.features.sequence.esm import language_model


def test_outputs_match_the_reference_implementation():
    expected = json.loads(Path(__file__).with_name("esm_reference.json").read_text())
    sequence, last_layer = expected["sequence"], np.eye(600)[:, -20:]

    reading = language_model().read(sequence, np.arange(len(sequence)), last_layer)

    # Products in 8 bits, through 30 layers, leave a noise of 3 to 10%.
    for name, values in {
        "final": reading.final[::19, ::64],
        "probabilities": reading.probabilities[::19],
        "last_attention": reading.maps[:, 2, [3, 14, 66]] ** 2,
    }.items():
        assert np.linalg.norm(values - expected[name]) < 0.15 * np.linalg.norm(expected[name]), name


def test_the_weights_for_processors_without_vnni_give_the_same_values(monkeypatch):
    tensor = checkpoint.open_checkpoint(checkpoint.checkpoint_path())
    state = np.random.default_rng(0).normal(size=(9, 640)).astype("f4")
    ones = np.ones((1, 9, 16), "f4")
    ours = esm_layer.Layer(tensor, 7).project(state=state, cosines=ones, sines=ones)

    monkeypatch.setattr(esm_layer, "_signed_products_overflow", lambda: True)
    theirs = esm_layer.Layer(tensor, 7).project(state=state, cosines=ones, sines=ones)

    assert np.array(theirs) == pytest.approx(np.array(ours), abs=1e-4)
