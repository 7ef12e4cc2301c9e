"""Rule files: what counts as a flaw, and what library functions do with data."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
