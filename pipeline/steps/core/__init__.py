"""What a stage is, and how one is run only when the store lacks its artifact. Knows no particular stage."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
