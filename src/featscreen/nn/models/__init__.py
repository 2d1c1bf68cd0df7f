"""The network architectures of the individual selectors."""
