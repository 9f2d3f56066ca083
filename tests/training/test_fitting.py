import numpy as np

from training.fitting import cross_entropy_gradient, fit_network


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
