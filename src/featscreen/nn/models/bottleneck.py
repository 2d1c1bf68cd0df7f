"""DeepVIB's variational information bottlenecks (Alemi et al. 2017), each with one input masked."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from typing import Literal, NamedTuple

import torch
from torch import Tensor

from featscreen.nn.layers import sample_glorot
from featscreen.nn.losses import compute_prediction_loss
from featscreen.nn.models.posteriors import ExponentialPosterior, GaussianPosterior, LatentPosterior
from featscreen.nn.task import TrainingTask
from featscreen.nn.training import RowIndex, take_rows

LatentPrior = Literal["gaussian", "exponential"]
POSTERIOR_BY_PRIOR: dict[LatentPrior, type[LatentPosterior]] = {
    "gaussian": GaussianPosterior,
    "exponential": ExponentialPosterior,
}


class PenaltyWeights(NamedTuple):
    """Weights of the terms that the objective adds to the prediction loss."""

    # KL divergence of the posterior from the prior.
    beta: float
    # Group lasso on the first layer, with one group per input.
    sparsity: float
    # L2 penalty on the other encoder layers.
    ridge: float


class DecoderPass(NamedTuple):
    """The prediction loss of each network, evaluated lazily, and its gradients."""

    compute_loss: Callable[[], Tensor]
    output_gradient: Tensor
    weight_gradient: Tensor
    mean_gradient: Tensor
    log_variance_gradient: Tensor


class BottleneckStack:
    """A stack of networks with a SiLU encoder, a stochastic latent layer and a linear decoder.

    All networks share their initial weights and noise, so they differ only in the masked input.
    Weights have shape (networks, outputs, inputs). Activations have shape (networks, units, rows),
    because there are few units.

    Parameters
    ----------
    dropped_inputs : for each network, the index of its masked input, or -1 for none.
    layer_sizes : the hidden sizes, followed by the latent size.

    Attributes
    ----------
    objectives : the objective of each network, at every step with progress >= `recording_start`.
    """

    def __init__(
        self,
        task: TrainingTask,
        dropped_inputs: Sequence[int],
        layer_sizes: Sequence[int],
        prior: LatentPrior,
        penalties: PenaltyWeights,
    ) -> None:
        *hidden_sizes, latent_size = layer_sizes
        input_size, device = task.X.shape[1], task.X.device
        self.task, self.prior, self.penalties = task, prior, penalties
        encoder_output_size = POSTERIOR_BY_PRIOR[prior].parameters_per_unit * latent_size
        shapes = [
            *pairwise([input_size, *hidden_sizes, encoder_output_size]),
            (latent_size, task.output_size),
        ]
        initial_weights = (sample_glorot(shape, task.generator).T for shape in shapes)
        self.weights = [weight.repeat(len(dropped_inputs), 1, 1) for weight in initial_weights]
        self.biases = [weight.new_zeros(*weight.shape[:2], 1) for weight in self.weights]
        self.parameters = self.weights + self.biases
        is_dropped = torch.tensor(dropped_inputs, device=device)[:, None] == torch.arange(
            input_size, device=device
        )
        self.input_mask = (~is_dropped).float()[:, None]
        self.zero_dropped_weights()
        self.recording_start = 0.0
        self.objectives: list[Tensor] = []

    def zero_dropped_weights(self) -> None:
        """Zero the first-layer weights of each network's dropped input. Call after every step."""
        self.weights[0].mul_(self.input_mask)

    def compute_gradients(self, rows: RowIndex, progress: float) -> list[Tensor]:
        """Return the gradients of `parameters`, and append to `objectives` if recording."""
        x, (input_weight, *later_weights, _) = take_rows(self.task.X, rows), self.weights
        beta, sparsity, ridge = self.penalties
        # All networks see the same rows, so the first layer is a single matrix product.
        linear = torch.addmm(self.biases[0].view(-1, 1), input_weight.flatten(0, 1), x.T)
        linear, layer_cache = linear.view(len(input_weight), -1, len(x)), []
        for weight, bias in zip(later_weights, self.biases[1:], strict=False):
            sigmoids = linear.sigmoid()
            layer_cache.append((weight, sigmoids, linear.mul_(sigmoids)))
            linear = torch.baddbmm(bias, weight, linear)
        posterior = POSTERIOR_BY_PRIOR[self.prior](linear)
        decode = (
            self._decode_classification if self.task.is_classification else self._decode_regression
        )
        decoded = decode(posterior, take_rows(self.task.targets, rows))
        group_norms = (input_weight * input_weight).sum(1, keepdim=True).sqrt_()
        if progress >= self.recording_start:
            squared_norms = sum(weight.square().sum((1, 2)) for weight in later_weights)
            penalty = sparsity * group_norms.sum((1, 2)) + ridge * squared_norms
            self.objectives.append(
                decoded.compute_loss() + beta * posterior.compute_kl_divergence() / len(x) + penalty
            )

        # Both lists run from the last layer to the first. A delta is a pre-activation's gradient.
        weight_gradients, deltas = [decoded.weight_gradient], [decoded.output_gradient]
        deltas.append(
            posterior.backward(decoded.mean_gradient, decoded.log_variance_gradient, beta / len(x))
        )
        for weight, sigmoids, activations in reversed(layer_cache):
            weight_gradients.append(
                torch.baddbmm(weight, deltas[-1], activations.mT, beta=2 * ridge)
            )
            # The derivative of SiLU is sigmoid + activation * (1 - sigmoid).
            deltas.append(
                (weight.mT @ deltas[-1]).mul_(activations.lerp_(activations.new_ones(()), sigmoids))
            )
        gradient = (deltas[-1].flatten(0, 1) @ x).view_as(input_weight)
        weight_gradients.append(
            gradient.addcdiv_(input_weight, group_norms.clamp_(min=1e-20), value=sparsity)
        )
        return weight_gradients[::-1] + [delta.sum(2, keepdim=True) for delta in reversed(deltas)]

    def _decode_regression(self, posterior: LatentPosterior, targets: Tensor) -> DecoderPass:
        """Use the expected squared error, which has a closed form for a linear decoder."""
        weight, row_count = self.weights[-1], len(targets)
        outputs = torch.baddbmm(self.biases[-1], weight, posterior.mean)
        output_gradient = (outputs - targets.T).mul_(2 / row_count)
        squared_norms, variances = (
            (weight * weight).sum(1, keepdim=True),
            posterior.variance.mean(2)[:, None],
        )

        def compute_loss() -> Tensor:
            output_variance = (squared_norms * variances).sum((1, 2))
            return (
                compute_prediction_loss(outputs.mT, targets, is_classification=False)
                + output_variance
            )

        weight_gradient = (output_gradient @ posterior.mean.mT).addcmul_(weight, variances, value=2)
        return DecoderPass(
            compute_loss,
            output_gradient,
            weight_gradient,
            weight.mT @ output_gradient,
            posterior.variance * (squared_norms.mT / row_count),
        )

    def _decode_classification(self, posterior: LatentPosterior, targets: Tensor) -> DecoderPass:
        """Estimate the expected cross-entropy from one reparameterized sample per row."""
        weight, noise = (
            self.weights[-1],
            posterior.variance.sqrt() * posterior.sample_noise(self.task.generator),
        )
        latent = posterior.mean + noise
        outputs = torch.baddbmm(self.biases[-1], weight, latent)
        output_gradient = outputs.softmax(1).sub_(targets.T).div_(len(targets))
        compute_loss = partial(compute_prediction_loss, outputs.mT, targets, is_classification=True)
        mean_gradient = weight.mT @ output_gradient
        return DecoderPass(
            compute_loss,
            output_gradient,
            output_gradient @ latent.mT,
            mean_gradient,
            mean_gradient * noise / 2,
        )
