"""The stages as the cache sees them: what each one's key holds, what it needs, and what it stores."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
