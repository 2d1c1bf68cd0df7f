"""A single multilayer perceptron with manual backpropagation.

At these network sizes, autograd's overhead is several times the cost of the arithmetic. Call
overhead still dominates, so the code uses `mm` and `t`, which dispatch faster than `@` and `T`.
"""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor

from featscreen.nn.layers import sample_glorot
from featscreen.nn.losses import get_scalar

# The negative slope of the leaky ReLUs in CAE and FsNet.
LEAKY_RELU_SLOPE = 0.2


class Perceptron:
    """An MLP with leaky ReLU activations, each followed by dropout at the rate `dropout`.

    `layer_sizes` includes the input and output sizes. The last layer is linear unless
    `activate_output`. A forward pass caches its activations for the next backward pass.
    """

    def __init__(
        self,
        layer_sizes: Sequence[int],
        generator: torch.Generator,
        *,
        negative_slope: float = 0.0,
        dropout: float = 0.0,
        activate_output: bool = False,
    ) -> None:
        self.generator, self.negative_slope, self.dropout = generator, negative_slope, dropout
        self.weights = [sample_glorot(shape, generator) for shape in pairwise(layer_sizes)]
        self.biases = [weight.new_zeros(weight.shape[1]) for weight in self.weights]
        self._activated_layer_count = len(self.weights) - (not activate_output)

    @property
    def parameters(self) -> list[Tensor]:
        return self.weights + self.biases

    def __call__(self, x: Tensor) -> Tensor:
        self._inputs = x
        return self.forward_from_projection(x.mm(self.weights[0]))

    def backward(self, output_gradient: Tensor) -> list[Tensor]:
        """Return the gradients of `parameters` for the latest forward pass.

        With `activate_output`, overwrites `output_gradient`.
        """
        later_gradients = self.backward_to_projection(output_gradient)
        return [self._inputs.t().mm(self.projection_gradient), *later_gradients]

    def compute_input_gradient(self) -> Tensor:
        """Return the gradient of the inputs. Call `backward` first."""
        return self.projection_gradient.mm(self.weights[0].t())

    def forward_from_projection(self, x: Tensor) -> Tensor:
        """Run the forward pass from the projection `x = inputs @ weights[0]`, overwriting `x`."""
        self._activations: list[Tensor] = []
        self._derivatives: list[Tensor] = []
        for layer, bias in enumerate(self.biases):
            x = torch.addmm(bias, x, self.weights[layer]) if layer else x.add_(bias)
            if layer < self._activated_layer_count:
                self._derivatives.append(self._compute_activation_derivative(x))
                x.mul_(self._derivatives[-1])
            self._activations.append(x)
        return x

    def backward_to_projection(self, gradient: Tensor) -> list[Tensor]:
        """Backpropagate the output `gradient`, and return the gradients of `parameters[1:]`.

        Sets `projection_gradient`, the gradient of `inputs @ weights[0]`. With `activate_output`,
        overwrites `gradient`.
        """
        weight_gradients, bias_gradients = [], []
        for layer in reversed(range(len(self.weights))):
            if layer < self._activated_layer_count:
                gradient.mul_(self._derivatives[layer])
            bias_gradients.append(gradient.sum(0))
            if layer:
                weight_gradients.append(self._activations[layer - 1].t().mm(gradient))
                gradient = gradient.mm(self.weights[layer].t())
        self.projection_gradient = gradient
        return weight_gradients[::-1] + bias_gradients[::-1]

    def _compute_activation_derivative(self, x: Tensor) -> Tensor:
        """Return the leaky ReLU's derivative at `x`, times a new inverted-dropout mask."""
        derivative = x.sign().clamp_(min=self.negative_slope)
        if self.dropout:
            uniforms = torch.empty_like(x).uniform_(generator=self.generator)
            keep_mask = uniforms.ge_(get_scalar(self.dropout))
            derivative.mul_(keep_mask).div_(get_scalar(1 - self.dropout))
        return derivative
