import numpy as np
import pytest
import torch

from featscreen.nn.layers import create_generator
from featscreen.nn.models.concrete import ConcreteLayer, ConcreteSample


@pytest.mark.parametrize("unit_count", [1, 6], ids=["weights first", "rows first"])
@pytest.mark.parametrize(
    ("temperature", "uses_all_columns"), [(10.0, True), (1.0, True), (0.02, False)]
)
def test_forward_and_backward_match_explicit_softmax(temperature, uses_all_columns, unit_count):
    rng = np.random.default_rng(0)
    sizes = (9, 30), (4, 30), (4, unit_count), (9, unit_count)
    X, logits, next_weight, output_gradient = (
        torch.tensor(rng.normal(size=size)) for size in sizes
    )
    sample = ConcreteSample(logits.clone(), temperature)
    product = sample.forward(X, next_weight)
    assert (isinstance(sample.active_columns, slice), sample._weights_first) == (
        uses_all_columns,
        unit_count == 1,
    )
    logit_gradient = torch.zeros_like(logits)
    logit_gradient[:, sample.active_columns], weight_gradient = sample.backward(output_gradient)

    inputs = logits.requires_grad_(), next_weight.requires_grad_()
    expected_product = X @ torch.softmax(logits / temperature, dim=1).T @ next_weight
    torch.testing.assert_close(product, expected_product, atol=1e-6, rtol=0)
    expected = torch.autograd.grad(expected_product, inputs, output_gradient)
    torch.testing.assert_close((logit_gradient, weight_gradient), expected, atol=1e-4, rtol=0)


def test_low_temperature_samples_columns_independently_by_probability():
    probabilities = torch.tensor([0.6, 0.3, 0.1])
    concrete = ConcreteLayer(2, 3, (10.0, 1e-4), create_generator(0))
    logits = probabilities.log().expand(2, -1)
    samples = (concrete(logits, progress=1.0) for _ in range(4000))
    draws = torch.stack([sample.forward(torch.eye(3), torch.eye(2)) for sample in samples])
    joint = draws[:, :, 0].T @ draws[:, :, 1] / len(draws)
    torch.testing.assert_close(joint, probabilities.outer(probabilities), atol=0.025, rtol=0)


def test_high_temperature_averages_the_columns():
    concrete = ConcreteLayer(1, 4, (1e4, 0.1), create_generator(0))
    mixed = concrete(torch.tensor([[5.0, 0, 0, 0]]), 0.0).forward(torch.eye(4), torch.eye(1))
    torch.testing.assert_close(mixed, torch.full((4, 1), 0.25), atol=1e-3, rtol=0)
