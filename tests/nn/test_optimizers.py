import numpy as np
import torch

from featscreen.nn.optimizers import combine_optimizers, configure_adam, configure_heavy_ball

STEP_COUNT = 20


def sample_gradients():
    return torch.tensor(np.random.default_rng(0).normal(size=(STEP_COUNT, 2, 5)))


def run_optimizer(optimizer):
    parameters = list(torch.ones(2, 5, dtype=torch.float64))
    step = optimizer(parameters)
    for pair in sample_gradients():
        step(list(pair))
    return torch.stack(parameters)


def run_torch_optimizer(optimizer_class, learning_rates, **settings):
    parameter = torch.ones(2, 5, dtype=torch.float64)
    optimizer = optimizer_class([parameter], **settings)
    for learning_rate, parameter.grad in zip(learning_rates, sample_gradients(), strict=True):
        optimizer.param_groups[0]["lr"] = learning_rate
        optimizer.step()
    return parameter


def test_adam_with_linear_decay_matches_torch():
    learning_rates = np.linspace(0.1, 0, STEP_COUNT, endpoint=False)
    torch.testing.assert_close(
        run_optimizer(configure_adam(0.1, decay_steps=STEP_COUNT)),
        run_torch_optimizer(torch.optim.Adam, learning_rates),
    )


def test_heavy_ball_matches_torch_sgd_with_momentum():
    expected = run_torch_optimizer(torch.optim.SGD, [0.1] * STEP_COUNT, momentum=0.9)
    torch.testing.assert_close(run_optimizer(configure_heavy_ball(0.1, 0.9)), expected)


def test_combined_optimizers_update_their_own_parameters():
    first, remaining = configure_adam(0.1), configure_heavy_ball(0.01, 0.5)
    expected = torch.stack([run_optimizer(first)[0], run_optimizer(remaining)[1]])
    torch.testing.assert_close(run_optimizer(combine_optimizers(first, remaining)), expected)
