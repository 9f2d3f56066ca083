import json
from pathlib import Path

import numpy as np

from foldgauge.methods.features.sequence.checkpoint import open_checkpoint
from foldgauge.methods.features.sequence.esm import Esm


def test_outputs_match_the_reference_implementation():
    expected = json.loads(Path(__file__).with_name("esm_reference.json").read_text())
    sequence, attention = expected["sequence"], {}

    reading = Esm(open_checkpoint()).read(sequence, np.arange(len(sequence)), attention.__setitem__)

    # Single precision and a GELU good to 3e-5, through 30 layers.
    np.testing.assert_allclose(reading.final[::19, ::64], expected["final"], atol=5e-4)
    np.testing.assert_allclose(reading.probabilities[::19], expected["probabilities"], atol=5e-4)
    np.testing.assert_allclose(
        attention[29][:, 2, [3, 14, 66]], expected["last_attention"], atol=5e-4
    )
