"""Print as JSON the FLOP rates of the distance kernel and of some fits, on one and two cores."""

import json
import timeit

import numba
import numpy as np
import torch
from datasets import draw_dataset
from threadpoolctl import threadpool_limits
from torch.utils.flop_counter import FlopCounterMode

from featscreen import CAE, DeepFS, LassoNet
from featscreen.stats.distance_correlation import _PairwiseDistances, compute_distance_correlation
from featscreen.study.running.provenance import describe_process

ROW_COUNT, COLUMN_COUNT, MATRIX_SIZE = 1000, 3000, 2000


def measure_flop_rates(function, operation_count, repeat=5, thread_counts=(1, 2)):
    rates = []
    for thread_count in thread_counts:
        numba.set_num_threads(thread_count)
        torch.set_num_threads(thread_count)
        with threadpool_limits(thread_count):
            rates.append(operation_count / min(timeit.repeat(function, repeat=repeat, number=1)))
    return rates


def measure_fit_flop_rates(selector, X, y):
    """Return the FLOPs of the fit's matrix products, divided by the time of the whole fit."""
    with FlopCounterMode(display=False) as counter:
        selector.fit(X, y)
    return measure_flop_rates(lambda: selector.fit(X, y), counter.get_total_flops(), repeat=1)


X, y, _ = draw_dataset("continuous", ROW_COUNT, COLUMN_COUNT)
left, right = np.ones((2, MATRIX_SIZE, MATRIX_SIZE), np.float32)
pairs, columns = _PairwiseDistances(X[:, :5]), X.T.copy()
# Each pair of rows takes a difference, an absolute value, a product and a sum.
pair_operations = 4 * ROW_COUNT * ROW_COUNT // 2 * COLUMN_COUNT
workloads = {
    "A large single-precision matrix product": measure_flop_rates(
        lambda: left @ right, 2 * MATRIX_SIZE**3
    ),
    "The distance-correlation kernel": measure_flop_rates(
        lambda: pairs.compute_products(columns, None), pair_operations, thread_counts=[1]
    ),
    "The same, with its sorting and centring": measure_flop_rates(
        lambda: compute_distance_correlation(X, X[:, :5]), pair_operations
    ),
}
for method in (CAE, LassoNet, DeepFS):
    workloads[f"A fit of {method.__name__}"] = measure_fit_flop_rates(method(), X, y)
print(json.dumps({"rates": workloads, "processor": describe_process()["processor"]}))
