"""Feature selectors: one module per method, each a subclass of `base.Selector`."""
