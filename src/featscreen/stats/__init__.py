"""Statistical routines on arrays: ranks, dependence measures, regression and multiple testing."""
