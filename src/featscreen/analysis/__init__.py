"""Analyses of a user's data set: the steps from input files to a result, without any output."""
