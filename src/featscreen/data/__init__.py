"""Data sets and simulations, from a download or a seed to a sample."""
