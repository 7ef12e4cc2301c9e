"""Measures, which rank sources by what they reach, and rollups, which total the sinks by a column."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
