"""Genotypes at two bits each, as in PLINK's .bed file, and products that never unpack them."""

from functools import cached_property, partial
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from featscreen._utils.kernels import compile_kernel
from featscreen._utils.parallel import map_blocks
from featscreen.stats.column_blocks import ALL, CompressedBlock
from featscreen.stats.columns import iter_column_slices

# The genotype of each two-bit code. The first row of a byte is in its lowest bits.
CODE_VALUES, MISSING_CODE = np.array([2, np.nan, 1, 0], np.float32), 1
# A block has enough columns to amortise the lookup tables of `_sum_by_code`, if memory allows.
MAX_BLOCK_WIDTH, MAX_BLOCK_CELLS = 4096, 2**26
# `_sum_by_code` multiplies by as many columns at once as fill one cache line.
VECTOR_BYTES = 64
_LOW_BITS = np.uint64(0x5555_5555_5555_5555)
# Numba's annotation of an intrinsic keeps its first parameter, which callers omit.
_define_intrinsic: Any = intrinsic


class PackedGenotypes:
    """The distinct `rows` of a matrix, each of whose columns is one row of the bytes `data`."""

    def __init__(self, data: np.ndarray, rows: np.ndarray) -> None:
        self.data, self.rows, self.shape = data, rows, (len(rows), len(data))
        self.block_width = int(np.clip(MAX_BLOCK_CELLS // (4 * data.shape[1]), 1, MAX_BLOCK_WIDTH))

    @cached_property
    def code_counts(self) -> np.ndarray:
        """The (column_count, 4) number of rows with each code."""
        is_included = np.zeros((4 * self.data.shape[1], 1), np.uint8)
        is_included[self.rows] = 1
        (mask,) = _align_words(pack_codes(is_included))
        counts = map_blocks(
            lambda block: _count_codes(_align_words(self.data[block]), mask),
            iter_column_slices(len(self.data), max(self.block_width // 16, 1)),
            len(self.rows),
            "Counting genotypes",
        )
        return np.vstack(list(counts))

    @cached_property
    def dtype(self) -> np.dtype:
        return np.dtype(np.float32 if self.code_counts[:, MISSING_CODE].any() else np.int8)


class PackedBlock(CompressedBlock):
    """Each column has four entries: entry i is for the code `i ^ (its most frequent code)`."""

    def __init__(self, genotypes: PackedGenotypes, columns: np.ndarray) -> None:
        self._genotypes, self._columns, self.row_count = genotypes, columns, len(genotypes.rows)
        counts = genotypes.code_counts[columns]
        self._baselines = counts.argmax(axis=1)
        codes = self._baselines[:, None] ^ np.arange(4)
        counts = np.take_along_axis(counts, codes, axis=1)
        values = CODE_VALUES[np.where(counts > 0, codes, codes[:, :1])]
        self.values, self.counts = values.astype(genotypes.dtype).ravel(), counts.ravel()
        self.bounds = 4 * np.arange(len(columns) + 1)

    def multiply(self, entries: np.ndarray, matrix: np.ndarray) -> np.ndarray:
        levels = entries.reshape(-1, len(self._columns), 4).astype(matrix.dtype)
        offsets = levels - levels[..., :1]
        is_needed = offsets[..., 1:].any(axis=0)
        offsets[..., 0] = levels[..., 0]
        sums = np.empty((len(self._columns), 4, matrix.shape[1]), matrix.dtype)
        sums[:, 0] = matrix.sum(axis=0, dtype=np.float64)
        lane_count = VECTOR_BYTES // matrix.itemsize
        padded = np.zeros((64 * len(self._words), lane_count), matrix.dtype)
        for part in iter_column_slices(matrix.shape[1], lane_count):
            width = part.stop - part.start
            padded[self._genotypes.rows, :width] = matrix[:, part]
            sums[:, 1:, part] = _sum_by_code(self._words, is_needed, padded)[..., :width]
        products = np.empty((len(levels), len(sums), matrix.shape[1]), matrix.dtype)
        np.matmul(offsets.swapaxes(0, 1), sums, out=products.swapaxes(0, 1))
        return products.reshape(*entries.shape[:-1], *products.shape[1:])

    def combine(self, entries: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
        levels = entries.reshape(-1, 4).astype(coefficients.dtype)
        offsets, lane_count = levels[:, 1:] - levels[:, :1], VECTOR_BYTES // coefficients.itemsize
        result = np.tile(levels[:, 0] @ coefficients, (self.row_count, 1))
        vectors = np.zeros((*offsets.shape, lane_count), coefficients.dtype)
        for part in iter_column_slices(coefficients.shape[1], lane_count):
            width = part.stop - part.start
            vectors[..., :width] = offsets[..., None] * coefficients[:, None, part]
            totals = _scatter_by_code(self._words, offsets != 0, vectors)
            result[:, part] += totals[self._genotypes.rows, :width]
        return result

    def expand(self, entries: np.ndarray, columns: np.ndarray | slice = ALL) -> np.ndarray:
        codes = self._baselines[columns, None] ^ np.arange(4)
        levels = np.take_along_axis(entries.reshape(-1, 4)[columns], codes, axis=1)
        values = _unpack(self._genotypes.data[self._columns[columns]], levels)
        return values.take(self._genotypes.rows, axis=1).T

    @cached_property
    def _words(self) -> np.ndarray:
        return _split_bits(_align_words(self._genotypes.data[self._columns]), self._baselines)


def encode_genotypes(values: np.ndarray) -> np.ndarray | None:
    """Return the two-bit code of each of `values`, or None unless all are 0, 1, 2 or NaN."""
    is_zero, is_one, is_missing = values == 0, values == 1, values != values
    if not (is_zero | is_one | is_missing | (values == 2)).all():
        return None
    return (is_zero | is_missing).view(np.uint8) + 2 * (is_zero | is_one).view(np.uint8)


def pack_codes(codes: np.ndarray) -> np.ndarray:
    """Return the (n, b) two-bit `codes` as (b, ceil(n / 4)) bytes."""
    data = codes[::4].copy()
    for offset in range(1, 4):
        data[: len(codes[offset::4])] |= codes[offset::4] * np.uint8(4**offset)
    return data.T


def _align_words(data: np.ndarray) -> np.ndarray:
    """Return each row of bytes as an even number of little-endian 64-bit words."""
    words = np.zeros((len(data), 2 * -(-data.shape[1] // 16)), "<u8")
    words.view(np.uint8)[:, : data.shape[1]] = data
    return words


@compile_kernel(fastmath=False)
def _count_bits(word: np.uint64) -> np.uint64:
    """Return the number of set bits. LLVM compiles this idiom to one instruction."""
    count = np.uint64(0)
    while word:
        word &= word - np.uint64(1)
        count += np.uint64(1)
    return count


@compile_kernel(fastmath=False)
def _count_codes(words: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """Count each column's codes in the rows whose low bit is set in `mask`."""
    counts, row_count = np.empty((len(words), 4), np.int32), np.uint64(0)
    for word in mask:
        row_count += _count_bits(word)
    for column in range(len(words)):
        low_count = high_count = both_count = np.uint64(0)
        for index in range(len(mask)):
            low = words[column, index] & mask[index]
            high = (words[column, index] >> np.uint64(1)) & mask[index]
            low_count += _count_bits(low)
            high_count += _count_bits(high)
            both_count += _count_bits(low & high)
        counts[column, 0] = row_count + both_count - low_count - high_count
        counts[column, 1] = low_count - both_count
        counts[column, 2] = high_count - both_count
        counts[column, 3] = both_count
    return counts


@compile_kernel(fastmath=False)
def _unpack(data: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """Return `levels[column, code]` for each code of each column's bytes."""
    values = np.empty((len(data), data.shape[1], 4), levels.dtype)
    for column in range(len(data)):
        for index in range(data.shape[1]):
            byte = data[column, index]
            for offset in range(4):
                values[column, index, offset] = levels[column, (byte >> 2 * offset) & 3]
    return values.reshape(len(data), 4 * data.shape[1])


@compile_kernel(fastmath=False)
def _split_bits(words: np.ndarray, baselines: np.ndarray) -> np.ndarray:
    """Return the low and the high bits of the entry indices, as (n / 64, b, 2) words.

    Of 64 rows, the first 32 are in the even bits of a word, and the others in the odd bits.
    """
    result, one = np.empty((words.shape[1] // 2, len(words), 2), np.uint64), np.uint64(1)
    # Tiles of a few columns keep the transposition in the cache.
    for start in range(0, len(words), 8):
        for index in range(len(result)):
            for column in range(start, min(start + 8, len(words))):
                baseline = _LOW_BITS * np.uint64(baselines[column])
                first = words[column, 2 * index] ^ baseline
                second = words[column, 2 * index + 1] ^ baseline
                result[index, column, 0] = (first & _LOW_BITS) | (second & _LOW_BITS) << one
                result[index, column, 1] = (first >> one & _LOW_BITS) | (second & ~_LOW_BITS)
    return result


def _get_vector(context: Any, builder: Any, array_type: Any, array: Any, index: Any) -> Any:
    """Generate a pointer to the vector `index` of a contiguous array, in units of VECTOR_BYTES."""
    lane_type, data = array_type.dtype, context.make_array(array_type)(context, builder, array).data
    vector = ir.VectorType(context.get_data_type(lane_type), 8 * VECTOR_BYTES // lane_type.bitwidth)
    return builder.gep(builder.bitcast(data, vector.as_pointer()), [index])


@_define_intrinsic
def _add_rows(_: Any, table: Any, result: Any, addend: Any, matrix: Any, row: Any) -> Any:
    """Set `table[result] = table[addend] + matrix[row]`, where each is one vector."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        get_vector = partial(_get_vector, context, builder)
        first = builder.load(get_vector(table, arguments[0], arguments[2]), align=1)
        second = builder.load(get_vector(matrix, arguments[3], arguments[4]), align=1)
        builder.store(builder.fadd(first, second), get_vector(table, *arguments[:2]), align=1)

    return types.void(table, types.int64, types.int64, matrix, types.int64), generate


@_define_intrinsic
def _add_lookups(_: Any, sums: Any, index: Any, table: Any, bits: Any) -> Any:
    """Add the vectors `table[256 * i + (byte i of bits)]` to `sums[index]`, for i in 0..7.

    As a loop over the lanes, Numba compiles this to code that is several times slower.
    """

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        get_vector, constant = partial(_get_vector, context, builder), ir.IntType(64)
        destination = get_vector(sums, *arguments[:2])
        total = builder.load(destination, align=1)
        for byte in range(8):
            subset = builder.and_(builder.lshr(arguments[3], constant(8 * byte)), constant(255))
            vector = get_vector(table, arguments[2], builder.add(subset, constant(256 * byte)))
            total = builder.fadd(total, builder.load(vector, align=1))
        builder.store(total, destination, align=1)

    return types.void(sums, types.int64, table, types.uint64), generate


@compile_kernel(fastmath=False)
def _sum_by_code(words: np.ndarray, is_needed: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """Return the (b, 3, k) sums of the rows of `matrix` for each column's entries 1 to 3.

    This is the method of Four Russians: the sums of all 256 subsets of 8 rows are tabulated once,
    and a column looks one up with a byte of indicator bits. A sum is 0 unless it `is_needed`.
    `words` is from `_split_bits`, and a row of `matrix` has VECTOR_BYTES.
    """
    sums, table = (
        np.zeros((words.shape[1], 3, matrix.shape[1]), matrix.dtype),
        _create_table(matrix),
    )
    for index in range(len(words)):
        for byte in range(8):
            for bit in range(8):
                row = _get_row(index, byte, bit)
                for subset in range(256 * byte, 256 * byte + (1 << bit)):
                    _add_rows(table, subset + (1 << bit), subset, matrix, row)
        for column in range(words.shape[1]):
            for entry in range(3):
                bits = _get_bits(words, index, column, entry)
                if bits and is_needed[column, entry]:
                    _add_lookups(sums, 3 * column + entry, table, bits)
    return sums


@compile_kernel(fastmath=False)
def _scatter_by_code(words: np.ndarray, is_needed: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """Return each row's sum of its entries' (b, 3, k) `vectors`: `_sum_by_code` transposed."""
    totals, table = (
        np.zeros((64 * len(words), vectors.shape[2]), vectors.dtype),
        _create_table(vectors),
    )
    for index in range(len(words)):
        table[:] = 0
        for column in range(words.shape[1]):
            for entry in range(3):
                bits = _get_bits(words, index, column, entry)
                if bits and is_needed[column, entry]:
                    for byte in range(8):
                        key = 256 * byte + np.uint8(bits >> np.uint64(8 * byte))
                        _add_rows(table, key, key, vectors, 3 * column + entry)
        for byte in range(8):
            for bit in range(7, -1, -1):
                row = _get_row(index, byte, bit)
                for subset in range(256 * byte, 256 * byte + (1 << bit)):
                    _add_rows(totals, row, row, table, subset + (1 << bit))
                    _add_rows(table, subset, subset, table, subset + (1 << bit))
    return totals


@compile_kernel(fastmath=False)
def _create_table(like: np.ndarray) -> np.ndarray:
    """Return 8 * 256 zero vectors of the dtype of `like`, each within one cache line."""
    buffer = np.zeros((8 * 256 + 1) * like.shape[-1], like.dtype)
    return buffer[(VECTOR_BYTES - np.int64(buffer.ctypes.data) % VECTOR_BYTES) // like.itemsize :]


@compile_kernel(fastmath=False)
def _get_row(index: int, byte: int, bit: int) -> int:
    """Return the row that a bit of the word `index` of `_split_bits` stands for."""
    return 64 * index + 32 * (bit % 2) + 4 * byte + bit // 2


@compile_kernel(fastmath=False)
def _get_bits(words: np.ndarray, index: int, column: int, entry: int) -> np.uint64:
    """Return the indicators of 64 rows for the column's entry `1 + entry`."""
    low, high = words[index, column, 0], words[index, column, 1]
    return (low if entry != 1 else ~low) & (high if entry else ~high)
