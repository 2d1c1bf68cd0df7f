import numpy as np
import pytest
from scipy.stats import binom


@pytest.fixture(scope="session")
def assert_fdr_controlled():
    """Return a function of (false discovery proportions, nominal level) that asserts FDR control.

    A proportion with mean `level` has the largest variance, level * (1 - level), when it is always
    0 or 1. The bound on the mean is the 99% binomial quantile of that case, so it depends only on
    the level and the replicate count. At level 0.05 it is 0.16 for 25 replicates and 0.11 for 100.
    """

    def assert_controlled(proportions, level):
        replicate_count, fdr = len(proportions), np.mean(proportions)
        bound = binom.ppf(0.99, replicate_count, level) / replicate_count
        assert bound <= 4 * level, f"{replicate_count} replicates are too few for level={level}"
        assert fdr <= bound, f"FDR {fdr:.3f} exceeds the bound {bound:.3f} for level={level}"

    return assert_controlled
