import numpy as np

from featscreen.sieve.basis import (
    SCANNED_SHAPE_COUNT,
    SHAPE_COUNT,
    get_columns,
    merge_terms,
)
from featscreen.sieve.prior import compute_log_shape_probabilities
from featscreen.sieve.scan import DenseScan


def test_the_main_effect_scan_matches_brute_force(scan_problem):
    basis, test = scan_problem
    terms = basis.make_main_effects(np.arange(basis.feature_count))
    terms = terms[terms[:, 0] % SHAPE_COUNT < SCANNED_SHAPE_COUNT]
    evidence = test.compute_evidence(basis.evaluate(terms))
    evidence += compute_log_shape_probabilities(basis, terms)
    by_column = np.where(
        get_columns(terms[:, 0]) == np.c_[: basis.feature_count], evidence[0], -np.inf
    )
    shortlist = merge_terms(terms[np.argsort(-evidence)[:, :10].ravel()])
    scan = DenseScan(basis)
    # The second scan reads the cache.
    for _ in range(2):
        result = scan.scan_main_effects(test, 10)
        np.testing.assert_array_equal(merge_terms(result.shortlist), shortlist)
        np.testing.assert_array_equal(result.best_terms, terms[by_column.argmax(axis=1)])
        np.testing.assert_allclose(result.best_evidence, by_column.max(axis=1), atol=0.01)
