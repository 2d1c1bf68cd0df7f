"""Estimates, confidence intervals, paired tests and verdicts, computed from result rows."""
