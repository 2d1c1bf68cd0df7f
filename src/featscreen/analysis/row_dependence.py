"""Dependence between the rows of a user's data set that no option or column declares."""

from dataclasses import replace

import numpy as np

from featscreen.data.tabular.groups import can_split_by_clusters
from featscreen.data.tabular.prepared import PreparedData
from featscreen.selectors.base import Problem
from featscreen.selectors.problem_structure import detect_target_structure
from featscreen.selectors.response import Response
from featscreen.stats.columns import standardize
from featscreen.stats.row_structure import RowStructure


def detect_shared_structure(data: PreparedData, response: Response) -> RowStructure:
    """Return the undeclared row structure that both X and the target show, if there is one."""
    if data.groups is not None or data.times is not None:
        return RowStructure()
    Z, columns = standardize(data.X[:, data.covariate_indices]), np.arange(data.X.shape[1])
    problem = Problem(data.X, response, Z, columns, 1, np.random.default_rng(0))
    return detect_target_structure(problem)


def infer_split_groups(data: PreparedData, response: Response) -> PreparedData:
    """Return `data` with the clusters of `detect_shared_structure` as its groups.

    A series, or too few clusters for cross-validation, only adds a warning to `messages`.
    """
    structure = detect_shared_structure(data, response)
    if structure.is_independent:
        return data
    groups = structure.groups
    can_split = can_split_by_clusters(groups, response.values if response.n_classes else None)
    consequence = "no split divides one" if can_split else "random splits may overstate performance"
    message = (
        f"The features and the target show {structure.describe()}, so {consequence}. "
        f"{suggest_declaration(structure)}"
    )
    return replace(data, groups=groups if can_split else None, messages=[*data.messages, message])


def suggest_declaration(structure: RowStructure) -> str:
    """Return a sentence that names the option which declares the inferred `structure`."""
    option, role = ("--time", "times") if structure.groups is None else ("--group", "groups")
    return f"If a column holds the {role}, pass it to {option}."
