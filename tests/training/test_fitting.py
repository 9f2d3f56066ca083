import numpy as np
import pytest

from training.fitting import cross_entropy_gradient, fit_network
from training.margins import fit_calibration, model_examples


def test_a_network_learns_what_no_line_can_from_unscaled_inputs_and_repeats_itself():
    inputs = np.random.default_rng(0).normal(size=(4000, 2))
    classes = (inputs.prod(axis=1) > 0).astype(int)
    inputs = inputs * [100, 0.01] + [500, -3]

    def gradient(logits, rows):
        return cross_entropy_gradient(logits, classes[rows])

    first, again = (
        fit_network(inputs, (16, 2), gradient, epochs=10, batch=32, rate=0.02) for _ in "12"
    )

    assert (first(inputs).argmax(axis=1) == classes).mean() > 0.95
    np.testing.assert_array_equal(first(inputs), again(inputs))


def test_margins_cover_nine_in_ten_of_new_targets_that_have_their_own_offsets():
    random = np.random.default_rng(0)

    def pool():
        inputs = random.uniform(size=(30, 1))
        return inputs, 2 * inputs[:, 0] + random.normal(0, 0.1) + random.normal(0, 0.1, 30)

    examples = [model_examples(*pool()) for _ in range(60)]
    calibration = fit_calibration(examples, np.full(60, 1 / 60), list(map(str, range(60))))

    inputs, truth = map(np.concatenate, zip(*(pool() for _ in range(300)), strict=True))
    _, low, high = calibration(inputs)
    assert ((low <= truth) & (truth <= high)).mean() == pytest.approx(0.9, abs=0.04)
