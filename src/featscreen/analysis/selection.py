"""The steps of `featscreen select`: load the data, fit a selector, and tabulate its result."""

import warnings
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from featscreen.analysis.missingness import Missingness, find_informative_missingness
from featscreen.analysis.target import encode_target
from featscreen.analysis.variants import has_variants, tabulate_variants
from featscreen.data.tabular.matrices import assemble_matrix, expand_matrix, impute_by_sampling
from featscreen.data.tabular.prepare import prepare_data
from featscreen.data.tabular.prepared import PreparedData
from featscreen.data.tabular.request import InputError, LoadRequest
from featscreen.selectors.base import Selector, UnresolvedWarning
from featscreen.selectors.response import Response
from featscreen.stats.row_structure import RowStructure

RUNNER_UP_COUNT = 5
# The columns of Sieve's tables that hold tuples of features.
_FEATURE_LIST_COLUMNS = ["partners", "stand_ins"]


@dataclass(frozen=True)
class CredibleSet:
    """A row of Sieve's `terms_` or `unresolved_`, with features as column indices.

    `members` starts with the lead. `probability` is the posterior probability that at least one
    member is a true feature.
    """

    members: np.ndarray
    probability: float
    effect_type: str
    partners: np.ndarray


@dataclass(frozen=True)
class SelectionResult:
    """A selector fitted on all rows of `data`, as an array without column names."""

    data: PreparedData
    selector: Selector
    response: Response
    missingness: Missingness

    @cached_property
    def selected(self) -> np.ndarray:
        """The column indices of the selected features, in rank order."""
        return self.selector.order_[self.selector.support_[self.selector.order_]]

    @property
    def fdr(self) -> float | None:
        """The false discovery rate of the selection, or None if it claims none."""
        return self.selector.get_fdr_level()

    @property
    def row_structure(self) -> RowStructure:
        """The dependence between rows that the selector allowed for."""
        return getattr(self.selector, "row_structure_", None) or RowStructure()

    @property
    def is_time_series(self) -> bool:
        """Whether the rows are one series, by the input or by the selector's inference."""
        structure = self.row_structure
        is_serial = self.data.times is not None or structure.is_serial
        return is_serial and self.data.groups is None and structure.groups is None

    @cached_property
    def credible_sets(self) -> list[CredibleSet]:
        return _list_sets(self.selector)[0]

    @cached_property
    def unresolved_sets(self) -> list[CredibleSet]:
        return _list_sets(self.selector)[1]

    @cached_property
    def runners_up(self) -> np.ndarray:
        """The indices of the next features in rank that are neither selected nor in a set."""
        order = self.selector.order_
        return order[~mask_reported_features(self.selector)[order]][:RUNNER_UP_COUNT]

    @cached_property
    def symbols(self) -> pd.Series | None:
        """The gene symbol of each column, or "" where it has none. None if the file has none."""
        annotations = self.data.feature_annotations
        if annotations is None or "symbol" not in annotations:
            return None
        return annotations["symbol"].fillna("")

    @cached_property
    def labels(self) -> pd.Index:
        """The name of each column, followed by any gene symbol in parentheses."""
        names = self.data.names
        if self.symbols is None:
            return names
        symbols = pd.Index(self.symbols)
        return names.where((symbols == "") | (symbols == names), names + " (" + symbols + ")")

    @cached_property
    def full_table(self) -> pd.DataFrame:
        """The rows of all candidate features in rank order, with a column `selected`."""
        order, support = self.selector.order_, self.selector.support_
        return self.tabulate(order).assign(selected=np.where(support[order], "yes", "no"))

    def tabulate(self, columns: np.ndarray) -> pd.DataFrame:
        """Return the output table's rows for the column indices `columns`, which index them."""
        selector, ranks = self.selector, np.zeros(len(self.data.names), int)
        ranks[selector.order_] = np.arange(1, len(selector.order_) + 1)
        table = pd.DataFrame({"feature": self.data.names[columns]}, columns)
        if self.symbols is not None:
            table["symbol"] = self.symbols[columns]
        table["rank"], table["score"] = ranks[columns], selector.scores_[columns]
        if hasattr(selector, "pvalues_"):
            table["p_value"] = selector.pvalues_[columns]
        if hasattr(selector, "terms_") and self.data.y is not None:
            table = table.join([self._tabulate_terms(columns), self._tabulate_sets(columns)])
        if has_variants(self.data):
            table = table.join(tabulate_variants(self.data, self.response, columns))
        return table

    def _tabulate_terms(self, columns: np.ndarray) -> pd.DataFrame:
        """Return the text fields of Sieve's terms. They are empty for a feature without a term."""
        terms = _concatenate_terms(self.selector).set_index("feature")

        def join_names(key: str, names: pd.Index | pd.Series) -> list[str]:
            return ["; ".join(names.take(list(indices))) for indices in terms[key]]

        fields = {key: join_names(key, self.data.names) for key in _FEATURE_LIST_COLUMNS}
        if self.symbols is not None:
            fields["stand_in_symbols"] = join_names("stand_ins", self.symbols)
        table = pd.DataFrame({"effect": terms["acts"], **fields}, terms.index, dtype=str)
        return table.reindex(columns, fill_value="")

    def _tabulate_sets(self, columns: np.ndarray) -> pd.DataFrame:
        """Return each feature's inclusion probability, and the fields of any set that holds it."""
        rows = [
            (member, number, len(credible_set.members), credible_set.probability)
            for number, credible_set in enumerate(self.credible_sets, 1)
            for member in credible_set.members
        ]
        dtypes = {"member": int, "set": "Int64", "set_size": "Int64", "set_probability": float}
        table = pd.DataFrame(rows, columns=list(dtypes)).astype(dtypes)
        table = table.set_index("member").reindex(columns)
        table.insert(2, "inclusion_probability", self.selector.inclusion_probabilities_[columns])
        return table


