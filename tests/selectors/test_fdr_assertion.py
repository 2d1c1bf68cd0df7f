import pytest


def test_accepts_the_nominal_rate_at_its_largest_variance(assert_fdr_controlled):
    assert_fdr_controlled([1.0] * 5 + [0.0] * 95, 0.05)


@pytest.mark.parametrize("proportions", [[1.0] * 6 + [0.0] * 19, [0.24] * 25])
def test_rejects_an_inflated_rate_at_any_variance(assert_fdr_controlled, proportions):
    with pytest.raises(AssertionError, match=r"FDR 0\.240 exceeds the bound 0\.160"):
        assert_fdr_controlled(proportions, 0.05)


def test_rejects_too_few_replicates(assert_fdr_controlled):
    with pytest.raises(AssertionError, match="4 replicates are too few"):
        assert_fdr_controlled([0.0] * 4, 0.05)
