"""Batches of sources for the `solve` stage: which are kept, how the rest are cut, and where each one runs."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
