"""The `solve` stage: answers sources in batches, keeps each batch, and solves only those that no kept batch holds."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
