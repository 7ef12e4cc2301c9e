"""Finds summary edges: by tabulation where they are sparse, and in rounds on an engine where they are dense."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
