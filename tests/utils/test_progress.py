import numpy as np
import pytest

from featscreen import DCFS, DeepVIB, LassoNet, Sieve
from featscreen._utils import progress


@pytest.mark.parametrize(
    ("selector", "descriptions"),
    [
        (Sieve(), ["Searching", "Sampling"]),
        (DeepVIB(epochs=2), ["Dropping columns", "Training"]),
        (DCFS(epochs=2, permutations=20), ["Testing columns"]),
        (LassoNet(epochs=1), ["Raising the penalty"]),
    ],
)
def test_each_long_loop_has_a_bar_that_obeys_verbose(selector, descriptions, monkeypatch, capsys):
    monkeypatch.setattr(progress, "PROGRESS_DELAY_SECONDS", 0)
    X = np.random.default_rng(0).standard_normal((40, 5))
    y = X[:, 0] + X[:, 1] + 0.1 * X[::-1, 2]
    selector.set_params(verbose=False).fit(X, y)
    assert not capsys.readouterr().err
    selector.set_params(verbose=True).fit(X, y)
    output = capsys.readouterr().err
    assert all(description in output for description in descriptions)
