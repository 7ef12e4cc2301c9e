"""Finds the separate programs among the files of a build, and makes one graph of theirs."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
