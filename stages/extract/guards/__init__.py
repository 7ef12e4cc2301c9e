"""The checks that a program makes: what they rule out, and which lengths and indices they leave unbounded."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
