import pytest
import torch
from torch.distributions import Exponential, Normal, kl_divergence

from featscreen.nn.layers import create_generator
from featscreen.nn.models.bottleneck import BottleneckStack, PenaltyWeights
from featscreen.nn.task import TrainingTask

X = torch.randn(6, 4, generator=create_generator(0))
Y = torch.eye(2)[[0, 1, 1, 0, 1, 0]]
PENALTIES = PenaltyWeights(beta=0.3, sparsity=0.2, ridge=0.1)

pytestmark = [
    pytest.mark.parametrize("prior", ["gaussian", "exponential"]),
    pytest.mark.parametrize("is_classification", [False, True]),
]


def build_stack(prior, is_classification, x=X):
    task = TrainingTask(x, Y, is_classification, create_generator(1), epochs=1, batch_size=6)
    return BottleneckStack(task, [-1, 0, 2], (8, 5, 3), prior, PENALTIES)


def compute_objective(networks):
    networks.compute_gradients(slice(None), 1.0)
    return networks.objectives[-1]


def build_distributions(networks):
    """Return the latent posterior and prior as torch distributions."""
    activations = X.T
    for weights, bias in zip(networks.weights[:-1], networks.biases, strict=False):
        encoder_outputs = weights @ activations + bias
        activations = torch.nn.functional.silu(encoder_outputs)
    if networks.prior == "exponential":
        return Exponential((-encoder_outputs.clamp(-10, 5)).exp()), Exponential(1.0)
    return Normal(encoder_outputs[:, :3], (encoder_outputs[:, 3:].clamp(-10, 5) / 2).exp()), Normal(
        0.0, 1.0
    )


def compute_reference_objective(networks, codes):
    """Return the objective, averaged over the latent samples `codes`."""
    outputs = networks.weights[-1] @ codes + networks.biases[-1]
    losses = (
        -outputs.log_softmax(2) * Y.T
        if networks.task.is_classification
        else (outputs - Y.T).square()
    )
    input_weight, *later_weights, _ = networks.weights
    return (
        losses.sum(2).mean((0, 2))
        + PENALTIES.beta * kl_divergence(*build_distributions(networks)).sum(1).mean(1)
        + PENALTIES.sparsity * input_weight.norm(dim=1).sum(1)
        + PENALTIES.ridge * sum(weights.square().sum((1, 2)) for weights in later_weights)
    )


def test_objective_matches_monte_carlo_mean(prior, is_classification):
    networks = build_stack(prior, is_classification)
    codes = build_distributions(networks)[0].icdf(
        torch.rand(20_000, 3, 3, 6, generator=create_generator(2)).clamp(1e-6)
    )
    actual = torch.stack(
        [compute_objective(networks) for _ in range(1000 if is_classification else 1)]
    )
    torch.testing.assert_close(
        actual.mean(0), compute_reference_objective(networks, codes), rtol=0.02, atol=0
    )


def test_gradients_match_autograd(prior, is_classification):
    networks = build_stack(prior, is_classification)
    networks.biases[-2][:, -1] = -12  # Below LOG_PARAMETER_RANGE, to exercise the clamp.
    networks.task.generator.manual_seed(3)
    actual = networks.compute_gradients(slice(None), 1.0)

    for parameter in networks.parameters:
        parameter.requires_grad_()
    posterior, noise = build_distributions(networks)[0], torch.empty(6, 3)
    if not is_classification:
        # Sigma points: these draws have exactly the posterior's mean and covariance.
        draws = 3**0.5 * torch.cat([torch.eye(3), -torch.eye(3)])[:, None, :, None]
    elif prior == "gaussian":
        draws = noise.normal_(generator=create_generator(3)).T[None, None]
    else:
        draws = noise.exponential_(generator=create_generator(3)).T[None, None] - 1
    objectives = compute_reference_objective(networks, posterior.mean + posterior.stddev * draws)
    torch.testing.assert_close(networks.objectives[-1], objectives)
    expected = torch.autograd.grad(objectives.sum(), networks.parameters)
    torch.testing.assert_close(actual, expected, rtol=1e-3, atol=1e-5)
    assert all(gradient.is_contiguous() for gradient in actual)


def test_only_the_network_that_drops_an_input_ignores_it(prior, is_classification):
    shifted = X + torch.tensor([5.0, 0, 0, 0])
    before, after = (
        compute_objective(build_stack(prior, is_classification, x)) for x in (X, shifted)
    )
    assert (before == after).tolist() == [False, True, False]
