"""`python datasets.py NAME OUTPUT_DIRECTORY [PREPARED_PATH]` writes a benchmark data set.

Without PREPARED_PATH, NAME is KIND-ROWSxCOLUMNS and the data are simulated, with ten true features
at random indices, or N linear ones for the kind effectsN. No selector's defaults were tuned on
these designs. The kind classesN has N classes. X is in X.npy, except for the kinds sparse
(X.h5ad) and bed (X.bed).
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.signal import lfilter

from featscreen.data.dataset import Dataset
from featscreen.stats.columns import iter_column_slices, standardize
from featscreen.stats.lazy_matrix import LazyMatrix, is_packed, is_sparse, wrap_sparse
from featscreen.stats.packed_genotypes import PackedGenotypes

TRUE_FEATURE_COUNT = 10


def draw_correlated_normals(rng, n, p):
    return lfilter([0.95], [1, -0.3], rng.normal(size=(n, p)), axis=1)


def draw_genotypes(rng, n, p):
    frequencies = rng.integers(13, 128, p, np.uint8)
    alleles = (rng.integers(256, size=(2, p), dtype=np.uint8) < frequencies for _ in range(n))
    return np.array([pair.sum(axis=0, dtype=np.int8) for pair in alleles])


def draw_sparse_values(rng, n, p):
    def draw_values(size):
        return rng.gamma(2, size=size)

    X = sparse.random_array((n, p), density=0.01, dtype="f4", rng=rng, data_sampler=draw_values)
    return wrap_sparse(X)


def draw_packed_genotypes(rng, n, p):
    """Draw .bed codes with allele frequencies of 1/2, 1/4 and 1/8, of which 1/256 are missing."""
    data, low_bits = np.empty((p, -(-n // 4)), np.uint8), np.uint8(0x55)
    for block in iter_column_slices(p, 100):
        shape = (5, block.stop - block.start, data.shape[1])
        bits = np.frombuffer(rng.bytes(np.prod(shape)), np.uint8).reshape(shape)
        alleles = np.bitwise_and.reduce(bits[: rng.integers(1, 4)])
        first, second = alleles & low_bits, alleles >> 1 & low_bits
        missing = bits[3] & bits[4] & np.roll(bits[3], 1, axis=0) & np.roll(bits[4], 1, axis=1)
        missing &= missing >> 1 & low_bits
        low, high = ~(first | second) | missing, ~(first & second | missing)
        data[block] = low & low_bits | (high & low_bits) << 1
    return LazyMatrix(PackedGenotypes(data, np.arange(n)))


def compute_signal(true_values):
    """Return the sum of eight linear effects, a quadratic effect and an interaction."""
    x = standardize(np.nan_to_num(true_values))
    quadratic = x[:, 8] ** 2 - np.polyval(np.polyfit(x[:, 8], x[:, 8] ** 2, 1), x[:, 8])
    return x[:, :8] @ np.resize([1, -1], 8) + 1.2 * quadratic / quadratic.std() + x[:, 9] * x[:, 0]


def draw_dataset(kind, n, p):
    rng = np.random.default_rng([2027, n, p])
    draw_features = {
        "genotypes": draw_genotypes,
        "sparse": draw_sparse_values,
        "bed": draw_packed_genotypes,
    }.get(kind, draw_correlated_normals)
    X = draw_features(rng, n, p)
    if kind.startswith("effects"):
        truth = rng.choice(p, int(kind.removeprefix("effects")), replace=False)
        return X, X[:, truth] @ rng.choice([-0.3, 0.3], len(truth)) + rng.normal(size=n), truth
    truth = rng.choice(p, TRUE_FEATURE_COUNT, replace=False)
    y = compute_signal(X[:, truth]) + rng.normal(size=n)
    if kind == "multivariate":
        y = X[:, truth].reshape(n, 5, 2).sum(axis=2) + rng.normal(size=(n, 5))
    if kind.startswith("classes") and (class_count := kind.removeprefix("classes")):
        logits = X[:, truth] @ rng.normal(size=(len(truth), int(class_count)))
        y = np.argmax(logits + rng.gumbel(size=logits.shape), axis=1)
    if kind == "clusters":
        effects = rng.normal(size=(n // 10, p + 1)).repeat(10, axis=0)
        X += effects[:, 1:]
        y = compute_signal(X[:, truth]) + effects[:, 0] + rng.normal(size=n)
    if kind == "survival":
        times, censoring_times = rng.exponential(np.exp(-y)), rng.exponential(10, n)
        fields = [times < censoring_times, np.minimum(times, censoring_times)]
        y = np.rec.fromarrays(fields, names="event,time")
    return X, (y > 0).astype(int) if kind == "classes" else y, truth


def write_features(X, ids, output_directory):
    names = pd.Series([f"x{column}" for column in range(X.shape[1])], dtype=object)
    if is_sparse(X):
        from anndata import AnnData

        axes = (pd.DataFrame(index=each.astype(object)) for each in (ids, names))
        AnnData(X.to_sparse().tocsr(), *axes).write_h5ad(output_directory / "X.h5ad")
    elif is_packed(X):
        with (output_directory / "X.bed").open("wb") as file:
            file.writelines([b"\x6c\x1b\x01", X.source.data])
        positions = pd.Series(range(1, len(names) + 1)).astype(str)
        for suffix, lines in {
            "bim": "1 " + names + " 0 " + positions + " A G",
            "fam": "0 " + ids + " 0 0 0 -9",
        }.items():
            lines.to_csv(output_directory / f"X.{suffix}", header=False, index=False)
    else:
        np.save(output_directory / "X.npy", X)
        ids.to_csv(output_directory / "ids.txt", header=False, index=False)


def write_dataset(name, output_directory, prepared_path=None):
    if prepared_path:
        data = Dataset.load(Path(prepared_path))
        X, y, truth = data.X, data.y, np.empty(0, int)
    else:
        kind, shape = name.split("-")
        X, y, truth = draw_dataset(kind, *map(int, shape.split("x")))
    output_directory = Path(output_directory)
    output_directory.mkdir()
    k = min(2 * len(truth), X.shape[1] // 4) or 50
    np.savez(output_directory / "target.npz", y=y, truth=truth, k=k)
    ids = pd.Series([f"s{row}" for row in range(len(X))])
    write_features(X, ids, output_directory)
    if name.startswith("series"):
        # Each row's features predict the next row's target.
        dates = pd.date_range("1970-01", periods=len(X), freq="MS", name="date")
        pd.DataFrame(X, dates).add_prefix("x").assign(y=np.roll(y, 1)).to_csv(
            output_directory / "series.csv"
        )
    labels = pd.DataFrame(y if y.dtype.names else {"y": y.reshape(len(X), -1)[:, 0]})
    labels = labels.rename(columns={"time": "y"}).set_axis(ids.rename("IID"))
    labels.to_csv(output_directory / "labels.tsv", sep="\t")


if __name__ == "__main__":
    write_dataset(*sys.argv[1:])
