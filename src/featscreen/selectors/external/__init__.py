"""Adapters for other packages' selectors. Those of the `beyond` study need the `peers` extra."""
