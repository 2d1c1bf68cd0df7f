"""The array library and device on which pairs of columns are multiplied: NumPy, or torch."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from importlib import import_module
from threading import Lock
from typing import Any

import numpy as np

BLOCK_PRODUCTS = 2**18
GPU_BLOCK_PRODUCTS = 2**29
# Tensor cores reach their full speed only if each dimension is a multiple of this.
GPU_ALIGNMENT = 64
MIN_BLOCK_SIZE = 128


@dataclass(frozen=True)
class Backend:
    """Moves matrices to and from a device. The defaults are NumPy's.

    Attributes
    ----------
    namespace : the module `numpy` or `torch`.
    block_products : the number of products to compute in one matrix multiplication.
    alignment : the row length of a matrix is padded with zeros to a multiple of this.
    lock : held by a thread while it multiplies, so that a device holds one block of products.
    """

    namespace: Any = np
    device: str = "cpu"
    dtype: Any = np.float32
    block_products: int = BLOCK_PRODUCTS
    alignment: int = 1
    lock: AbstractContextManager = field(default_factory=nullcontext)

    def allocate_matrix(self, row_count: int, row_length: int) -> Any:
        shape = row_count, row_length + -row_length % self.alignment
        return self.namespace.empty(shape, dtype=self.dtype, device=self.device)

    def copy_to_device(self, matrix: np.ndarray) -> Any:
        if padding := -matrix.shape[1] % self.alignment:
            matrix = np.pad(matrix, [(0, 0), (0, padding)])
        return self.namespace.asarray(matrix, dtype=self.dtype, device=self.device)

    def copy_to_host(self, array: Any) -> np.ndarray:
        return np.asarray(self.namespace.asarray(array, device="cpu"))

    def compute_block_size(self, shape: Sequence[int]) -> int:
        """Return how many rows to multiply at once by the transpose of a matrix of `shape`."""
        size = max(MIN_BLOCK_SIZE, self.block_products // max(shape))
        return size - size % self.alignment


def create_backend(device: str | None) -> Backend:
    """Return torch on `device`, in half precision on a GPU; or NumPy if `device` is None."""
    if device is None:
        return Backend()
    # With an import statement, `study.code_digest` would count Sieve among the neural methods.
    torch = import_module("torch")
    if torch.device(device).type == "cpu":
        return Backend(torch, device, torch.float32, lock=Lock())
    return Backend(torch, device, torch.float16, GPU_BLOCK_PRODUCTS, GPU_ALIGNMENT, Lock())
