"""`python gpu.py DEVICE [CASE ...]` prints the wall-clock time and recall of fits on a device.

The default is all cases. For the baseline, run it with DEVICE `cpu` under `taskset -c 0,1`.
"""

import sys
import time
from functools import partial
from unittest.mock import patch

import numpy as np
from datasets import draw_dataset, draw_genotypes

from featscreen import CAE, DCFS, TSFS, DeepFS, DeepVIB, FsNet, LassoNet, Sieve
from featscreen.sieve import search
from featscreen.stats.columns import standardize

PAIR_SHAPE, INTERACTION_COEFFICIENT = (2_000, 500_000), 0.25
WARM_UP_SLICE = np.s_[:60, :20]


def time_call(function, *arguments):
    start = time.perf_counter()
    result = function(*arguments)
    return time.perf_counter() - start, result


def measure_network(selector_class, shape, device, **settings):
    X, y, truth = draw_dataset("continuous", *shape)
    create_selector = partial(selector_class, k=len(truth), device=device, **settings)
    create_selector(epochs=2).fit(X[WARM_UP_SLICE], y[WARM_UP_SLICE[0]])
    seconds, selector = time_call(create_selector().fit, X, y)
    return f"{seconds:.2f} s, recall {selector.support_[truth].mean():.1f}"


def measure_pair_scan(draw_features, device):
    """Fit Sieve to the product of two columns that have no main effect, and time its pair scan."""
    rng, scan_seconds = np.random.default_rng(2027), []
    X, truth = draw_features(rng, *PAIR_SHAPE), rng.choice(PAIR_SHAPE[1], 2, replace=False)
    y = INTERACTION_COEFFICIENT * standardize(X[:, truth]).prod(axis=1) + rng.normal(size=len(X))
    Sieve(device=device).fit(X[WARM_UP_SLICE], y[WARM_UP_SLICE[0]])
    scan_interactions = search.scan_interactions

    def time_scan(*arguments):
        seconds, terms = time_call(scan_interactions, *arguments)
        scan_seconds.append(seconds)
        return terms

    with patch.object(search, "scan_interactions", time_scan):
        seconds, sieve = time_call(Sieve(device=device).fit, X, y)
    return (
        f"{seconds:.1f} s, of which pairs {sum(scan_seconds):.2f} s, "
        f"recall {sieve.support_[truth].mean():.1f}, {sieve.support_.sum()} selected"
    )


def draw_normals(rng, n, p):
    return rng.standard_normal((n, p), np.float32)


CASES = {
    "pairs-continuous": partial(measure_pair_scan, draw_normals),
    "pairs-genotypes": partial(measure_pair_scan, draw_genotypes),
    "DeepVIB-small": partial(measure_network, DeepVIB, (150, 40)),
    "DeepVIB": partial(measure_network, DeepVIB, (500, 500)),
    "DCFS-separate-small": partial(measure_network, DCFS, (150, 40), networks="separate"),
    "DCFS-separate": partial(measure_network, DCFS, (500, 500), networks="separate"),
    **{
        selector_class.__name__: partial(measure_network, selector_class, (1_000, 10_000))
        for selector_class in (DCFS, DeepFS, CAE, FsNet, TSFS, LassoNet)
    },
}

if __name__ == "__main__":
    device, *names = sys.argv[1:]
    for name in names or CASES:
        print(f"{name} on {device}: {CASES[name](device)}", flush=True)
