import numpy as np
import pytest
from scipy.special import expit, softmax
from sklearn.linear_model import LassoCV, LogisticRegression, enet_path, lars_path
from sklearn.model_selection import PredefinedSplit

from featscreen.stats.regularization_paths import (
    PenalizedGLM,
    Penalty,
    RegularizationPath,
    build_linear_design,
    find_best_alpha_index,
)
from featscreen.stats.splines import build_spline_design
from featscreen.stats.splits import assign_folds


def make_model(n_classes=0, design=build_linear_design, n=80, p=12, **penalty):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, p)) + 0.5 * rng.normal(size=(n, 1))
    y = X[:, :3] @ [1.0, -0.7, 0.4] + rng.normal(size=n)
    if n_classes:
        y = np.digitize(y, [0.0, 1.0][: n_classes - 1])
    return PenalizedGLM(design(X), y, n_classes, rng, Penalty(**{"tolerance": 1e-7, **penalty}))


def get_design_matrix(model):
    return model.design.reshape(-1, len(model.y)).T.astype(float)


def fit_path(model, step_count):
    path = RegularizationPath(model)
    for _ in range(step_count):
        path.fit_next_alpha()
    return path


@pytest.mark.parametrize("l1_ratio", [1.0, 0.5])
@pytest.mark.parametrize("p", [12, 200])
def test_least_squares_path_matches_scikit_learn(l1_ratio, p):
    model = make_model(p=p, l1_ratio=l1_ratio, alpha_count=15, alpha_min_ratio=0.05)
    _, expected, _ = enet_path(
        get_design_matrix(model),
        model.y - model.y.mean(),
        l1_ratio=l1_ratio,
        alphas=model.alphas / l1_ratio,
        tol=1e-10,
    )
    path = RegularizationPath(model)
    for coef in expected.T:
        assert path.fit_next_alpha()
        np.testing.assert_allclose(path.coef.ravel(), coef, atol=1e-5)
    assert not path.fit_next_alpha()


def test_logistic_lasso_matches_scikit_learn():
    model = make_model(2)
    C = 1 / (len(model.y) * model.alphas[29])
    reference = LogisticRegression(C=C, l1_ratio=1, solver="saga", tol=1e-9, random_state=0)
    reference.set_params(max_iter=5000).fit(get_design_matrix(model), model.y)
    np.testing.assert_allclose(fit_path(model, 30).coef.ravel(), reference.coef_[0], atol=1e-5)


@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_group_lasso_meets_its_optimality_conditions(n_classes):
    model = make_model(n_classes, lambda X: build_spline_design(X, 3))
    path, alpha = fit_path(model, 15), model.alphas[14]
    eta = np.einsum("jbi,jbk->ki", model.design, path.coef) + path.intercept[:, None]
    means = {0: eta, 2: expit(eta), 3: softmax(eta, axis=0)}[n_classes]
    gradients = np.einsum("jbi,ki->jbk", model.design, model.targets - means) / len(model.y)
    active = path.coef_norms > 0
    assert 1 < active.sum() < len(active)
    directions = path.coef[active] / path.coef_norms[active, None, None]
    np.testing.assert_allclose(gradients[active], alpha * directions, atol=1e-6)
    assert (np.linalg.norm(gradients[~active], axis=(1, 2)) <= alpha).all()
    np.testing.assert_allclose((model.targets - means).mean(axis=1), 0, atol=1e-6)


def test_scad_on_orthogonal_columns_is_its_thresholding_rule():
    a = 3.7
    model = make_model(
        design=lambda X: build_linear_design(np.linalg.qr(X - X.mean(axis=0))[0]),
        a=a,
        alpha_count=20,
    )
    z, path = get_design_matrix(model).T @ model.y / len(model.y), RegularizationPath(model)
    for alpha in model.alphas:
        path.fit_next_alpha()
        middle = ((a - 1) * abs(z) - a * alpha) / (a - 2)
        regions = [abs(z) <= alpha, abs(z) <= 2 * alpha, abs(z) <= a * alpha]
        expected = np.sign(z) * np.select(regions, [0, abs(z) - alpha, middle], abs(z))
        np.testing.assert_allclose(path.coef.ravel(), expected, atol=1e-5)


def test_logistic_scad_leaves_large_coefficients_unshrunk():
    model = make_model(2, n=1000, a=3.7)
    path = fit_path(model, 35)
    assert np.flatnonzero(path.coef_norms).tolist() == [0, 1, 2]
    reference = LogisticRegression(C=np.inf, tol=1e-10).fit(
        get_design_matrix(model)[:, :3], model.y
    )
    np.testing.assert_allclose(path.coef.ravel()[:3], reference.coef_[0], atol=1e-4)


def test_entry_alphas_match_the_lars_knots():
    model = make_model()
    knots, _, coef = lars_path(get_design_matrix(model), model.y - model.y.mean(), method="lasso")
    path = RegularizationPath(model)
    path.fit_until_entered(12)
    np.testing.assert_allclose(path.entry_alphas, knots[(coef != 0).argmax(axis=1) - 1], rtol=0.02)


def test_cross_validated_alpha_matches_scikit_learn():
    model = make_model()
    folds = assign_folds(np.zeros(len(model.y), int), 5, model.rng)
    reference = LassoCV(alphas=model.alphas, cv=PredefinedSplit(folds), tol=1e-10)
    assert (
        model.alphas[find_best_alpha_index(model, folds)]
        == reference.fit(get_design_matrix(model), model.y).alpha_
    )