def index_features(selector: Selector, attribute: str) -> pd.DataFrame:
    """Return Sieve's table `attribute`, with the names x0, x1, ... replaced by column indices.

    The table is empty for another selector.
    """

    def parse_index(default_name: str) -> int:
        return int(default_name.removeprefix("x"))

    table = getattr(selector, attribute, pd.DataFrame({"feature": []})).copy()
    table["feature"] = table["feature"].map(parse_index).astype(int)
    for key in table.columns.intersection(_FEATURE_LIST_COLUMNS):
        table[key] = [tuple(map(parse_index, names)) for names in table[key]]
    return table


def mask_reported_features(selector: Selector) -> np.ndarray:
    """Return the mask of the features that `selector` selects or includes in a credible set."""
    mask = selector.support_.copy()
    for credible_set in _list_sets(selector)[0]:
        mask[credible_set.members] = True
    return mask


def run_selection(request: LoadRequest, selector: Selector) -> SelectionResult:
    """Load the data of `request`, and fit a clone of `selector` on all of its rows."""
    # Whitening overlapping targets would remove all but the last period of the horizon.
    request = replace(request, allows_overlap=bool(selector.k), allows_lazy_matrix=True)
    data, selector = prepare_data(request), clone(selector)
    response = encode_target(data, selector.response)
    missingness = find_informative_missingness(data, response)
    if missingness.is_informative and selector.get_fdr_level() and not selector.accepts_nan:
        raise InputError(
            f"{type(selector).__name__} needs complete data, but values are missing more often for "
            "some values of the target, so imputing them would cause false discoveries. Use Sieve "
            "or MarginalTest, which test the observed values, or rank with --k."
        )
    if len(data.covariate_indices):
        selector.set_params(given=data.covariate_indices.tolist())
    if data.times is not None and hasattr(selector, "time_ordered"):
        selector.set_params(time_ordered=True)
    fit_selector(selector, data, np.arange(len(data.X)), response)
    return SelectionResult(data, selector, response, missingness)


def fit_selector(selector: Selector, data: PreparedData, rows: np.ndarray, y: Any) -> Selector:
    """Fit `selector` on `rows`, whose target or Response is y.

    Unless the selector accepts NaN, missing values are imputed from those rows.
    """
    X = assemble_matrix(data.X, rows, np.arange(data.X.shape[1]))
    if not selector.reads_blocks:
        X = expand_matrix(X)
        if data.has_missing_values and not selector.accepts_nan:
            X = impute_by_sampling(X, np.random.default_rng(selector.random_state))
    groups = None if data.groups is None else data.groups[rows]
    # summarize_selection reports unresolved sets under the features' names.
    with warnings.catch_warnings(action="ignore", category=UnresolvedWarning):
        try:
            return selector.fit(X, y, groups)
        except (ValueError, FloatingPointError) as error:
            raise InputError(str(error)) from error


def _list_sets(selector: Selector) -> tuple[list[CredibleSet], list[CredibleSet]]:
    """Return Sieve's reported sets and its unresolved sets. Other selectors have neither.

    With `k`, the reported sets in `terms_` are followed by unresolved sets, and then by features
    that belong to no set.
    """
    if not hasattr(selector, "credible_sets_"):
        return [], []
    sets = [
        CredibleSet(
            np.array([term.feature, *term.stand_ins]),
            1 - term.doubt,
            term.acts,
            np.array(term.partners, int),
        )
        for term in _concatenate_terms(selector).dropna(subset="doubt").itertuples()
    ]
    reported_count = min(selector.credible_sets_["set_index"].nunique(), len(selector.terms_))
    return sets[:reported_count], sets[reported_count:]


def _concatenate_terms(selector: Selector) -> pd.DataFrame:
    return pd.concat(index_features(selector, name) for name in ("terms_", "unresolved_"))
