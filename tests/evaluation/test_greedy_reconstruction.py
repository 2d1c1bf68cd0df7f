import numpy as np
from scipy.stats import zscore

from featscreen.evaluation.greedy_reconstruction import rebuilding_scores


def test_order_matches_brute_force_forward_selection():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(12, 20)) + rng.normal(size=(12, 1)) * rng.uniform(0, 2, 20)
    scaled, selected = zscore(X), []

    def compute_rss(column):
        predictors = scaled[:, [*selected, column]]
        return np.sum((scaled - predictors @ np.linalg.lstsq(predictors, scaled)[0]) ** 2)

    for _ in range(8):
        selected.append(min(set(range(20)) - set(selected), key=compute_rss))
    scores = rebuilding_scores(X)
    assert np.argsort(-scores)[:8].tolist() == selected
    assert np.count_nonzero(scores) == np.linalg.matrix_rank(scaled)
