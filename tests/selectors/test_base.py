import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from featscreen import DCFS, DCSIS, SIS, DeepFS, DeepVIB, Sieve
from featscreen.selectors.base import ConditionalSelector, Evidence
from featscreen.selectors.response import ResponseKind, read_response
from featscreen.selectors.settings import Fraction


class FirstRowSelector(ConditionalSelector):
    """Uses each column's first entry as its p-value."""

    fdr: Fraction | None = None

    def _score(self, problem):
        return Evidence(1 - problem.X[0], pvalues=problem.X[0])


def make_data(*pvalues):
    X = np.random.default_rng(0).normal(size=(30, len(pvalues)))
    X[0] = pvalues
    return pd.DataFrame(X, columns=list("abcdefgh"[: len(pvalues)])), np.arange(30.0)


def get_selected_names(selector):
    return "".join(selector.get_feature_names_out())


def test_fdr_selects_by_benjamini_hochberg():
    # The bounds at level 0.05 are 0.0125, 0.025, 0.0375 and 0.05.
    assert (
        get_selected_names(FirstRowSelector(fdr=0.05).fit(*make_data(0.024, 0.9, 0.02, 0.04)))
        == "ac"
    )


def test_fdr_selection_may_be_empty():
    assert get_selected_names(FirstRowSelector(fdr=0.05).fit(*make_data(0.2, 0.9))) == ""


def test_k_takes_precedence_over_fdr():
    assert (
        get_selected_names(FirstRowSelector(k=3, fdr=0.05).fit(*make_data(0.5, 0.9, 0.001, 0.6)))
        == "acd"
    )


@pytest.mark.parametrize(
    "given", ["b", ["b"], [1], 1, [-3], range(1, 2), np.array([1]), pd.Index(["b"])]
)
def test_given_columns_are_kept_and_not_counted(given):
    assert (
        get_selected_names(FirstRowSelector(k=1, given=given).fit(*make_data(0.5, 0.001, 0.1, 0.6)))
        == "bc"
    )


def test_ties_are_broken_at_random():
    X, y = make_data(*[0.5] * 8)
    top_columns = [
        FirstRowSelector(k=1, random_state=seed).fit(X, y).order_[0] for seed in range(80)
    ]
    assert set(top_columns) == set(range(8))


def test_works_in_a_grid_search():
    X = np.random.default_rng(0).normal(size=(200, 30))
    y = np.where(X[:, 3] + X[:, 7] > 0, "yes", "no")
    search = GridSearchCV(make_pipeline(SIS(), LogisticRegression()), {"sis__k": np.array([1, 2])})
    assert search.fit(X, y).best_estimator_[0].get_support(indices=True).tolist() == [3, 7]


def replace_entry(values, index, entry):
    changed = values.copy()
    changed.iloc[index] = entry
    return changed


@pytest.mark.parametrize("method", [DeepFS, DeepVIB, DCFS, DCSIS])
@pytest.mark.parametrize(
    ("corrupt", "settings", "message"),
    [
        (lambda X, y: (replace_entry(X, (4, 1), np.nan), y), {}, "NaN in row 4 of column 'b'"),
        (
            lambda X, y: (replace_entry(X, (2, 0), -np.inf), y),
            {},
            "infinity in row 2 of column 'a'",
        ),
        (lambda X, y: (X, replace_entry(y, 5, np.nan)), {}, "y contains NaN, first in row 5"),
        (lambda X, y: (X, replace_entry(y, 6, np.inf)), {}, "y contains infinity, first in row 6"),
        (lambda X, y: (X, ["ill"] * 30), {}, "only one class"),
        (lambda X, y: (X, y[:9]), {}, "X has 30 rows but y has 9"),
        (lambda X, y: (X[:3], y[:3]), {}, r"needs at least \d+ rows, but X has 3"),
        (lambda X, y: (X.assign(b="male"), y), {}, "Column 'b' of X holds str values"),
        (lambda X, y: (X * 0, y), {}, "each is constant"),
        (lambda X, y: (X, y), {"k": 4}, "k=4 is more than the 3 feature"),
        (lambda X, y: (X, y), {"k": 0}, "cannot use k=0: it should be greater than 0"),
        (lambda X, y: (X, y), {"k": 1.5}, "cannot use k=1.5"),
    ],
)
def test_invalid_input_raises_a_specific_error(method, corrupt, settings, message):
    X, y = make_data(0.1, 0.2, 0.3)
    with pytest.raises(ValueError, match=message):
        method(**settings).fit(*corrupt(X, pd.Series(y)))


