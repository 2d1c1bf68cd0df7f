"""Find the few features that matter among thousands."""

import lazy_loader

# Names resolve on first use, so that importing the package loads neither torch nor scikit-learn.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
