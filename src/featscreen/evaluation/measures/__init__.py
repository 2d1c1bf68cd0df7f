"""Measures of a selection. A study file refers to a module here as `name[:model]`."""
