import numpy as np
import pytest

from featscreen.data.tabular.splits import split

ROW_COUNT = 60


@pytest.fixture
def make_splits(tmp_path):
    """Return a function that makes ten splits. Column 0 is the row index; column 1 has NaNs."""

    def make(scheme, test, horizon=0):
        X = np.c_[
            np.arange(ROW_COUNT),
            np.where(np.arange(ROW_COUNT) % 4, np.arange(ROW_COUNT) ** 2, np.nan),
        ]
        arrays = {
            "y": (np.arange(ROW_COUNT) % 6 == 0) * 1,
            "groups": X[:, 0] // 4,
            "times": np.arange(ROW_COUNT) // 2,
        }
        file = str(tmp_path / f"{scheme}.npz")
        np.savez(
            file,
            X=X,
            names=["row", "incomplete"],
            given=np.empty(0, int),
            horizon=horizon,
            **arrays,
        )
        return [
            split(None, replicate, file, scheme, test, 0, ROW_COUNT, 2)
            for replicate in range(1, 11)
        ]

    return make


def get_row_ids(sample, indices):
    return sample.X[indices, 0].astype(int)


def test_each_repeat_partitions_the_rows_with_stratification(make_splits):
    samples = make_splits("stratified", 0.2)
    for repeat in (samples[:5], samples[5:]):
        assert sorted(np.hstack([get_row_ids(sample, sample.test) for sample in repeat])) == list(
            range(ROW_COUNT)
        )
    assert set(get_row_ids(samples[0], samples[0].test)) != set(
        get_row_ids(samples[5], samples[5].test)
    )
    assert {sample.y[sample.test].sum() for sample in samples} == {2}


def test_groups_are_never_divided(make_splits):
    for sample in make_splits("group", 0.2):
        parts = [
            set(get_row_ids(sample, part) // 4)
            for part in (sample.train_indices, sample.validation, sample.test)
        ]
        assert all(parts)
        assert sum(map(len, parts)) == len(set.union(*parts)) == ROW_COUNT // 4


@pytest.mark.parametrize("horizon", [0, 1, 4])
def test_time_blocks_train_only_on_known_targets(horizon, make_splits):
    samples = make_splits("time", 0.05, horizon)
    assert np.hstack(
        [get_row_ids(sample, sample.test) for sample in samples[::-1]]
    ).tolist() == list(range(ROW_COUNT // 2, ROW_COUNT))
    for sample in samples:
        assert get_row_ids(sample, sample.test).min() // 2 - get_row_ids(
            sample, sample.development_indices
        ).max() // 2 == max(horizon, 1)
        assert (
            get_row_ids(sample, sample.train_indices).max()
            < get_row_ids(sample, sample.validation).min()
        )


@pytest.mark.parametrize(("scheme", "test"), [("stratified", 0.2), ("time", 0.05)])
def test_imputation_ignores_test_rows(scheme, test, make_splits):
    for sample in make_splits(scheme, test):
        development_rows = get_row_ids(sample, sample.development_indices)
        assert set(sample.X[sample.X[:, 0] % 4 == 0, 1]) == {
            np.median(development_rows[development_rows % 4 > 0] ** 2)
        }
