"""The dependence between the rows of a `Problem`: its detection, and averaging over groups."""

from dataclasses import replace
from typing import cast

import numpy as np
from scipy import sparse

from featscreen.selectors.base import Problem
from featscreen.stats.columns import iter_column_blocks, standardize
from featscreen.stats.grouping import Grouping
from featscreen.stats.lazy_matrix import is_sparse, wrap_sparse
from featscreen.stats.row_structure import RowStructure, detect_row_structure, follows_structure


def detect_problem_structure(problem: Problem, is_time_ordered: bool) -> RowStructure:
    """Return the dependence between the rows of `problem`, as declared or as X shows it."""
    y, matrix = problem.y, problem.y.matrix
    # Consecutive integers may number classes, whose differences in X are then signal.
    if y.level_codes is not None and np.ptp(np.diff(np.unique(y.values))) < 1e-9:
        matrix = np.eye(y.level_codes.max() + 1)[y.level_codes]
    return detect_row_structure(
        problem.X, matrix, problem.Z, problem.groups, is_time_ordered, problem.rng
    )


def detect_target_structure(problem: Problem) -> RowStructure:
    """Return the undeclared row structure that both X and y show, if there is one."""
    structure = detect_problem_structure(problem, is_time_ordered=False)
    is_shared = follows_structure(structure, problem.y.matrix, problem.Z)
    return structure if is_shared else RowStructure()


def average_groups(problem: Problem, groups: np.ndarray) -> tuple[Problem, np.ndarray]:
    """Merge the rows that share a group and a value of y. Also return each row's new index."""
    keys = np.column_stack([groups, problem.y.values])
    _, rows, codes = np.unique(keys, axis=0, return_index=True, return_inverse=True)
    grouping = Grouping(codes)

    def average_block(block: slice) -> np.ndarray:
        return grouping.compute_observed_means(problem.X[:, block].astype(np.float64))

    if is_sparse(problem.X):
        parts = [sparse.csc_array(average_block(block)) for block in iter_column_blocks(problem.X)]
        X = cast(np.ndarray, wrap_sparse(sparse.hstack(parts, "csc")))
    else:
        X = np.empty((len(rows), problem.X.shape[1]))
        for block in iter_column_blocks(problem.X):
            X[:, block] = average_block(block)
    Z = standardize(grouping.compute_means(problem.Z))
    return replace(problem, X=X, y=problem.y.take(rows), Z=Z, groups=None), codes
