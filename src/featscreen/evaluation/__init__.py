"""Evaluation of a feature selection: recovery of the true set, and downstream prediction."""
