"""Paths that show how a source reaches a sink, and reasons where it does not."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
