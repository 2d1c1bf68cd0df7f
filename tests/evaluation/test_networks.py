import numpy as np
import pytest
from sklearn.neural_network import MLPClassifier, MLPRegressor

from featscreen.evaluation.networks import MLPStack


@pytest.mark.filterwarnings("ignore:Stochastic Optimizer")
@pytest.mark.parametrize("n", [60, 450], ids=["one batch", "three batches"])
@pytest.mark.parametrize("kind", ["continuous", "two classes", "three classes"])
def test_each_network_matches_scikit_learn(kind, n):
    X = np.random.default_rng(0).normal(size=(n, 7))
    y = {
        "continuous": np.abs(X[:, :3]),
        "two classes": np.where(X[:, 0] * X[:, 1] > 0, "ill", "well"),
        "three classes": X[:, :3].argmax(axis=1),
    }[kind]
    stack = MLPStack([0.1, 3.0], epochs=10, is_classification=kind != "continuous", seed=5).fit(
        X, y
    )
    for index, decay in enumerate(stack.weight_decays):
        reference = (MLPClassifier if stack.is_classification else MLPRegressor)(
            hidden_layer_sizes=(32,),
            alpha=decay,
            learning_rate_init=0.03,
            max_iter=10,
            shuffle=False,
            random_state=5,
        ).fit(X, y)
        layers = zip(reference.coefs_, reference.intercepts_, strict=True)
        expected = np.concatenate([part.ravel() for layer in layers for part in layer])
        np.testing.assert_allclose(stack.weights_[index], expected, atol=1e-4)
        predicted = stack.predict_all(X)[index]
        assert predicted == pytest.approx(reference.predict(X), abs=1e-3)
