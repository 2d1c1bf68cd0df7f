"""CAE's network: a concrete selector layer with trainable logits, followed by an MLP decoder."""

from collections.abc import Sequence

import torch
from torch import Tensor

from featscreen.nn.layers import sample_glorot
from featscreen.nn.models.concrete import ConcreteLayer
from featscreen.nn.perceptron import LEAKY_RELU_SLOPE, Perceptron
from featscreen.nn.task import TrainingTask
from featscreen.nn.training import RowIndex, take_rows


class ConcreteAutoencoder:
    """`layer_sizes` holds the number of selector nodes, followed by the decoder's hidden sizes."""

    def __init__(
        self,
        task: TrainingTask,
        layer_sizes: Sequence[int],
        temperatures: tuple[float, float],
        dropout: float,
    ) -> None:
        shape, generator = (layer_sizes[0], task.X.shape[1]), task.generator
        self.task, self.concrete_layer = task, ConcreteLayer(*shape, temperatures, generator)
        self.logits = sample_glorot(shape, generator)
        self.decoder = Perceptron(
            (*layer_sizes, task.output_size),
            generator,
            negative_slope=LEAKY_RELU_SLOPE,
            dropout=dropout,
        )
        self.parameters = [self.logits, *self.decoder.parameters]

    def compute_gradients(self, rows: RowIndex, progress: float) -> list[Tensor]:
        sample, decoder = self.concrete_layer(self.logits, progress), self.decoder
        outputs = decoder.forward_from_projection(
            sample.forward(take_rows(self.task.X, rows), decoder.weights[0])
        )
        later_gradients = decoder.backward_to_projection(
            self.task.compute_output_gradient(outputs, rows)
        )
        logit_gradient, weight_gradient = sample.backward(decoder.projection_gradient)
        if not isinstance(sample.active_columns, slice):
            logit_gradient = torch.zeros_like(self.logits).index_copy_(
                1, sample.active_columns, logit_gradient
            )
        return [logit_gradient, weight_gradient, *later_gradients]
