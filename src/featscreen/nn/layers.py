"""Layers for a stack: several networks of one architecture, evaluated by batched matrix products.

The first axis of every parameter indexes the networks. A single network is a stack of size 1.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

# A GPU is idle at the block sizes that fit a CPU's cache.
GPU_BLOCK_MULTIPLIER = 64


def get_block_multiplier(device: torch.device) -> int:
    """Return the factor by which a stack of networks on `device` is larger than on a CPU."""
    return 1 if device.type == "cpu" else GPU_BLOCK_MULTIPLIER


def create_generator(seed: int, device: str = "cpu") -> torch.Generator:
    """Return the random generator of one fit. Layers are allocated on its `device`."""
    return torch.Generator(device).manual_seed(seed)


def sample_uniform(shape: Sequence[int], bound: float, generator: torch.Generator) -> Tensor:
    """Sample a tensor uniformly from [-bound, bound)."""
    return torch.empty(*shape, device=generator.device).uniform_(-bound, bound, generator=generator)


def sample_glorot(shape: Sequence[int], generator: torch.Generator) -> Tensor:
    """Sample Glorot-uniform weights. The last two entries of `shape` are fan-in and fan-out."""
    return sample_uniform(shape, (6 / sum(shape[-2:])) ** 0.5, generator)


class StackedLinear(nn.Module):
    """A linear layer from (networks, rows, inputs) or (rows, inputs) to (networks, rows, outputs).

    Weights are Glorot-uniform. With `shared_init`, all networks get the same initial weights.
    """

    def __init__(
        self,
        network_count: int,
        input_size: int,
        output_size: int,
        generator: torch.Generator,
        *,
        shared_init: bool = False,
    ) -> None:
        super().__init__()
        initial_weight = sample_glorot(
            (1 if shared_init else network_count, input_size, output_size), generator
        )
        self.weight = nn.Parameter(initial_weight.expand(network_count, -1, -1).clone())
        self.bias = nn.Parameter(initial_weight.new_zeros(network_count, 1, output_size))

    def forward(self, x: Tensor) -> Tensor:
        return torch.baddbmm(self.bias, x.expand(len(self.weight), -1, -1), self.weight)


def build_stacked_mlp(
    network_count: int,
    layer_sizes: Sequence[int],
    generator: torch.Generator,
    *,
    activation: Callable[[], nn.Module] = lambda: nn.ReLU(inplace=True),
    shared_init: bool = False,
) -> nn.Sequential:
    """Build MLPs with linear outputs. `layer_sizes` includes the input and output sizes."""
    layers: list[nn.Module] = []
    for shape in pairwise(layer_sizes):
        layers += [
            StackedLinear(network_count, *shape, generator, shared_init=shared_init),
            activation(),
        ]
    return nn.Sequential(*layers[:-1])


def sum_squared_weights(stack: nn.Module) -> Tensor:
    """Return the L2 penalty of each network in `stack`. Biases are excluded."""
    layers = (layer for layer in stack.modules() if isinstance(layer, StackedLinear))
    return torch.stack([layer.weight.square().sum((1, 2)) for layer in layers]).sum(0)
