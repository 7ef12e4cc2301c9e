"""The program as the analysis sees it: a few kinds of operation, in SSA form."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
