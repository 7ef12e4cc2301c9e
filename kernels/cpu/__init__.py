"""The CPU engine, and the twin of each WGSL kernel. Twins share a name and give the same bytes."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
