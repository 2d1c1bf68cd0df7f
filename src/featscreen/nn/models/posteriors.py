"""Latent posteriors of a variational bottleneck.

Each is built from encoder outputs of shape (networks, latent size * parameters_per_unit, rows).
"""

import torch
from torch import Tensor

# A log-variance or log-mean is clamped to this range, so that its exponential stays finite.
LOG_PARAMETER_RANGE = (-10.0, 5.0)


class GaussianPosterior:
    """Diagonal Gaussian, given as means followed by log-variances. The prior is N(0, I)."""

    parameters_per_unit = 2

    def __init__(self, encoder_outputs: Tensor) -> None:
        self.mean, self._unclamped = encoder_outputs.chunk(2, dim=1)
        self._log_variance = self._unclamped.clamp(*LOG_PARAMETER_RANGE)
        self.variance = self._log_variance.exp()

    def sample_noise(self, generator: torch.Generator) -> Tensor:
        """Sample zero-mean, unit-variance noise (latent size, rows), common to all networks."""
        return self.mean.new_empty(self.mean[0].T.shape).normal_(generator=generator).T

    def compute_kl_divergence(self) -> Tensor:
        """Return each network's KL divergence from the prior, summed over rows."""
        return (self.mean.square() + self.variance - self._log_variance - 1).sum((1, 2)) / 2

    def backward(self, mean_gradient: Tensor, log_variance_gradient: Tensor, beta: float) -> Tensor:
        """Return the gradient of `loss + beta * KL` with respect to the encoder outputs.

        The arguments are gradients of `loss` alone, and may be overwritten.
        """
        gradient = log_variance_gradient.add_(self.variance - 1, alpha=beta / 2)
        gradient *= self._log_variance == self._unclamped
        return torch.cat([mean_gradient.add_(self.mean, alpha=beta), gradient], dim=1)


class ExponentialPosterior:
    """Exponential, given as log-means. The prior is Exp(1). Methods are as for the Gaussian."""

    parameters_per_unit = 1

    def __init__(self, encoder_outputs: Tensor) -> None:
        self._unclamped, self._log_mean = (
            encoder_outputs,
            encoder_outputs.clamp(*LOG_PARAMETER_RANGE),
        )
        self.mean = self._log_mean.exp()
        self.variance = self.mean * self.mean

    def sample_noise(self, generator: torch.Generator) -> Tensor:
        return self.mean.new_empty(self.mean[0].T.shape).exponential_(generator=generator).T - 1

    def compute_kl_divergence(self) -> Tensor:
        return (self.mean - self._log_mean - 1).sum((1, 2))

    def backward(self, mean_gradient: Tensor, log_variance_gradient: Tensor, beta: float) -> Tensor:
        gradient = mean_gradient.mul_(self.mean).add_(log_variance_gradient, alpha=2)
        return gradient.add_(self.mean - 1, alpha=beta).mul_(self._log_mean == self._unclamped)


LatentPosterior = GaussianPosterior | ExponentialPosterior
