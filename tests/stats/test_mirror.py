import numpy as np
import pytest

from featscreen.stats.mirror import compute_mirror_threshold


@pytest.mark.parametrize("offset", [0, 1])
@pytest.mark.parametrize("fdr", [0.01, 0.1, 0.3])
def test_matches_the_definition_with_ties_and_zeros(offset, fdr):
    W = np.random.default_rng(0).normal(3, 4, 60).round()
    valid_thresholds = [
        t for t in abs(W) if t and (offset + sum(-t >= W)) / max(1, sum(t <= W)) <= fdr
    ]
    assert compute_mirror_threshold(W, fdr, offset) == min(valid_thresholds, default=np.inf)


def test_zero_statistics_are_never_selected():
    assert compute_mirror_threshold(np.zeros(5), 0.5, 0) == np.inf
