import numpy as np
import pytest

from featscreen.stats.permutation import build_strata, compute_staged_pvalues, draw_permutations


def make_normal_sampler(observed, rng, requests):
    def draw_null_scores(columns, count):
        requests.append((len(columns), count))
        yield observed[columns, None]
        yield rng.normal(size=(len(columns), count - 1))

    return draw_null_scores


def test_null_pvalues_are_uniform_across_the_stages():
    rng, requests, column_count = np.random.default_rng(0), [], 40_000
    pvalues = compute_staged_pvalues(
        make_normal_sampler(rng.normal(size=column_count), rng, requests), column_count, 4000
    )
    for level in (0.5, 0.125, 0.02, 0.005, 0.001):
        expected = level * column_count
        assert 0.75 * expected < np.sum(pvalues <= level) < expected + 3 * expected**0.5
    assert sum(width * count for width, count in requests) < 0.1 * column_count * 4000


def test_only_a_significant_column_uses_all_draws():
    rng, requests = np.random.default_rng(0), []
    pvalues = compute_staged_pvalues(
        make_normal_sampler(np.array([-9.0, 9.0]), rng, requests), 2, 5000
    )
    assert pvalues == pytest.approx([1, 1 / 5000])
    assert requests == [(2, 64), (1, 512), (1, 5000)]


def test_a_tie_within_rounding_error_counts_as_an_exceedance():
    scores = np.array([[0.3, *[0.3 - 1e-7] * 63]])
    assert compute_staged_pvalues(lambda *_: [scores], 1, 64) == [1]


@pytest.mark.parametrize("keep_first", [True, False])
def test_every_draw_is_a_permutation(keep_first):
    rows = draw_permutations([np.arange(30)], 5, np.random.default_rng(0), keep_first=keep_first)
    assert (np.sort(rows) == np.arange(30)).all()
    assert (rows == np.arange(30)).all(axis=1).tolist() == [keep_first, *[False] * 4]


def test_rows_are_permuted_only_within_strata():
    rng = np.random.default_rng(0)
    keys = np.column_stack([rng.permutation(160), rng.random(160)])
    strata = build_strata(keys)
    assert [len(stratum) for stratum in strata] == [10] * 16
    rows = draw_permutations(strata, 50, rng, keep_first=False)
    assert (keys[rows, 0] // 10 == keys[:, 0] // 10).all()
    assert (rows != np.arange(160)).mean() == pytest.approx(0.9, abs=0.02)


def test_equal_keys_share_a_stratum():
    assert sorted(map(len, build_strata(np.repeat([[0.0], [1.0]], [15, 85], axis=0)))) == [15, 85]
