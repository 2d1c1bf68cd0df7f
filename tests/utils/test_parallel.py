import threading

import numba
import numpy as np
import pytest

from featscreen import DCSIS, SIS, DeepFS, Sieve
from featscreen._utils import parallel, progress
from featscreen.sieve import store
from featscreen.stats import columns

BLOCKWISE_SELECTORS = [SIS(), DCSIS(), DeepFS(epochs=20), Sieve()]


@pytest.fixture
def genotypes(tmp_path, monkeypatch):
    """A memory-mapped (X, y), with thresholds lowered so that it takes the multithreaded path."""
    monkeypatch.setattr(parallel, "MIN_PARALLEL_CELLS", 0)
    monkeypatch.setattr(progress, "PROGRESS_DELAY_SECONDS", 0)
    monkeypatch.setattr(columns, "BLOCK_CELLS", 2**15)
    rng = np.random.default_rng(0)
    np.save(tmp_path / "X.npy", rng.binomial(2, 0.3, (200, 1500)).astype(np.int8))
    X = np.load(tmp_path / "X.npy", mmap_mode="r")
    return X, X[:, [5, 700, 1499]].sum(axis=1) + 0.5 * rng.normal(size=200)


@pytest.mark.parametrize(
    "selector", BLOCKWISE_SELECTORS, ids=lambda selector: type(selector).__name__
)
def test_scores_do_not_depend_on_the_thread_count(selector, genotypes, monkeypatch):
    scores = []
    for thread_count in (1, 3):
        monkeypatch.setattr(
            numba, "get_num_threads", lambda thread_count=thread_count: thread_count
        )
        scores.append(selector.fit(*genotypes).scores_)
    np.testing.assert_array_equal(*scores)
    assert set(selector.order_[:3]) == {5, 700, 1499}


def test_blocks_run_concurrently_and_results_keep_their_order(monkeypatch):
    monkeypatch.setattr(numba, "get_num_threads", lambda: 2)
    barrier = threading.Barrier(2, timeout=60)

    def get_block_start(block):
        barrier.wait()
        return block.start

    actual = parallel.map_blocks(
        get_block_start, columns.iter_column_slices(100, 10), 2**20, "Test"
    )
    assert list(actual) == list(range(0, 100, 10))


@pytest.mark.parametrize(
    "selector", BLOCKWISE_SELECTORS, ids=lambda selector: type(selector).__name__
)
@pytest.mark.parametrize("verbose", [True, False, None])
def test_progress_bar_without_a_terminal_requires_verbose(selector, verbose, genotypes, capsys):
    selector.__sklearn_clone__().set_params(verbose=verbose).fit(*genotypes)
    captured = capsys.readouterr()
    assert ("/1.50k" in captured.err) == bool(verbose)
    assert not captured.out


def test_sieve_selects_the_same_from_quantized_scores(genotypes, monkeypatch):
    exact = Sieve().fit(*genotypes)
    monkeypatch.setattr(store, "MAX_FLOAT_CELLS", 0)
    packed = Sieve().fit(*genotypes)
    np.testing.assert_array_equal(packed.support_, exact.support_)
    # Rounding changes the path of the Markov chains, so the scores differ by Monte Carlo error.
    assert 0.95 < np.corrcoef(packed.scores_, exact.scores_)[0, 1] < 1
