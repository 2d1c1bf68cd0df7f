"""FDR control for mirror statistics, which are symmetric about 0 under the null hypothesis."""

import numpy as np


def compute_mirror_threshold(W: np.ndarray, fdr: float, offset: int) -> float:
    """Return the smallest t > 0 with (offset + #{W <= -t}) / max(1, #{W >= t}) <= fdr, or inf."""
    sorted_statistics, candidates = np.sort(W), np.unique(np.abs(W[W != 0]))
    negative_counts = np.searchsorted(sorted_statistics, -candidates, side="right")
    positive_counts = len(W) - np.searchsorted(sorted_statistics, candidates)
    return float(
        candidates[(offset + negative_counts) / np.maximum(positive_counts, 1) <= fdr].min(
            initial=np.inf
        )
    )
