"""Integer y, whose levels may be a quantity or only the numbers of classes."""

from dataclasses import replace

import numpy as np

from featscreen.selectors.base import Problem
from featscreen.selectors.response import Response, ResponseKind
from featscreen.stats.column_blocks import ColumnBlock
from featscreen.stats.column_ranks import compute_normal_scores
from featscreen.stats.lazy_matrix import map_column_blocks
from featscreen.stats.least_squares import FTester

# The evidence for classes must exceed this multiple of that for an order, plus this margin. Strong
# ordered effects favour classes slightly, since their level means are never exactly linear.
EVIDENCE_RATIO, EVIDENCE_MARGIN = 1.2, 2.0
# Beyond this, one outlier in a rare level would look like a difference between classes.
MAX_STANDARD_SCORE = 2.5


def resolve_ambiguous_levels(problem: Problem) -> Problem:
    """Return `problem` with y as ordered levels, or as classes if X has more evidence for those.

    The evidence is the sum of -log p beyond Bonferroni's bound, from F-tests of each standardised
    column and of its absolute value, given the covariates.
    """
    y, X = problem.y, problem.X
    if y.level_codes is None:
        return problem
    levels, codes = np.unique(y.level_codes, return_inverse=True)
    labels = tuple(y.level_labels[level] for level in levels)
    readings = (
        Response(ResponseKind.CONTINUOUS, compute_normal_scores(codes[:, None])[:, 0], (), True),
        Response(ResponseKind.MULTICLASS, codes, labels),
    )
    testers = [FTester(each.matrix, problem.Z) for each in readings]

    def compute_evidence(block: ColumnBlock, _: slice) -> np.ndarray:
        # Each column has a variance of 1 over all rows, of which the missing ones are 0.
        scales = np.sqrt(block.row_count / block.observed_counts.clip(min=1))
        scores = block.standardize(block.values) * block.broadcast(scales)
        scores = scores.clip(-MAX_STANDARD_SCORE, MAX_STANDARD_SCORE)
        shapes = [block.fill_with_means(each) for each in (scores, np.abs(scores))]
        tests = [
            [
                tester.create_test(tester.compute_fractions(block, each)).log_pvalues
                for each in shapes
            ]
            for tester in testers
        ]
        return np.logaddexp(0, -np.array(tests) - np.log(2 * X.shape[1])).sum(axis=(1, 2))

    evidence = np.sum(list(map_column_blocks(compute_evidence, X, "Testing")), axis=0)
    return replace(
        problem, y=readings[int(evidence[1] > EVIDENCE_RATIO * evidence[0] + EVIDENCE_MARGIN)]
    )
