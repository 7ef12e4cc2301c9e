"""Paths in several languages at once: exact for regular ones, and by mutual refinement for others."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
