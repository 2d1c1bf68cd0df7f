"""Feature scores from a concrete layer's logits, with a distinct column assigned to each node."""

import numpy as np
from torch import Tensor


def select_unique_argmax(matrix: np.ndarray) -> np.ndarray:
    """Assign a distinct column to each row greedily, and return the columns in selection order.

    Each iteration selects the largest remaining entry of `matrix` and removes its row and column.
    """
    remaining = matrix.copy()
    best_columns = remaining.argmax(axis=1)
    rows = np.arange(len(matrix))
    selected = []
    while len(rows):
        best_row = rows[remaining[rows, best_columns[rows]].argmax()]
        selected.append(best_columns[best_row])
        remaining[:, selected[-1]] = -np.inf
        rows = rows[rows != best_row]
        conflicting_rows = rows[best_columns[rows] == selected[-1]]
        best_columns[conflicting_rows] = remaining[conflicting_rows].argmax(axis=1)
    return np.array(selected)


def compute_concrete_scores(logits: Tensor, rng: np.random.Generator) -> np.ndarray:
    """Return each column's maximum probability over nodes, plus 1 if it is assigned to a node."""
    # argmax breaks ties by index, so the columns are permuted first.
    permutation = rng.permutation(logits.shape[1])
    log_probabilities = logits.detach().cpu().double().log_softmax(1).numpy()
    scores = np.exp(log_probabilities.max(axis=0))
    scores[permutation[select_unique_argmax(log_probabilities[:, permutation])]] += 1
    return scores