def test_an_unknown_given_column_is_named():
    X, y = make_data(0.1, 0.2, 0.3)
    with pytest.raises(ValueError, match=r"'Age', which is not in X. Did you mean 'age'\?"):
        DCFS(given=["Age"]).fit(X.rename(columns={"a": "age"}), y)
    with pytest.raises(ValueError, match="X has no column names"):
        DCFS(given=["age"]).fit(X.to_numpy(), y)
    with pytest.raises(ValueError, match="index 3, but X has 3"):
        DCFS(given=[3]).fit(X, y)


@pytest.mark.parametrize(
    ("y", "response_type", "kind"),
    [
        ([0.5, 1.5] * 15, "auto", ResponseKind.BINARY),
        ([True, False] * 15, "auto", ResponseKind.BINARY),
        ([1, 2, 3] * 10, "auto", ResponseKind.MULTICLASS),
        ([1.0, 2.0, 3.0] * 10, "auto", ResponseKind.MULTICLASS),
        ([1, 2, 3] * 10, "continuous", ResponseKind.CONTINUOUS),
        ([0.5, 1.5, 2.5] * 10, "auto", ResponseKind.CONTINUOUS),
        (list(range(15)) * 2, "auto", ResponseKind.CONTINUOUS),
        (list(range(15)) * 2, "classes", ResponseKind.MULTICLASS),
        (pd.Categorical(list(range(15)) * 2), "auto", ResponseKind.MULTICLASS),
        (np.arange(30.0)[:, None], "auto", ResponseKind.CONTINUOUS),
        (np.arange(60.0).reshape(30, 2), "auto", ResponseKind.MULTIVARIATE),
    ],
)
def test_response_kind_is_inferred_from_the_values(y, response_type, kind):
    assert read_response(y, 30, response_type).kind is kind


def test_holdout_split_is_stratified_by_class():
    response = read_response([0] * 40 + [1] * 5 + [2], 46)
    training, held_out = response.split(0.2, np.random.default_rng(0))
    assert np.bincount(response.values[held_out], minlength=3).tolist() == [8, 1, 0]
    assert sorted([*training, *held_out]) == list(range(46))


def test_torch_is_imported_only_for_a_network():
    neural = {"CAE", "DCFS", "DeepFS", "DeepVIB", "FsNet", "LassoNet", "TSFS"}
    program = f"""
import sys, numpy, featscreen, featscreen.study.rules
X = numpy.random.default_rng(0).normal(size=(40, 5))
for name in set(featscreen.__all__) - {neural} - {{"Selector", "SieveClassifier", "SieveSurvival"}}:
    if name[0].isupper():
        getattr(featscreen, name)().fit(X, X[:, 0] + X[:, 1])
print(*sys.modules)
"""
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert "sklearn" in loaded
    assert "torch" not in loaded


@pytest.mark.parametrize("selector_class", [DeepVIB, Sieve])
def test_rejects_an_unknown_device(selector_class):
    with pytest.raises(ValueError, match=r"device='gpu': .* has no such device"):
        selector_class(device="gpu").fit(*make_data(0.1, 0.2, 0.3))


def test_rejects_a_sparse_matrix_too_large_to_densify():
    X = sparse.eye_array(100_000, format="csr")
    with pytest.raises(ValueError, match="would take 80 GB"):
        DCSIS().fit(X, np.arange(100_000.0))


def test_permuted_target_index_gives_a_warning(recwarn):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 4)), range(30, 0, -1))
    y = X[2]
    for consistent_y in (y, y.reset_index(drop=True), y.to_numpy()):
        assert SIS(k=1).fit(X, consistent_y).order_[0] == 2
    assert not recwarn
    with pytest.warns(UserWarning, match=r"paired by position\. Pass y\.loc\[X\.index\]"):
        SIS(k=1).fit(X, y.sort_index())


def test_polars_frame_is_validated_like_a_pandas_frame():
    X = pl.DataFrame(np.random.default_rng(0).normal(size=(30, 3)), list("abc"))
    selector = DCSIS(k=1).set_output(transform="polars")
    assert selector.fit_transform(X, X["b"]).equals(X.select("b"))
    for column, message in (
        (pl.Series("batch", ["A", "B"] * 15), "Column 'batch' of X holds"),
        (pl.Series("batch", ["1", "2"] * 15, pl.Categorical), "Column 'batch' of X holds"),
        (pl.Series("age", [1, None] * 15), "NaN in row 1 of column 'age'"),
    ):
        with pytest.raises(ValueError, match=message):
            selector.fit(X.with_columns(column), X["b"])
