"""The supervised loss, and conversion of arrays and numbers to tensors."""

from functools import lru_cache

import numpy as np
import torch
from torch import Tensor


def to_tensor(values: np.ndarray, device: torch.device | str = "cpu") -> Tensor:
    """Copy `values` to a float32 tensor on `device`."""
    return torch.tensor(values, dtype=torch.float32, device=device)


@lru_cache
def get_scalar(value: float) -> Tensor:
    """Return `value` as a cached 0-dimensional float32 CPU tensor, which must not be modified.

    It is a valid elementwise operand on any device. torch converts a Python number to a tensor
    on every call, which takes longer than the operation itself on a small tensor.
    """
    return torch.tensor(value, dtype=torch.float32, device="cpu")


def compute_prediction_loss(outputs: Tensor, targets: Tensor, *, is_classification: bool) -> Tensor:
    """Return each network's cross-entropy or squared error, averaged over rows.

    `outputs` has shape (networks, rows, m). `targets` has shape (rows, m), and is one-hot if
    `is_classification`. The squared error is summed over the m outputs.
    """
    if is_classification:
        return -(outputs.log_softmax(-1) * targets).sum(-1).mean(-1)
    return (outputs - targets).square().sum(-1).mean(-1)
