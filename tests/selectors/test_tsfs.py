import numpy as np
import pytest

from featscreen import TSFS


@pytest.mark.parametrize("embedding", ["mds", "tsne"])
def test_student_weights_concentrate_on_columns_that_separate_clusters(embedding):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(90, 20))
    X[:, :8] += 6 * (np.arange(90)[:, None] % 3 == np.arange(8) % 2)
    scores = TSFS(embedding=embedding, penalty=0.1, epochs=400).fit(X).scores_
    assert scores[:8].sum() > 0.95 * scores.sum()


def test_teacher_separates_all_classes_when_p_exceeds_n():
    rng = np.random.default_rng(0)
    y = np.arange(60) % 4
    X = rng.normal(size=(60, 2000)) + rng.normal(size=(60, 1))
    X[np.arange(60), y] += 8
    assert set(TSFS(epochs=400).fit(X, y).order_[:3]) < {0, 1, 2, 3}
