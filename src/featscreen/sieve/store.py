"""Storage for the scaled columns of X, compact enough for a million of them."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from featscreen._utils.parallel import map_blocks
from featscreen.stats.column_blocks import ColumnBlock, DenseBlock
from featscreen.stats.columns import iter_column_slices
from featscreen.stats.lazy_matrix import LazyMatrix

# Above this many cells, a value is stored as an int16 multiple of QUANTUM, which covers [-8, 8].
MAX_FLOAT_CELLS = 2**27
QUANTUM = np.float32(2**-12)
BLOCK_CELLS = 2**18
MIN_BLOCK_COLUMNS = 8

type Index = int | slice | Sequence[int] | np.ndarray


class ColumnStore:
    """Reads and writes like a float32 array of shape (column_count, row_count)."""

    def __init__(self, column_count: int, row_count: int) -> None:
        self.row_count = row_count
        self._is_quantized = column_count * row_count > MAX_FLOAT_CELLS
        dtype = np.int16 if self._is_quantized else np.float32
        self._values = np.empty((column_count, row_count), dtype)

    def __getitem__(self, index: Index) -> np.ndarray:
        return self._values[index] * QUANTUM if self._is_quantized else self._values[index]

    def __setitem__(self, index: Index, values: np.ndarray) -> None:
        if self._is_quantized:
            values = np.rint(values / QUANTUM).clip(-32767, 32767)
        self._values[index] = values

    def read_block(self, columns: slice | np.ndarray) -> tuple[ColumnBlock, np.ndarray]:
        """Return the block of some candidates, and their stored values as its entries."""
        block = DenseBlock(self[columns].T)
        return block, block.values

    def iter_dense_blocks(self, stop: int) -> Iterator[slice]:
        """Return consecutive slices of the first `stop` columns, of a size that suits indexing."""
        return iter_column_slices(stop, max(MIN_BLOCK_COLUMNS, BLOCK_CELLS // self.row_count))

    def iter_blocks(self, stop: int) -> Iterator[slice]:
        """Return slices of the `stop` candidates, of a size that suits `read_block`."""
        return self.iter_dense_blocks(stop)

    def map_blocks[Result](
        self, function: Callable[[slice], Result], stop: int, description: str
    ) -> Iterator[Result]:
        """Yield `function(block)` for each of `iter_blocks(stop)`."""
        return map_blocks(function, self.iter_blocks(stop), self.row_count, description)


class CompressedStore(ColumnStore):
    """Holds the columns of a compressed X as the entries of its blocks, and later ones as arrays.

    Column j of X has the `entries` from `bounds[j]` to `bounds[j + 1]`, and is read-only.
    """

    def __init__(
        self, X: LazyMatrix, entries: np.ndarray, bounds: np.ndarray, column_count: int
    ) -> None:
        super().__init__(column_count - X.shape[1], len(X))
        self._X, self._entries, self._bounds = X, entries, bounds
        self._columns = np.arange(column_count)

    def __getitem__(self, index: Index) -> np.ndarray:
        columns, feature_count = np.atleast_1d(self._columns[index]), self._X.shape[1]
        is_feature = columns < feature_count
        block, entries = self.read_block(columns[is_feature])
        if is_feature.all():
            values = block.expand(entries).T
        else:
            values = np.empty((len(columns), self.row_count), np.float32)
            values[is_feature] = block.expand(entries).T
            values[~is_feature] = super().__getitem__(columns[~is_feature] - feature_count)
        return values[0] if isinstance(index, int | np.integer) else values

    def __setitem__(self, index: Index, values: np.ndarray) -> None:
        super().__setitem__(self._columns[index] - self._X.shape[1], values)

    def read_block(self, columns: slice | np.ndarray) -> tuple[ColumnBlock, np.ndarray]:
        indices = self._columns[columns]
        sizes = self._bounds[indices + 1] - self._bounds[indices]
        offsets = (self._bounds[indices + 1] - sizes.cumsum()).repeat(sizes)
        return self._X.read_block(indices), self._entries[offsets + np.arange(len(offsets))]

    def iter_blocks(self, stop: int) -> Iterator[slice]:
        return self._X.iter_blocks()
