"""Passes over a linked program that turn what is particular to C++ into plain calls, loads and stores."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
