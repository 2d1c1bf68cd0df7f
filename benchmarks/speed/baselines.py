"""Baseline implementations, as functions `(X, y, k) -> scores`.

One that runs in R returns (scores, R's CPU seconds).

Each imports its package when called, so that a case's peak memory includes only that package.
"""

import numpy as np
from scipy.spatial.distance import cdist
from scipy.stats import rankdata, zscore

from featscreen.stats.rank_dcor import rank_distance_correlation
from featscreen.stats.ranks import compute_multivariate_ranks

# Fewer folds and a shorter path than the defaults, which spend most time on overfitted models.
CV_GLMNET_SCRIPT = r"""
invisible(loadNamespace("glmnet"))
serve <- function(X, y) {
  set.seed(0)
  fit <- function(y, ...) coef(s = "lambda.min", glmnet::cv.glmnet(
    X, y, nfolds = 5, nlambda = 50, lambda.min.ratio = 0.05, ...
  ))
  if (is.matrix(y)) {
    return(list(abs(fit(cbind(time = y[, 1], status = y[, 2]), family = "cox"))[, 1]))
  }
  coefficients <- fit(factor(y), family = "multinomial", type.multinomial = "grouped")
  list(Reduce("+", lapply(coefficients, function(each) each[-1, 1]^2)))
}
"""


def score_rank_dcor(X, Y, k):
    return rank_distance_correlation(X, Y)


def score_dcor_loop(X, Y, k):
    import dcor

    ranks = compute_multivariate_ranks(Y, np.random.default_rng(0))
    return np.array([dcor.distance_correlation(x[:, None], ranks) for x in rankdata(X.T, axis=1)])


def score_numpy_loop(X, Y, k):
    """Return distance covariances. Without ties, they rank the columns as the correlations do."""
    ranks = compute_multivariate_ranks(Y, np.random.default_rng(0))
    centred = cdist(ranks, ranks)
    centred -= centred.mean(axis=0)
    centred -= centred.mean(axis=1, keepdims=True)
    return np.array([np.vdot(np.abs(x[:, None] - x), centred) for x in rankdata(X.T, axis=1)])


def score_dcor_rowwise(X, y, k):
    import dcor

    ys, mode = np.tile(y, (X.shape[1], 1)), dcor.CompileMode.COMPILE_CPU
    return dcor.rowwise(dcor.distance_correlation, X.T.copy(), ys, compile_mode=mode)


def score_f_test(X, y, k):
    from sklearn.feature_selection import f_regression

    return f_regression(X, y)[0]


def score_mutual_information(X, y, k):
    from sklearn.feature_selection import mutual_info_classif, mutual_info_regression

    estimate = mutual_info_classif if y.dtype.kind == "i" else mutual_info_regression
    return estimate(X, y, random_state=0)


def score_penalized(X, y, k, kind):
    from sklearn import linear_model

    return np.abs(getattr(linear_model, kind)().fit(zscore(X), zscore(y)).coef_)


def score_scad(X, y, k):
    from skglm import GeneralizedLinearEstimator
    from skglm.datafits import Quadratic
    from skglm.penalties import SCAD
    from skglm.solvers import AndersonCD
    from sklearn.model_selection import KFold

    X, y = zscore(X), zscore(y)
    alphas = np.abs(y @ X).max() / len(X) * np.geomspace(1, 0.05, 20)

    def fit_path(rows):
        solver = AndersonCD(ws_strategy="fixpoint", fit_intercept=False, warm_start=True)
        model = GeneralizedLinearEstimator(Quadratic(), solver=solver)
        X_train = np.asfortranarray(X[rows])
        for alpha in alphas:
            model.penalty = SCAD(alpha, 3.7)
            yield model.fit(X_train, y[rows]).coef_.copy()

    errors = [
        [
            np.sum((X[test_indices] @ coefficients - y[test_indices]) ** 2)
            for coefficients in fit_path(train_indices)
        ]
        for train_indices, test_indices in KFold().split(X)
    ]
    return np.abs(list(fit_path(slice(None)))[np.sum(errors, axis=0).argmin()])


def score_cv_glmnet(X, y, k):
    from featscreen.selectors.external.r_server import call_r

    target = np.column_stack([y["time"], y["event"]]) if y.dtype.names else y
    cpu_seconds, (scores,) = call_r(CV_GLMNET_SCRIPT, zscore(X), target)
    return scores, cpu_seconds


def score_susie(X, y, k):
    from featscreen.selectors.external.susie import SusieR

    susie = SusieR().fit(X, y)
    return susie.scores_, susie.cpu_seconds_


def score_abess(X, y, k):
    from abess import LinearRegression

    return np.abs(LinearRegression().fit(zscore(X), y).coef_)


def score_trees(X, y, k, kind, **settings):
    from sklearn import ensemble

    model = getattr(ensemble, f"{kind}Regressor")(random_state=0, **settings)
    return model.fit(X, y).feature_importances_


def score_lassonet(X, y, k, **settings):
    from lassonet import LassoNetRegressor

    network = LassoNetRegressor(random_state=0, torch_seed=0, verbose=0, **settings)
    network.path(zscore(X), zscore(y))
    return network.feature_importances_.numpy()


def score_knockpy(X, y, k):
    from knockpy import KnockoffFilter

    knockoffs = KnockoffFilter(ksampler="gaussian", fstat="lasso")
    knockoffs.forward(zscore(X), zscore(y))
    return knockoffs.W


def score_hidimstat(X, y, k):
    from hidimstat import ModelXKnockoff

    return np.ravel(ModelXKnockoff(random_state=0).fit_importance(zscore(X), zscore(y)))
